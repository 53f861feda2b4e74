import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '../..');
export const dist = join(root, 'dist');
export const release = join(root, 'release');
export const crate = join(root, 'proxy-rs');

/** Downloads live outside the clone, so that every clone shares them. */
export function userCache(env: NodeJS.ProcessEnv = process.env): string {
  if (env.XDG_CACHE_HOME) return join(env.XDG_CACHE_HOME, 'claude-loop');
  if (process.platform === 'darwin') return join(homedir(), 'Library/Caches/claude-loop');
  if (process.platform === 'win32' && env.LOCALAPPDATA) return join(env.LOCALAPPDATA, 'claude-loop/Cache');
  return join(homedir(), '.cache/claude-loop');
}

export const proxyName = process.platform === 'win32' ? 'cl-proxy.exe' : 'cl-proxy';
export const cargoTarget = resolve(crate, process.env.CARGO_TARGET_DIR ?? 'target');
export const proxyBinary = join(cargoTarget, 'release', proxyName);
