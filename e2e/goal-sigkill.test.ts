// The ceiling, through crashes.
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createGoalWorld, endless, marked, sigkill, TWO_DOLLARS } from './support/goals.ts';
import { alive, until } from './support/world.ts';

test(
  'with 20 random SIGKILLs each $2 run is served something, none more than $2, and none records less',
  { timeout: 600_000 },
  async () => {
    const { world, agent, define } = await createGoalWorld();
    let seed = 20_240_229;
    const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
    const kills = { kernel: 0, claude: 0 };
    const total = () => kills.kernel + kills.claude;
    // Answers take a while, so that kills fall before, in and between requests.
    agent.script = async () => {
      await delay(120);
      return { ...endless(), text: 'Again.', hold: delay(120) };
    };
    for (let round = 0; total() < 20; round++) {
      const name = `round-${round}`;
      const requestsBefore = world.requests.length;
      await world.ok(['run', define(name, { guardrails: TWO_DOLLARS }), '--detach']);
      const loop = world.loop(name);
      const over = () => loop.published().state === 'stopped';
      for (let tries = 0; tries < 4 && total() < 20; tries++) {
        await until('a Claude, or the end', () => {
          const { pids } = loop.published();
          return over() || (alive(pids.kernel) && alive(pids.claude));
        });
        // Half of the kills are aimed at a request, as a busy machine spends most of its time starting Claude.
        const requests = world.requests.length;
        if (random() < 0.5)
          await until('a request, or the end', () => over() || world.requests.length > requests);
        await delay(random() * 400);
        const victim = random() < 0.5 ? 'kernel' : 'claude';
        if (!over() && sigkill(loop.published().pids[victim])) kills[victim]++;
      }
      const { outcome, spendUsd } = await loop.until('the end', ({ state }) => state === 'stopped');
      const servedUsd = (world.requests.length - requestsBefore) * 0.4;
      expect(outcome).toBe('budget');
      expect(servedUsd).toBeGreaterThan(0);
      expect(servedUsd).toBeLessThanOrEqual(2);
      expect(spendUsd).toBeGreaterThanOrEqual(servedUsd - 1e-9);
      expect(marked(world)).toEqual([]);
    }
    expect(Math.min(kills.kernel, kills.claude)).toBeGreaterThan(0);
  },
);
