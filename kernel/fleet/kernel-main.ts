// The kernel process: `kernel.js ROOT NAME`.
import { existsSync } from 'node:fs';
import type { Environment } from '../claude/environment.ts';
import { SessionKernel } from '../session/kernel.ts';
import { writeAtomic } from '../store/files.ts';
import { awaitLock } from '../store/lock.ts';
import { openLog } from '../store/log.ts';
import { readPlate, readRunSnapshot } from '../store/loop-files.ts';
import { loopPaths } from '../store/paths.ts';

/** Long enough for a kernel that is on its way out to let go. */
const LOCK_WAIT_MS = 2000;

async function main(root: string, name: string): Promise<void> {
  const paths = loopPaths(root, name);
  if (!existsSync(paths.plate) || (await awaitLock(paths.lock, LOCK_WAIT_MS)) === null) return;
  const plate = readPlate(paths);
  if (readRunSnapshot(paths, plate)?.ending != null) return;

  const env = { ...process.env } as Environment;
  delete env.ELECTRON_RUN_AS_NODE;
  const kernel = new SessionKernel(paths, plate, env, openLog(paths.log));
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => void kernel.stop());
  try {
    writeAtomic(paths.pid, `${process.pid}\n`);
  } catch {
    // A full disk is reported in the status, and must not keep the kernel from running.
  }
  await kernel.start();
  await kernel.ended;
}

await main(process.argv[2] ?? '', process.argv[3] ?? '');
process.exit(0);
