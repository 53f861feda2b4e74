import { HOUR_MS, MINUTE_MS } from './timeline.ts';
import { World } from './world.ts';

const NIGHT_MS = 8 * HOUR_MS;
/** Longer than any limit and any setback of the clock together. */
const MORNING_MS_MAX = 12 * HOUR_MS;
const GLANCE_MS = 5 * MINUTE_MS;
/** Far more than any night takes: past it, something spins. */
const STEPS_MAX = 500_000;

export interface NightResult {
  seed: number;
  violation: string | null;
  /** How often each fault struck, and how much else happened. */
  counts: Record<string, number>;
  trace: string[];
}

/** Things happen in clusters, as faults that are hours apart never meet. */
function plan(world: World): void {
  const { time, dice, human } = world;
  for (let clusters = dice.between(4, 8); clusters > 0; clusters--) {
    const startMs = dice.between(MINUTE_MS, NIGHT_MS - 2 * MINUTE_MS);
    const soon = (run: () => void): void => void time.after(startMs + dice.between(0, 20_000), run);
    for (let items = dice.between(1, 3); items > 0; items--) soon(() => world.send());
    if (dice.chance(0.6)) soon(() => void human.visit());
    for (let chances = 0; chances < 3; chances++)
      soon(() => {
        if (world.strikes('kernel death')) world.killKernel();
      });
    soon(() => {
      if (world.strikes('clock step')) world.stepClock();
    });
  }
}

/** Ends the faults, and settles once nothing has been left to do for two glances, or time is up. */
async function morning(world: World): Promise<void> {
  const { time, referee, human } = world;
  await time.sleep(NIGHT_MS);
  world.note('night', 'faults stop');
  world.calm = true;
  world.kernel.writesLeft = Infinity;
  for (let restful = 0; restful < 2 && time.nowMs < NIGHT_MS + MORNING_MS_MAX;) {
    await time.sleep(GLANCE_MS);
    if (world.kernel.alive) human.heedStatus();
    restful = referee.outstanding === null ? restful + 1 : 0;
  }
  world.require(referee.outstanding === null, `in the morning: ${referee.outstanding ?? ''}`);
}

/** The same seed gives the same night, traced or not. */
export async function runNight(seed: number, traced = false): Promise<NightResult> {
  const world = new World(seed, traced);
  const { missing, faults, config } = world;
  world.note('night', `seed ${seed}`, { missing, budgetUsd: config.budgetUsd, faults });
  world.count(`nights without ${missing ?? 'a gap in the evidence'}`);
  world.kernel.start();
  void world.claude.boot();
  plan(world);
  const night = { over: false, steps: 0 };
  void morning(world).then(() => (night.over = true));
  while (!night.over && world.violation === null && (await world.time.step())) {
    world.referee.afterStep();
    world.require(++night.steps < STEPS_MAX, 'the night never came to rest');
  }
  const counts = { ...world.counts, steps: night.steps, 'items delivered': world.referee.itemsTaken };
  return { seed, violation: world.violation, counts, trace: world.trace ?? [] };
}
