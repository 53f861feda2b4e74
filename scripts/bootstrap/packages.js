// Installs the npm packages, and with them the Node 24 that runs every other script.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, npm, outputOf } from './process.js';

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
    await npm(['ci', ...flags], { cwd: root });
  }
  if (outputOf(node, ['--version']) === null) {
    console.log('==> Node 24');
    await npm(['rebuild', 'node', '--ignore-scripts=false'], { cwd: root });
  }
  return node;
}

/**
 * npm hands `--global` down to the install that prepares a git URL, which then replaces the package with a link
 * to a temporary clone. No script of ours can mend that. The second variable marks such an inner install.
 * @param {NodeJS.ProcessEnv} env
 * @returns {void}
 */
export function refuseGlobalGitInstall(env) {
  const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';
  if (!isGlobal || !env._PACOTE_NO_PREPARE_) return;
  throw new Failure(
    'npm cannot build a git URL under --global. Pack it first:\n' +
      '  npm pack URL && npm install --global ./claude-loop-*.tgz',
  );
}
