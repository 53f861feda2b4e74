import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function pathFolders(env: NodeJS.ProcessEnv = process.env): string[] {
  return (env.PATH ?? '').split(delimiter).filter(Boolean);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Looks on PATH, then in `also`. */
export function which(program: string, also: readonly string[] = []): string | undefined {
  const file = process.platform === 'win32' ? `${program}.exe` : program;
  return [...pathFolders(), ...also].map((folder) => join(folder, file)).find(isExecutable);
}

/** An ordinary user's PATH often lacks these, though `ip` and `ldconfig` are there. */
export const SBIN = ['/usr/sbin', '/sbin'];
