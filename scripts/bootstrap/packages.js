// Installs the npm packages, and with them the Node 24 that runs every other script.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm, outputOf } from './process.js';

// `npm install -g` of a git URL hands its own flags down to `prepare`.
const HERE = ['--global=false', '--location=project'];

/** @typedef {{ version?: string, optional?: boolean, hasInstallScript?: boolean }} Locked */

/**
 * The packages of a lock file, by folder. Null if the file is missing or cut short.
 * @param {string} file
 * @returns {Record<string, Locked> | null}
 */
export function readLock(file) {
  try {
    /** @type {unknown} */
    const lock = JSON.parse(readFileSync(file, 'utf8'));
    return /** @type {{ packages: Record<string, Locked> }} */ (lock).packages;
  } catch {
    return null;
  }
}

/**
 * npm writes its own record into node_modules last, so a half-finished install has none.
 * Reading that, not a stamp of ours, also accepts an `npm install` made by hand.
 * @param {string} root
 * @returns {boolean}
 */
export function packagesMatchLock(root) {
  const wanted = readLock(join(root, 'package-lock.json'));
  const installed = readLock(join(root, 'node_modules/.package-lock.json'));
  if (!wanted || !installed) return false;
  return Object.entries(wanted).every(([folder, { version, optional }]) => {
    const found = installed[folder];
    if (!found) return folder === '' || optional === true;
    return found.version === version && existsSync(join(root, folder));
  });
}

/**
 * Resolves to the path of Node 24. Other install scripts wait for set-up, which sees to a compiler first.
 * @param {string} root
 * @returns {Promise<string>}
 */
export async function ensurePackages(root) {
  const node = join(root, 'node_modules/node/bin', process.platform === 'win32' ? 'node.exe' : 'node');
  if (!packagesMatchLock(root)) {
    console.log('==> npm packages');
    // Its warnings are about this Node's age, and the packages will not run under it.
    const flags = ['--ignore-scripts', '--include=dev', '--include=optional', '--loglevel=error'];
    await npm(['ci', ...HERE, ...flags], { cwd: root });
  }
  if (outputOf(node, ['--version']) === null) {
    console.log('==> Node 24');
    await npm(['rebuild', 'node', ...HERE, '--ignore-scripts=false'], { cwd: root });
  }
  return node;
}
