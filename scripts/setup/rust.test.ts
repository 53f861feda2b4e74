import { afterEach, expect, test, vi } from 'vitest';
import { scratch } from '../lib/scratch.ts';
import { cargoProblem, requireRustLinters } from './rust.ts';

afterEach(() => vi.unstubAllEnvs());

test('a missing or old cargo comes with its cure', () => {
  expect(cargoProblem(null, '1.88', false)).toMatch(/cargo is missing.*sh\.rustup\.rs/s);
  expect(cargoProblem('cargo 1.9.0', '1.88', true)).toMatch(/cargo is 1\.9\.0.*rustup update/s);
  expect(cargoProblem('cargo 1.88.0 (abc 2025-05-10)', '1.88', false)).toBeNull();
  expect(cargoProblem('cargo 1.100.0', '1.88', false)).toBeNull();
});

test('a missing clippy is named, with the command that adds it', () => {
  const cargo = '#!/bin/sh\n[ "$1" != clippy ] && echo cargo 9.0.0';
  vi.stubEnv('PATH', scratch({ cargo, rustup: '#!/bin/sh\n' }));
  expect(requireRustLinters).toThrow(/rustup component add clippy$/);
});
