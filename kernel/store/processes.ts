import { execFileSync, spawn } from 'node:child_process';
import { accessSync, closeSync, constants, openSync, readFileSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { ProcessId } from '../contract/snapshot.ts';
import { distPath, nodeRuntime, proxyPath } from './install.ts';
import { pollFor } from './waiting.ts';

let bootId: string | undefined;

function startTime(pid: number): string | null {
  try {
    if (process.platform !== 'linux') {
      process.kill(pid, 0);
      const env = { LC_ALL: 'C', TZ: 'UTC' };
      const line = execFileSync('/bin/ps', ['-o', 'stat=,lstart=', '-p', String(pid)], {
        encoding: 'utf8',
        env,
      }).trim();
      return line.startsWith('Z') ? null : line.replace(/^\S+\s+/, '');
    }
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').slice(0, 8);
    return fields[0] === 'Z' ? null : `${bootId}:${fields[19] ?? ''}`;
  } catch {
    return null;
  }
}

export function identify(pid: number): ProcessId | null {
  const started = startTime(pid);
  return started === null ? null : { pid, started };
}

export function isAlive(id: ProcessId | null): id is ProcessId {
  return id !== null && startTime(id.pid) === id.started;
}

/** Signals a process only if it is still the one that was recorded. */
export function signal(id: ProcessId | null, name: NodeJS.Signals): void {
  try {
    if (isAlive(id)) process.kill(id.pid, name);
  } catch {
    // It ended between the look and the signal.
  }
}

/** Gives the processes time to end by themselves, then kills those that have not. */
export async function awaitExit(ids: (ProcessId | null)[], graceMs: number): Promise<void> {
  const gone = (): boolean => !ids.some(isAlive);
  if (await pollFor(graceMs, gone)) return;
  for (const id of ids) signal(id, 'SIGKILL');
  await pollFor(5000, gone);
}

export function findExecutable(name: string, env: NodeJS.ProcessEnv, cwd = '.'): string | null {
  const folders = name.includes('/') ? [cwd] : (env.PATH ?? '').split(delimiter).filter(Boolean);
  const runnable = (path: string): boolean => {
    try {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile();
    } catch {
      return false;
    }
  };
  return folders.map((folder) => resolve(folder, name)).find(runnable) ?? null;
}

/** Users write their snippets for bash, where there is one. */
export function shellPath(env: NodeJS.ProcessEnv): string {
  return findExecutable('bash', env) ?? '/bin/sh';
}

/** A command line that first closes the descriptors that Electron leaks, for a child that outlives it. */
export function withoutDescriptors(file: string, args: string[]): [string, string[]] {
  const proxy = 'electron' in process.versions ? proxyPath() : null;
  return proxy === null ? [file, args] : [proxy, ['detach', '--', file, ...args]];
}

/** Starts one of our bundles so that it outlives this process and its terminal. */
export function spawnDetached(
  bundle: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  logPath: string,
): ProcessId | null {
  const runtime = nodeRuntime();
  const log = openSync(logPath, 'a', 0o600);
  try {
    const [file, argv] = withoutDescriptors(runtime.file, [distPath(bundle), ...args]);
    const child = spawn(file, argv, {
      cwd: '/',
      detached: true,
      env: { ...env, ...runtime.env },
      stdio: ['ignore', log, log],
    });
    // A child that fails to start has no pid, which the caller sees.
    child.on('error', () => undefined).unref();
    return child.pid === undefined ? null : identify(child.pid);
  } finally {
    closeSync(log);
  }
}
