// Programs from conda-forge, kept in the user's cache.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Failure, run } from '../bootstrap/process.js';
import { userCache } from '../lib/paths.ts';
import { which } from '../lib/which.ts';

export const PORT_TARGETS = ['x86_64-pc-windows-msvc', 'aarch64-apple-darwin'];
const RUST_VERSION = '1.96';

/** Installs the packages unless that was done, and gives the folder of their programs. */
export async function condaPrograms(name: string, packages: string[]): Promise<string> {
  const prefix = join(userCache(), 'conda', name);
  const finished = join(prefix, 'finished');
  if (!existsSync(finished)) {
    const micromamba = which('micromamba');
    if (!micromamba)
      throw new Failure(
        `This needs micromamba, to fetch ${packages.join(', ')}. Install it, then try again.`,
      );
    rmSync(prefix, { recursive: true, force: true });
    await run(micromamba, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--channel',
      'conda-forge',
      ...packages,
    ]);
    writeFileSync(finished, '');
  }
  return join(prefix, 'bin');
}

/** An environment whose Rust has the other systems' standard libraries, and the source of its own. */
export async function crossRustEnv(): Promise<NodeJS.ProcessEnv> {
  const names = ['rust', 'rust-src', ...PORT_TARGETS.map((target) => `rust-std-${target}`)];
  const programs = await condaPrograms(
    `rust-${RUST_VERSION}`,
    names.map((name) => `${name}=${RUST_VERSION}`),
  );
  return { ...process.env, PATH: [programs, process.env.PATH].join(delimiter) };
}
