import { cpSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { exitCodeOf } from '../bootstrap/process.js';
import {
  cacheFolder,
  electronPackage,
  FALLBACK_VERSION,
  findElectron,
  packageVersion,
} from '../electron-path.ts';
import { userCache } from '../lib/paths.ts';
import { fetchFallback } from './electron-fallback.ts';
import type { Step } from './steps.ts';

const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

export const electronStep: Step = {
  name: 'Electron',
  isDone: () => findElectron() !== undefined,
  async run() {
    mkdirSync(userCache(), { recursive: true });
    const scratch = mkdtempSync(join(userCache(), 'download-'));
    const clean = (): void => {
      rmSync(scratch, { recursive: true, force: true });
    };
    process.once('exit', clean);
    const own = await fetchOwn(scratch);
    if (!own) console.log(`Electron's own download failed; taking ${FALLBACK_VERSION} from conda-forge.`);
    const runtime = own ?? (await fetchFallback(scratch));
    // Another clone may have filled the cache meanwhile, and be running from it.
    if (!findElectron()) {
      const folder = cacheFolder(own ? packageVersion() : FALLBACK_VERSION);
      rmSync(folder, { recursive: true, force: true });
      renameSync(runtime, folder);
    }
    clean();
  },
};

/** Electron's installer checks the archive against the sha256 that its npm package carries. */
async function fetchOwn(scratch: string): Promise<string | undefined> {
  const code = await exitCodeOf(process.execPath, [join(electronPackage, 'install.js')], {
    env: { ...process.env, ELECTRON_SKIP_BINARY_DOWNLOAD: undefined },
    stdio: ['ignore', 'inherit', 'ignore'],
    timeout: DOWNLOAD_TIMEOUT_MS,
  });
  if (code !== 0) return undefined;
  const runtime = join(scratch, 'runtime');
  cpSync(join(electronPackage, 'dist'), runtime, { recursive: true, verbatimSymlinks: true });
  return runtime;
}
