// The processes of a goal, known by a random marker in their environment. A tool's children leave
// Claude's process group, and outlive it.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { identify, signal } from './processes.ts';
import { pollFor } from './waiting.ts';

export const MARK_VARIABLE = 'CL_GOAL_MARK';
const SWEEP_MS = 5000;

function markedPids(mark: string): number[] {
  const entry = `${MARK_VARIABLE}=${mark}`;
  if (process.platform !== 'linux') {
    const table = execFileSync('/bin/ps', ['-xEww', '-o', 'pid=,command='], {
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    return table.split('\n').flatMap((row) => (row.includes(` ${entry}`) ? [parseInt(row, 10)] : []));
  }
  const carries = (pid: string): boolean => {
    try {
      return `\0${readFileSync(`/proc/${pid}/environ`, 'latin1')}`.includes(`\0${entry}`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && carries(name))
    .map(Number);
}

/** Kills every process whose marker starts with `mark`, and those that they start meanwhile. */
export async function killMarked(mark: string): Promise<void> {
  await pollFor(SWEEP_MS, () => {
    const pids = markedPids(mark).filter((pid) => pid !== process.pid);
    for (const pid of pids) signal(identify(pid), 'SIGKILL');
    return pids.length === 0;
  });
}
