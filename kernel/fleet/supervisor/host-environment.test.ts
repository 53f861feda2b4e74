import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findExecutable } from '../../store/processes.ts';
import { hostEnvironment } from './host-environment.ts';

test.skipIf(process.platform === 'win32')(
  "when the login shell fails, claude is found in its installer's folder",
  async () => {
    const home = mkdtempSync(join(tmpdir(), 'dock-'));
    onTestFinished(() => rmSync(home, { recursive: true }));
    const claude = join(home, '.local', 'bin', 'claude');
    mkdirSync(join(claude, '..'), { recursive: true });
    writeFileSync(claude, '', { mode: 0o700 });
    const env = await hostEnvironment(home, { HOME: home, PATH: join(home, 'nothing'), SHELL: '/bin/false' });
    expect(findExecutable('claude', env)).toBe(claude);
  },
);
