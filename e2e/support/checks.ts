// A loop's own ticks, as the measure of "time has passed and nothing was typed".
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { until, type World } from './world.ts';

export const COUNTED = 'printf . >> asked';

/** Flags for a check that ticks quickly and never has work. */
export const HEARTBEAT = ['--check-cmd', `${COUNTED}; false`, '--interval', '0.2'];

export function checksAsked(world: World) {
  return statSync(join(world.project, 'asked'), { throwIfNoEntry: false })?.size ?? 0;
}

export function moreChecks(world: World, count: number) {
  const target = checksAsked(world) + count;
  return until(`${count} more checks`, () => checksAsked(world) >= target);
}
