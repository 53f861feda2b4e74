import { expect, test } from 'vitest';
import { createWorld, processesWith, until } from './support/world.ts';

test("the demo shows wakes and a take-over, and uses nothing of the caller's account", async () => {
  const world = await createWorld();
  expect(await world.ok(['demo'], { env: { CALLERS_SECRET: 'not-for-the-demo' } })).toContain('Started demo');
  const loop = world.loop('demo');
  await loop.until('two wakes', ({ wakes }) => wakes === 2);
  await loop.until('the take-over', ({ presence }) => presence === 'stop');
  await loop.until(
    'work behind the hold',
    ({ held, workWaiting }) => held?.reason === 'presence' && workWaiting,
  );
  await loop.shows('That is the whole tour');
  expect(world.requests).toEqual([]);
  expect(processesWith('not-for-the-demo')).toEqual([]);

  await world.ok(['rm', 'demo']);
  await until('the demo to end', () =>
    world.processes().every(({ command }) => command.includes('daemon.js')),
  );
});
