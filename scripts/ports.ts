// npm run check:ports, test:wine and test:tmux: what can be learnt here about other systems.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { exitCodeOf, Failure, main, outputOf, run } from './bootstrap/process.js';
import { cargoTarget, crate, root } from './lib/paths.ts';
import { condaPrograms, crossRustEnv, PORT_TARGETS } from './ports/conda.ts';
import { tryUnderWine } from './ports/wine.ts';

function hasStandardLibrary(target: string): boolean {
  const folder = outputOf('rustc', ['--print', 'target-libdir', '--target', target]);
  return folder !== null && existsSync(folder.trim());
}

/** Clippy does all that `cargo check` does, and needs no linker either. */
async function checkPorts(): Promise<void> {
  const env = PORT_TARGETS.every(hasStandardLibrary) ? process.env : await crossRustEnv();
  for (const target of PORT_TARGETS) {
    console.log(`==> ${target}`);
    const where = ['--target', target, '--target-dir', join(cargoTarget, 'ports')];
    await run('cargo', ['clippy', '--locked', '--all-targets', ...where, '--', '-D', 'warnings'], {
      cwd: crate,
      env,
    });
  }
  console.log('Passed.');
}

/** The end-to-end tests take the first tmux on PATH. */
async function testOnNewTmux(filters: string[]): Promise<number> {
  const programs = await condaPrograms('tmux-3.6a', ['tmux=3.6a']);
  const env = { ...process.env, PATH: [programs, process.env.PATH].join(delimiter) };
  console.log(`==> ${outputOf('tmux', ['-V'], { env })?.trim() ?? 'tmux does not run'}`);
  return exitCodeOf(process.execPath, [join(root, 'scripts/check.ts'), 'e2e', ...filters], { env });
}

await main(async () => {
  const [verb, ...filters] = process.argv.slice(2);
  if (verb === 'tmux') return testOnNewTmux(filters);
  if (verb === 'check') await checkPorts();
  else if (verb === 'wine') await tryUnderWine();
  else throw new Failure(`No check "${verb ?? ''}".`);
  return 0;
});
