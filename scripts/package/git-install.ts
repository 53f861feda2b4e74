// For the package tests: installs the clone's last commit as a user would, with no Rust in reach.
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { run } from '../bootstrap/process.js';
import { root } from '../lib/paths.ts';

/** The user and group `nobody`. */
export const NOBODY = 65534;
export const AS_NOBODY = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];

/** The folder of the Node that started npm, which may be older than ours. */
export const SYSTEM_NODE_FOLDER = dirname(process.env.npm_node_execpath ?? '/usr/bin/node');

/** Gives `folder` to `nobody`, and resolves to the installed command. */
export async function installFromGit(folder: string): Promise<string> {
  const [repository, home, prefix] = [
    join(folder, 'claude-loop.git'),
    join(folder, 'home'),
    join(folder, 'npm'),
  ];
  mkdirSync(home);
  await run('git', ['clone', '--quiet', '--bare', '--no-local', '--depth=1', root, repository]);
  await run('chown', ['-R', `${NOBODY}:${NOBODY}`, folder]);
  const nodePrefix = dirname(SYSTEM_NODE_FOLDER);
  const env = {
    HOME: home,
    PATH: `${SYSTEM_NODE_FOLDER}:/usr/bin:/bin`,
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
    // Spares node-gyp a download.
    npm_config_nodedir: existsSync(join(nodePrefix, 'include/node/common.gypi')) ? nodePrefix : undefined,
  };
  const install = ['npm', 'install', '--prefix', prefix, `git+${pathToFileURL(repository).href}`];
  await run('setpriv', [...AS_NOBODY, ...install, '--no-audit', '--no-fund'], { cwd: folder, env });
  return join(prefix, 'node_modules/.bin/claude-loop');
}
