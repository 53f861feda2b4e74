import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readLock } from '../bootstrap/packages.js';
import { npm } from '../bootstrap/process.js';
import { root } from '../lib/paths.ts';
import { stamped, type Step } from './steps.ts';

/** Runs the install scripts that `allowScripts` allows, which the bootstrap put off. */
export function installScriptsStep(): Step {
  const manifest = readFileSync(join(root, 'package.json'), 'utf8');
  const { allowScripts } = JSON.parse(manifest) as { allowScripts: Record<string, boolean> };
  // The bootstrap has run the script of `node`: it is what runs us.
  const names = Object.keys(allowScripts).filter((name) => allowScripts[name] && name !== 'node');
  return stamped({
    name: 'Native modules',
    stamp: join(root, 'node_modules/.cache/claude-loop/install-scripts.stamp'),
    inputs() {
      const lock = readLock(join(root, 'package-lock.json'));
      const versions = names.map((name) => [name, lock?.[`node_modules/${name}`]?.version]);
      return JSON.stringify([process.platform, process.arch, versions]);
    },
    outputs: process.platform === 'linux' ? [join(root, 'node_modules/node-pty/build/Release/pty.node')] : [],
    async run() {
      await npm(['rebuild', '--ignore-scripts=false', ...names], {
        cwd: root,
        env: { ...localHeaders(), ...process.env },
      });
      // node-pty is published without this mode, and then cannot start anything on macOS.
      const helper = join(root, `node_modules/node-pty/prebuilds/darwin-${process.arch}/spawn-helper`);
      if (process.platform === 'darwin' && existsSync(helper)) chmodSync(helper, 0o755);
    },
  });
}

/** node-pty uses N-API, so the system Node's headers serve every runtime and spare node-gyp a download. */
function localHeaders(): NodeJS.ProcessEnv {
  const prefix = dirname(dirname(process.env.npm_node_execpath ?? process.execPath));
  return existsSync(join(prefix, 'include/node/common.gypi')) ? { npm_config_nodedir: prefix } : {};
}
