// `main.js NAME ARGS...` runs scripts/NAME.ts under Node 24, from a clone where nothing is installed yet.
// package.json starts it with `exec`: a shell left in between would swallow the signals that npm passes on.
// On Windows that is exec.cmd.
import { fileURLToPath } from 'node:url';
import { ensurePackages, refuseGlobalGitInstall } from './packages.js';
import { exitCodeOf, main } from './process.js';

await main(async () => {
  const [name = 'setup', ...args] = process.argv.slice(2);
  if (name === 'prepare') refuseGlobalGitInstall(process.env);
  const node = await ensurePackages(fileURLToPath(new URL('../..', import.meta.url)));
  return exitCodeOf(node, [fileURLToPath(new URL(`../${name}.ts`, import.meta.url)), ...args]);
});
