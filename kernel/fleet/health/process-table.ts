// What the system says about processes beyond whether they live. On Linux it starts none.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

function procFile(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function ps(...args: string[]): string {
  try {
    return execFileSync('/bin/ps', args, { encoding: 'utf8', env: {}, maxBuffer: 64 * 1024 * 1024 });
  } catch {
    // It fails when no process matches.
    return '';
  }
}

/** Whether a signal has stopped the process. */
export function isSuspended(pid: number): boolean {
  if (process.platform !== 'linux') return ps('-o', 'stat=', '-p', String(pid)).trim().startsWith('T');
  const stat = procFile(pid, 'stat');
  return stat.charAt(stat.lastIndexOf(')') + 2) === 'T';
}

function commandLines(): { pid: number; line: string }[] {
  if (process.platform !== 'linux') {
    const rows = ps('-xww', '-o', 'pid=,command=').matchAll(/^\s*(\d+) (.*)$/gm);
    return [...rows].map(([, pid, line = '']) => ({ pid: Number(pid), line }));
  }
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  return pids.map((pid) => ({ pid, line: procFile(pid, 'cmdline').replaceAll('\0', ' ') }));
}

/** The `tmux new-session` that started a loop, and the server that it became, which keeps its command line. */
export function launcherPids(tmuxSocket: string): number[] {
  return commandLines()
    .filter(({ line }) => line.includes(` -u -S ${tmuxSocket} -f `) && line.includes(' new-session -d '))
    .map(({ pid }) => pid);
}
