// npm run link [-- --force]
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Failure, main, npm } from './bootstrap/process.js';
import { linkCommand } from './lib/link-command.ts';
import { dist, root } from './lib/paths.ts';
import { isExecutable, pathFolders, which } from './lib/which.ts';
import { setUp } from './setup/set-up.ts';

await main(async () => {
  const args = process.argv.slice(2);
  if (args.some((arg) => arg !== '--force')) throw new Failure('Usage: npm run link [-- --force]');
  const target = join(dist, 'claude-loop.js');
  if (!isExecutable(target)) await setUp(['core']);
  // Windows keeps links for administrators, and needs the shims that npm writes.
  if (process.platform === 'win32') return npm(['link', '--ignore-scripts', ...args], { cwd: root });

  const folder = join(homedir(), '.local/bin');
  console.log(linkCommand(join(folder, 'claude-loop'), target, args.includes('--force')));

  const first = which('claude-loop');
  if (!pathFolders().some((entry) => resolve(entry) === folder)) {
    console.log(`${folder} is not on your PATH. Add this to your shell's profile:`);
    console.log('  export PATH="$HOME/.local/bin:$PATH"');
  } else if (first && realpathSync(first) !== realpathSync(target)) {
    console.log(`${first} comes earlier on your PATH, and will run in its place.`);
  }
});
