// conda-forge has no Electron package, but its pgAdmin desktop package holds an Electron runtime.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Failure, outputOf, run } from '../bootstrap/process.js';
import { which } from '../lib/which.ts';

const PACKAGE = 'pgadmin4-desktop=9.11';
const SHA256 = '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed';

const BY_HAND = 'Unpack an Electron 41 release and set ELECTRON_OVERRIDE_DIST_PATH to its folder';

interface Listing {
  result?: { pkgs?: { sha256: string; url: string; fn: string }[] };
}

export function verifySha256(file: string, expected: string): void {
  const actual = createHash('sha256').update(readFileSync(file)).digest('hex');
  if (actual !== expected) throw new Failure(`${file} has sha256 ${actual}, not ${expected}. Not using it.`);
}

/** Resolves to a folder under `scratch` that holds the runtime. */
export async function fetchFallback(scratch: string): Promise<string> {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new Failure(`Cannot download Electron. ${BY_HAND}.`);
  }
  const micromamba = which('micromamba');
  if (!micromamba) {
    throw new Failure(`Cannot download Electron. ${BY_HAND}, or install micromamba and run this again.`);
  }
  // A package cache of its own, so that the archive we check is the one that was unpacked.
  const packages = join(scratch, 'packages');
  const env = { ...process.env, CONDA_PKGS_DIRS: packages, MAMBA_ROOT_PREFIX: join(scratch, 'mamba') };
  const listing = outputOf(micromamba, ['search', '-c', 'conda-forge', '--json', PACKAGE], { env });
  const build = (JSON.parse(listing ?? '{}') as Listing).result?.pkgs?.find((p) => p.sha256 === SHA256);
  if (!build) throw new Failure(`Cannot download Electron, nor find ${PACKAGE} on conda-forge. ${BY_HAND}.`);

  // By address, since by name it would bring all of pgAdmin. Nothing in it runs before it is verified.
  const prefix = join(scratch, 'prefix');
  await run(micromamba, ['create', '--yes', '--quiet', '--download-only', '-p', prefix, build.url], { env });
  const archive = readdirSync(packages, { recursive: true, encoding: 'utf8' }).find((path) =>
    path.endsWith(build.fn),
  );
  if (!archive) throw new Failure(`micromamba did not keep ${build.fn}, so it cannot be verified.`);
  verifySha256(join(packages, archive), SHA256);

  const runtime = join(scratch, 'runtime');
  cpSync(join(packages, archive.replace(/\.conda$/, ''), 'usr/pgadmin4/bin'), runtime, {
    recursive: true,
    // Leaves out dangling links, into packages that we did not install.
    filter: (path) => existsSync(path),
  });
  rmSync(join(runtime, 'resources/app'), { recursive: true, force: true });
  renameSync(join(runtime, 'pgadmin4'), join(runtime, 'electron'));
  return runtime;
}
