// Finds Electron's executable. Nothing here downloads: that is set-up's job.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Failure } from './bootstrap/process.js';
import { root, userCache } from './lib/paths.ts';
import { isExecutable } from './lib/which.ts';

export const electronPackage = join(root, 'node_modules/electron');

/** The runtime that set-up takes from conda-forge where Electron's own download is out of reach. */
export const FALLBACK_VERSION = '41.1.0';

const EXECUTABLES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'Electron.app/Contents/MacOS/Electron',
  win32: 'electron.exe',
};
const executable = EXECUTABLES[process.platform] ?? 'electron';

export function packageVersion(): string {
  const manifest = readFileSync(join(electronPackage, 'package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

/** Such a folder appears by rename, so one that exists is complete. */
export function cacheFolder(version: string, env: NodeJS.ProcessEnv = process.env): string {
  return join(userCache(env), `electron-${version}-${process.platform}-${process.arch}`);
}

export function findElectron(env: NodeJS.ProcessEnv = process.env): string | undefined {
  if (env.ELECTRON_OVERRIDE_DIST_PATH) {
    const path = resolve(env.ELECTRON_OVERRIDE_DIST_PATH, executable);
    if (isExecutable(path)) return path;
    throw new Failure(`ELECTRON_OVERRIDE_DIST_PATH is set, but ${path} is not an executable.`);
  }
  return [packageVersion(), FALLBACK_VERSION]
    .map((version) => join(cacheFolder(version, env), executable))
    .find(isExecutable);
}

export function electronPath(env: NodeJS.ProcessEnv = process.env): string {
  const path = findElectron(env);
  if (!path) throw new Failure('Electron is not installed. Run: npm run setup');
  return path;
}
