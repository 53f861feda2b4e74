import { expect, test } from 'vitest';
import { IMPATIENT, isContinue, quotaHeaders, SUBSCRIPTION, usageLimit } from './support/failures.ts';
import { createWorld, until } from './support/world.ts';

test("fresh_at refuses Claude's own auto-continue, and we send the one continue that is then owed", async () => {
  const world = await createWorld();
  let reset = 0;
  world.script = () => {
    reset ||= Math.ceil(Date.now() / 1000) + 5;
    return Date.now() < reset * 1000 ? usageLimit(reset) : {};
  };
  const env = { ...IMPATIENT, ...SUBSCRIPTION, CL_LIMIT_GRACE_SEC: '1h' };
  const loop = await world.start('fresh', [], { env });
  await loop.send('a task');
  await loop.until('the limit', ({ state }) => state === 'limited');
  await world.ok(['limits', '--fresh-at', `${(new Date().getUTCHours() + 3) % 24}:00`]);
  await until('the refusal', () => loop.events('prompt.refused').length > 0, 200_000);
  await loop.heldBy('fresh-at');
  expect(world.prompts).toHaveLength(1);

  await world.ok(['limits', '--fresh-at', 'off']);
  await loop.send('the next task');
  await world.received('the next task');
  expect(world.prompts.slice(1, -1)).toEqual([expect.toSatisfy(isContinue)]);
});

test("the reserve of the weekly quota refuses Claude's own auto-continue when the 5-hour window resets", async () => {
  const world = await createWorld();
  let reset = 0;
  world.script = () => {
    reset ||= Math.ceil(Date.now() / 1000) + 5;
    const limit = usageLimit(reset);
    const weekly = { 'anthropic-ratelimit-unified-7d-utilization': '0.85' };
    return { ...limit, headers: { ...quotaHeaders(100, reset), ...limit.headers, ...weekly } };
  };
  await world.ok(['limits', '--reserve', '80%']);
  const env = { ...IMPATIENT, ...SUBSCRIPTION, CL_LIMIT_GRACE_SEC: '1h' };
  const loop = await world.start('reserve', [], { env });
  await loop.send('a task');
  await until('the refusal', () => loop.events('prompt.refused').length > 0, 200_000);
  expect((await loop.heldBy('reserve')).held.text).toContain('85% of the weekly quota');
  expect(world.prompts).toHaveLength(1);
});
