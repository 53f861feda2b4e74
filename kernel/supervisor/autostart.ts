import { messageOf } from '../contract/errors.ts';
import { hold } from '../contract/holds.ts';
import { oneLine } from '../contract/text.ts';
import { fallbackEnvironment } from '../loops/lifecycle/kernels.ts';
import { isRunning, type Loop, openLoop } from '../loops/lifecycle/stored-loops.ts';
import { restartLoop } from '../loops/operations.ts';
import { tryLock } from '../platform/sqlite/lock.ts';
import { writeSnapshot } from '../platform/state/loop-files.ts';

const wasStopped = ({ snapshot }: Loop): boolean => snapshot.ending?.cause === 'stopped';

/** Brings a loop back after a reboot. If that cannot be done it becomes `needs-you`, with the reason. */
export async function autostart({ paths, spec }: Loop, env: NodeJS.ProcessEnv): Promise<void> {
  try {
    const login = await fallbackEnvironment(spec, env);
    const loop = openLoop(paths.root, paths.name);
    if (!wasStopped(loop)) await restartLoop(loop, login);
  } catch (error) {
    const lock = tryLock(paths.lock);
    try {
      const loop = openLoop(paths.root, paths.name);
      if (lock === null || isRunning(loop) || wasStopped(loop)) return;
      const held = hold('autostart', oneLine(`It did not come back by itself. ${messageOf(error)}`, 600));
      const status = {
        ...loop.snapshot.status,
        state: 'needs-you',
        since: new Date().toISOString(),
        held,
      } as const;
      writeSnapshot(paths, { ...loop.snapshot, status });
    } finally {
      lock?.release();
    }
  }
}
