// When a loop that has ended comes back by itself.
import { uptime } from 'node:os';
import type { Plate } from '../contract/plate.ts';
import type { History, Snapshot } from '../contract/snapshot.ts';

const CRASHES_MAX = 5;
const CRASH_WINDOW_MS = 10 * 60_000;

/** `restart: on-failure`, until Claude has crashed so often that another try would only burn money. */
export function mayRestart({ config }: Plate, { crashesAtMs }: History, nowMs: number): boolean {
  const recent = crashesAtMs.filter((atMs) => nowMs - atMs < CRASH_WINDOW_MS);
  return config.restart === 'on-failure' && recent.length < CRASHES_MAX;
}

/** `autostart`, for a loop that vanished with everything else, or that the system ended as it shut down. */
export function wantsAutostart({ config }: Plate, { ending, writtenAtMs }: Snapshot): boolean {
  if (!config.autostart || ending === null) return false;
  const beforeBoot = writtenAtMs < Date.now() - uptime() * 1000;
  return (
    ending.cause === 'lost' || (beforeBoot && ['terminated', 'killed', 'crashed'].includes(ending.cause))
  );
}
