// The supervisor's files in the state root, and starting the daemon.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { ProcessId } from '../../contract/snapshot.ts';
import { readJson, writeAtomic } from '../files/files.ts';
import { identify, signal, spawnDetached } from '../processes/processes.ts';
import { tryLock } from '../sqlite/lock.ts';
import { socketPath } from './paths.ts';

export type SupervisorPaths = Record<
  'dir' | 'lock' | 'holder' | 'socket' | 'log' | 'notified' | 'remote' | 'signIn' | 'stopped',
  string
>;

export function supervisorPaths(root: string): SupervisorPaths {
  const dir = join(root, '.supervisor');
  return {
    dir,
    lock: join(dir, 'lock'),
    holder: join(dir, 'holder.json'),
    socket: socketPath(dir, 'supervisor.sock'),
    log: join(dir, 'daemon.log'),
    notified: join(dir, 'notified.json'),
    remote: join(dir, 'remote.json'),
    signIn: join(dir, 'sign-in.html'),
    /** Present after `daemon stop`, so that no kernel brings the daemon back. */
    stopped: join(dir, 'stopped'),
  };
}

/** The daemon serves every loop, so it takes none of the variables of the loop that happens to start it. */
const DAEMON_VARIABLE =
  /^(?:HOME|USER|LOGNAME|SHELL|PATH|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+|DISPLAY|WAYLAND_DISPLAY|SSH_AUTH_SOCK|KRB5CCNAME|DBUS_(?:SESSION|SYSTEM)_BUS_ADDRESS|LOOPLENS_HOME|NODE_(?:EXTRA_CA_CERTS|COMPILE_CACHE))$/;
const WINDOWS_VARIABLE =
  /^(?:PATH(?:EXT)?|COMSPEC|SYSTEM\w+|WINDIR|TE?MP|USER\w+|HOME\w+|(?:LOCAL)?APPDATA|PROGRAM.+|CLAUDE_CODE_GIT_BASH_PATH)$/i;

/** A `standing` daemon is one that the user asked for. It has their environment, and runs even when no loop does. */
export function spawnDaemon(
  root: string,
  env: NodeJS.ProcessEnv,
  standing: boolean,
  lent: string[] = [],
): void {
  const paths = supervisorPaths(root);
  mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
  const kept = Object.entries(env).filter(
    ([name]) =>
      standing ||
      lent.includes(name) ||
      DAEMON_VARIABLE.test(name) ||
      (process.platform === 'win32' && WINDOWS_VARIABLE.test(name)),
  );
  const own = { ...Object.fromEntries(kept), CLAUDE_LOOP_STATE_ROOT: root };
  spawnDetached('daemon.js', standing ? ['--detached'] : ['--detached', '--while-needed'], own, paths.log);
}

const holderSchema = z.object({ version: z.literal(1), pid: z.int(), started: z.string() });

/** Says that this process has the lock. */
export function recordHolder(paths: SupervisorPaths): void {
  try {
    writeAtomic(paths.holder, JSON.stringify({ version: 1, ...identify(process.pid) }));
  } catch {
    // A full disk must not leave the loops with no supervisor.
  }
}

/** The last process that took the lock. It is never this one, as Node takes any signal from itself for its end. */
export function otherHolder(paths: SupervisorPaths): ProcessId | null {
  const holder = readJson(paths.holder, holderSchema);
  return holder?.pid === process.pid ? null : holder;
}

/** A suspended supervisor keeps its lock, so none could replace it. The signal does nothing to one that runs. */
function continueHolder(paths: SupervisorPaths): void {
  if (process.platform !== 'win32') signal(otherHolder(paths), 'SIGCONT');
}

/** Starts the daemon if nobody supervises, unless the user has stopped it. It also gets the variables named in `lent`. */
export function ensureSupervisor(root: string, env: NodeJS.ProcessEnv, lent: string[] = []): void {
  const paths = supervisorPaths(root);
  if (existsSync(paths.stopped)) return;
  if (existsSync(paths.lock)) {
    const lock = tryLock(paths.lock);
    if (lock === null) return continueHolder(paths);
    lock.release();
  }
  spawnDaemon(root, env, false, lent);
}
