import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { pollFor } from '../store/waiting.ts';
import type { GuardPorts } from './turn-guard.ts';

/** The real clock, and the file that hooks look for. */
export function guardPorts(markPath: string): GuardPorts {
  return {
    monotonicMs: () => performance.now(),
    waitFor: pollFor,
    isMarked: () => existsSync(markPath),
    setMarked: (marked) => (marked ? writeFileSync(markPath, '') : rmSync(markPath, { force: true })),
  };
}
