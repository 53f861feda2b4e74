import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorld, processesWith, until } from './support/world.ts';

test("the demo shows wakes, a take-over and a landing, and uses nothing of the caller's account", async () => {
  const world = await createWorld();
  // The demo costs nothing, so a cap that has no room for a real request does not hold it.
  await world.ok(['limits', '--daily-budget', '0.001']);
  expect(await world.ok(['demo'], { env: { CALLERS_SECRET: 'not-for-the-demo' } })).toContain('Started demo');
  const loop = world.loop('demo');
  await loop.until('two wakes', ({ wakes }) => wakes === 2);
  await loop.until('the take-over', ({ presence }) => presence === 'stop');
  await loop.until(
    'work behind the hold',
    ({ held, workWaiting }) => held?.reason === 'presence' && workWaiting,
  );
  await loop.shows('That is the whole tour');
  const states = async () => (await world.json(['review'])).map(({ state }) => state);
  const [, passed, blocked] = await world.json(['review', 'demo-tasks']);
  expect(await states()).toEqual(['landed', 'passed', 'blocked']);
  await world.ok(['land', passed.ref]);
  await world.ok(['retry', blocked.ref, 'Welsh', '--detach']);
  await until('the answer', async () => (await states()).join() === 'landed,landed,passed');
  expect(await world.ok(['limits'])).toMatch(/today +\$0\.00/);
  expect(
    readFileSync(join(world.root, '.demo', 'greetings', 'TODO.md'), 'utf8').match(/\[x\]/g),
  ).toHaveLength(2);
  // Nothing can carry the demo's tasks on with the caller's own key.
  await world.ok(['stop', 'demo-tasks']);
  expect((await world.run(['retry', blocked.ref, 'Again', '--detach'])).stderr).toContain(
    'might spend another account',
  );
  expect(world.requests).toEqual([]);
  expect(processesWith('not-for-the-demo')).toEqual([]);

  await world.ok(['rm', 'demo']);
  await until('the demo to end', () =>
    world.processes().every(({ command }) => command.includes('daemon.js')),
  );
  expect(await world.json(['list', '--all'])).toEqual([]);
});
