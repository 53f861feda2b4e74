// Where the state root is, and the path of each file in a loop's folder.
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { LoopError, UsageError } from '../../contract/errors.ts';

const NAME = /^[A-Za-z0-9_][A-Za-z0-9._-]{0,63}$/;
/** Windows device names, and names that Windows would shorten to another loop's. */
const NO_WINDOWS_FOLDER = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|\.$/i;
/** macOS allows a socket path 103 bytes, and tmux adds `.lock` to its own. */
const SOCKET_PATH_BYTES_MAX = 98;

export function homeOf(env: NodeJS.ProcessEnv): string {
  return env.HOME !== undefined && env.HOME !== '' ? env.HOME : homedir();
}

export function expandHome(path: string, env: NodeJS.ProcessEnv): string {
  return path.replace(process.platform === 'win32' ? /^~(?=[\\/]|$)/ : /^~(?=\/|$)/, () => homeOf(env));
}

export function stateRoot(env: NodeJS.ProcessEnv): string {
  const chosen = env.CLAUDE_LOOP_STATE_ROOT ?? '';
  return chosen === '' ? join(homeOf(env), '.claude-loop') : resolve(expandHome(chosen, env));
}

export function isLoopName(name: string, platform = process.platform): boolean {
  return (
    NAME.test(name) &&
    name !== 'tmux.conf' &&
    name !== 'config.json' &&
    name !== 'hosts.json' &&
    !(platform === 'win32' && NO_WINDOWS_FOLDER.test(name))
  );
}

export function shortHash(text: string, chars: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, chars);
}

/** Where a socket that belongs in `dir` really lives: there, or in a short private folder if that is too deep. */
export function socketPath(dir: string, file: string, platform = process.platform): string {
  const path = join(dir, file);
  // On Windows it is an ordinary file.
  if (platform === 'win32' || Buffer.byteLength(path) <= SOCKET_PATH_BYTES_MAX) return path;
  return join('/tmp', `claude-loop-${process.getuid?.() ?? 0}`, `${shortHash(dir, 20)}-${file}`);
}

/** Makes a socket's folder, and refuses one that somebody else could have prepared. */
export function prepareSocketFolder(socket: string): void {
  const dir = dirname(socket);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  if (dirname(dir) !== '/tmp' || !basename(dir).startsWith('claude-loop-')) return;
  const stats = lstatSync(dir);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) {
    throw new LoopError(
      `${dir} is not private to you. Remove it, or set CLAUDE_LOOP_STATE_ROOT to a shorter path.`,
    );
  }
}

const LOOP_FILES = {
  spec: 'plate.json',
  snapshot: 'snapshot.json',
  journal: 'events.jsonl',
  inbox: 'inbox',
  requests: 'requests.json',
  retries: 'retries',
  spool: 'spool',
  settings: 'claude-settings.json',
  pings: 'pings.yaml',
  env: 'env',
  envLocal: 'env.local',
  paused: 'zen',
  pid: 'timer.pid',
  heartbeat: 'pulse',
  kernelLeaving: 'kernel.leaving',
  log: 'timer.log',
  lock: 'kernel.lock',
  proxyAlive: 'proxy-alive',
  captures: 'pane-captures',
  paneFit: 'pane-fit.json',
  children: 'children',
  polls: 'polls.log',
  ledger: 'ledger.json',
  guarded: 'guarded',
  humanTurn: 'human-turn',
  hooksSeen: 'hooks-seen',
  reservations: 'flights',
  worktrees: 'worktrees',
  setUps: 'set-ups',
  sandboxes: 'sandboxes',
  landing: 'landing',
  landings: 'landings.json',
  landingsLock: 'landings.lock',
  ignored: 'ignored',
  scratchCopies: 'recheck',
  checkAtStart: 'check-at-start-v1',
  codeAtStart: 'loop-source-v1.txt',
  fileRecord: 'loop-file.json',
  mcpConfig: 'mcp.json',
};

const LOOP_FILE_KEYS = Object.keys(LOOP_FILES) as (keyof typeof LOOP_FILES)[];

export type LoopPaths = Record<
  keyof typeof LOOP_FILES | 'root' | 'name' | 'dir' | 'socket' | 'tmuxSocket',
  string
>;

export function loopPaths(root: string, name: string): LoopPaths {
  if (!isLoopName(name)) {
    throw new UsageError(
      `${JSON.stringify(name.slice(0, 80))} cannot name a loop. Use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit.`,
    );
  }
  const dir = join(root, name);
  const files = { ...LOOP_FILES };
  // `join` would tidy the folder's path again for each file, which is slow with many loops.
  for (const key of LOOP_FILE_KEYS) files[key] = dir + sep + LOOP_FILES[key];
  const sockets = { socket: socketPath(dir, 'loop.sock'), tmuxSocket: socketPath(dir, 'tmux.sock') };
  return { ...files, root, name, dir, ...sockets };
}

/** The demo's loops run with this HOME, against a scripted API. */
export function demoHome(root: string): string {
  return join(root, '.demo', 'home');
}
