// A real ntfy server for the tests, from conda-forge.
import { mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../bootstrap/process.js';
import { userCache } from '../lib/paths.ts';
import { isExecutable, which } from '../lib/which.ts';
import type { Step } from './steps.ts';

const VERSION = '2.21.0';

export const ntfyPath = join(userCache(), `ntfy-${VERSION}`);

/** Only on Linux with micromamba. Elsewhere the tests use a stand-in, and say so. */
export const ntfyStep: Step = {
  name: 'ntfy',
  isDone: () => isExecutable(ntfyPath) || process.platform !== 'linux' || !which('micromamba'),
  async run() {
    mkdirSync(userCache(), { recursive: true });
    const scratch = mkdtempSync(join(userCache(), '.ntfy-'));
    try {
      const env = { ...process.env, MAMBA_ROOT_PREFIX: join(scratch, 'mamba') };
      const flags = ['--yes', '--quiet', '--no-deps', '-c', 'conda-forge', '-p', join(scratch, 'prefix')];
      await run('micromamba', ['create', ...flags, `ntfy=${VERSION}`], { env });
      renameSync(join(scratch, 'prefix/bin/ntfy'), ntfyPath);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  },
};
