// The limits that all loops share, which the kernels enforce among themselves.
import { expect, test } from 'vitest';
import { quotaHeaders, SUBSCRIPTION } from './support/failures.ts';
import { createWorld, gate, until } from './support/world.ts';

test("at 85% with a reserve of 80%, three loops send nothing until the reset, while a human's prompt goes through", async () => {
  const world = await createWorld();
  const loops = [];
  for (const name of ['one', 'two', 'three'])
    loops.push(await world.start(name, [], { env: SUBSCRIPTION, cwd: world.folder(name) }));
  await world.ok(['daemon', 'stop']);
  await world.ok(['limits', '--reserve', '80%']);
  let reset = Math.ceil(Date.now() / 1000) + 3600;
  const sentAtMs = new Map();
  world.script = ({ prompt }) => {
    sentAtMs.set(prompt.trim().split(' ').at(-1), Date.now());
    return { headers: Date.now() < reset * 1000 ? quotaHeaders(85, reset) : quotaHeaders(1, reset + 18_000) };
  };
  await loops[0].send('first');
  for (const loop of loops) {
    expect((await loop.heldBy('reserve')).held.until).toBe(new Date(reset * 1000).toISOString());
    await loop.send(`task-${loop.name}`);
  }
  expect(await world.json(['wake', 'three'])).toMatchObject({ held: { reason: 'reserve' }, queued: 1 });
  expect((await world.json(['limits'])).quota).toMatchObject({ fiveHour: { usedPercent: 85 } });

  // The newest reading counts, so this answer brings the reset near.
  const { script } = world;
  world.script = (request) => {
    reset = Math.ceil(Date.now() / 1000) + 6;
    world.script = script;
    return script(request);
  };
  await loops[1].submit('by hand');
  await world.received('by hand');
  await world.ok(['afk', 'two']);
  for (const { name } of loops) {
    await world.received(`task-${name}`);
    expect(sentAtMs.get(`task-${name}`)).toBeGreaterThanOrEqual(reset * 1000);
  }
  expect(world.prompts).toHaveLength(5);
});

test('one loop is busy at a time, in fair turns with priority first; working hours hold until they begin', async () => {
  const world = await createWorld();
  await world.ok(['limits', '--max-busy', '1']);
  const start = (name: string, ...args: string[]) => world.start(name, args, { cwd: world.folder(name) });
  const [plain, other, urgent] = [
    await start('plain'),
    await start('other'),
    await start('urgent', '--priority', '5'),
  ];
  await world.ok(['daemon', 'stop']);
  const first = gate();
  world.steps.push({ hold: first.hold });
  await plain.send('plain-1');
  await world.received('plain-1');
  await plain.send('plain-2');
  for (const loop of [other, urgent]) {
    await loop.send(`${loop.name}-1`);
    await loop.heldBy('turn');
  }
  expect(await world.json(['limits'])).toMatchObject({ busy: ['plain'], waiting: ['urgent', 'other'] });
  first.open();
  await until('all four', () => world.prompts.length === 4);
  expect(world.prompts.map((prompt) => prompt.trim().split(' ').at(-1))).toEqual([
    'plain-1',
    'urgent-1',
    'other-1',
    'plain-2',
  ]);

  const hour = (ahead: number) => (new Date().getUTCHours() + ahead) % 24;
  const [from, to] = [hour(3), hour(5)];
  await other.idle();
  await world.ok(['reload', 'other', '--set', `CL_WORKING_HOURS=${from}:00-${to}:00`]);
  const { held } = await world.json(['wake', 'other']);
  expect([held.reason, new Date(held.until).getUTCHours()]).toEqual(['hours', from]);
});

test('a limit that cannot be used is refused, and changes nothing', async () => {
  const world = await createWorld();
  for (const [args, words] of [
    [['limits', '--reserve', '80', '--fresh-at', '25:00'], 'a time of day'],
    [['limits', '--reserve', '0.8'], 'from 1 to 100'],
    [['start', '--working-hours', 'nights'], '22:00-07:00'],
    [['start', '--budget', '0'], 'above 0'],
  ])
    expect(await world.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  expect((await world.json(['limits'])).limits.reservePercent).toBeNull();
});
