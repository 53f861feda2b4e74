import { onTestFinished } from 'vitest';
import { AiballDaemon, type DaemonOptions } from './aiball-daemon.ts';

export * from './aiball-daemon.ts';

/** Starts a daemon that ends with the current test. */
export async function startAiball(options: DaemonOptions) {
  const daemon = new AiballDaemon(options);
  await daemon.up();
  onTestFinished(() => daemon.down());
  return daemon;
}
