import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Failure, outputOf, run } from '../bootstrap/process.js';
import { cargoTarget, crate, proxyBinary } from '../lib/paths.ts';
import { which } from '../lib/which.ts';
import { digestOf, stamped, type Step } from './steps.ts';

const GET_RUST =
  (process.platform === 'win32'
    ? '  winget install Rustlang.Rustup\n'
    : "  curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh\n") +
  'That installs cargo, clippy and rustfmt for your user. Then run this command again.';

/** A shell opened before rustup was installed does not have its folder on PATH. */
function rustTool(name: string): string | undefined {
  return which(name, [join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'bin')]);
}

/** What is wrong with this cargo, if anything, and the cure. `version` is what `cargo --version` printed. */
export function cargoProblem(version: string | null, needed: string, hasRustup: boolean): string | null {
  const found = version?.match(/\d+\.\d+\.\d+/)?.[0];
  if (found && found.localeCompare(needed, 'en', { numeric: true }) >= 0) return null;
  const cure = hasRustup ? '  rustup update stable && rustup default stable' : GET_RUST;
  const state = found ? `cargo is ${found}` : 'cargo is missing';
  return `The proxy needs Rust ${needed} or newer, and ${state}. Run:\n${cure}`;
}

function findCargo(): string {
  const path = rustTool('cargo') ?? 'cargo';
  const manifest = readFileSync(join(crate, 'Cargo.toml'), 'utf8');
  const needed = /^rust-version\s*=\s*"(.+)"/m.exec(manifest)?.[1] ?? '1.85';
  const version = outputOf(path, ['--version'], { cwd: crate });
  const problem = cargoProblem(version, needed, rustTool('rustup') !== undefined);
  if (problem) throw new Failure(problem);
  return path;
}

export function cargo(...args: string[]): Promise<void> {
  return run(findCargo(), args, { cwd: crate });
}

/** The crates of a build for this machine, as JSON. */
export function cargoMetadata(): string {
  const path = findCargo();
  const host = /^host: (.+)$/m.exec(outputOf(path, ['-vV'], { cwd: crate }) ?? '')?.[1] ?? '';
  const args = ['metadata', '--locked', '--format-version=1', `--filter-platform=${host}`];
  const json = outputOf(path, args, { cwd: crate, stdio: ['ignore', 'pipe', 'inherit'] });
  if (json === null) throw new Failure(`Failed: cargo ${args.join(' ')}`);
  return json;
}

export function requireRustLinters(): void {
  const path = findCargo();
  const missing = Object.entries({ clippy: 'clippy', rustfmt: 'fmt' })
    .filter(([, verb]) => outputOf(path, [verb, '--version'], { cwd: crate }) === null)
    .map(([component]) => component);
  if (missing.length === 0) return;
  const cure = rustTool('rustup') ? `  rustup component add ${missing.join(' ')}` : GET_RUST;
  throw new Failure(`This Rust has no ${missing.join(' or ')}. Run:\n${cure}`);
}

export function proxyStep(): Step {
  return stamped({
    name: 'Rust proxy',
    stamp: join(cargoTarget, 'release/cl-proxy.stamp'),
    inputs: () =>
      digestOf(['Cargo.toml', 'Cargo.lock', '.cargo', 'build.rs', 'src'].map((name) => join(crate, name))),
    outputs: [proxyBinary],
    run: () => cargo('build', '--release', '--locked', '--target-dir', cargoTarget),
  });
}
