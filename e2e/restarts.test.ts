// A restart that meets something else: a stop, a failed message, or a second crash.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readIfPresent } from '../kernel/platform/files/files.ts';
import { awaitLock } from '../kernel/platform/sqlite/lock.ts';
import { IMPATIENT, NO_CREDIT, SUBSCRIPTION, usageLimit } from './support/failures.ts';
import { createGoalWorld, TEST, write } from './support/goals.ts';
import { createWorld, gate, until } from './support/world.ts';

const GOAL = ['Fix add.', '--verify', TEST, '--budget', '9', '--backend', 'session', '--detach'];

test.for(['session', 'goal'])(
  'a stop wins over the restart of a crashed %s that is under way',
  async (kind) => {
    const { world, steps } = await createGoalWorld();
    steps.push({ text: 'Working', hold: gate().hold });
    const loop = world.loop('frail');
    if (kind === 'goal') await world.ok(['errand', ...GOAL, '--name', 'frail']);
    else await (await world.start('frail', ['--restart', 'on-failure'])).send('Fix add.');
    await world.received('Fix add.');
    // Every start takes this lock, so the restart gets no further until the stop has been made.
    const startLock = await awaitLock(join(world.root, '.start-lock'), 60_000);
    onTestFinished(() => startLock.release());
    const isRestarting = () => world.processes().some(({ command }) => command.includes(' resume frail'));
    process.kill((await loop.status()).pids.claude, 'SIGKILL');
    await until('the restart', isRestarting);
    expect(await loop.send('the next task')).toContain('gets it after starting again');

    await world.ok(['stop', 'frail']);
    startLock.release();
    await until('the restart to give up', () => !isRestarting());
    expect(await loop.status()).toMatchObject({ state: 'stopped', detail: 'Stopped on request' });
    expect(loop.events('kernel.started')).toHaveLength(1);
  },
);

test('restart --fresh hands over a message that had failed, and keeps waiting for a limit', async () => {
  const world = await createWorld();
  const loop = await world.start('anew', [], { env: { ...IMPATIENT, ...SUBSCRIPTION } });
  world.steps.push(NO_CREDIT);
  await loop.send('paint the fence');
  await loop.heldBy('billing');
  await world.ok(['restart', '--fresh']);
  expect(await world.received('Continue.')).toMatch(/This is a new conversation\.[^]*paint the fence/);
  await until('the recovery', () => loop.events('recovery.ended').length === 1);

  world.script = () => usageLimit(Math.ceil(Date.now() / 3_600_000 + 2) * 3600);
  await loop.send('paint the shed');
  await loop.until('the limit', ({ held }) => held?.reason === 'limit' && held.until !== null);
  await world.ok(['restart', '--fresh']);
  expect(await loop.status()).toMatchObject({ state: 'limited' });
  expect(world.prompts.filter((prompt) => prompt.includes('Continue.'))).toHaveLength(1);
});

test('a continue that dies before Claude has stored it is sent again as it was', async () => {
  const world = await createWorld();
  // Claude stores a prompt only when all of its hooks have ended.
  const command = 'while [ -e slow ]; do sleep 0.1; done';
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] };
  world.write('.claude/settings.json', JSON.stringify({ hooks }));
  const loop = await world.start('twice', ['--restart', 'on-failure']);
  await loop.send('mend the fence');
  await loop.turns(1);
  const { transcriptPath } = loop.history();
  await until('the transcript', () => readIfPresent(transcriptPath)?.includes('mend the fence'));

  const slow = world.write('slow', '');
  await loop.send('paint the fence');
  for (const count of [2, 3]) {
    await until(`wake ${count}`, () => loop.events('wake.delivered').length === count);
    process.kill((await loop.status()).pids.claude, 'SIGKILL');
  }
  await until('the last continue', () => loop.events('wake.delivered').length === 4);
  rmSync(slow);
  const prompt = await world.received('paint the fence');
  expect(prompt.match(/Continue\./g)).toHaveLength(1);
});

test('a goal that has begun work in a new conversation keeps it when its kernel and Claude die', async () => {
  const { world, steps } = await createGoalWorld();
  const hang = () => ({ text: 'Working', hold: gate().hold });
  const mainRequests = () => world.requests.filter(({ kind }) => kind === 'main');
  steps.push(hang(), write('notes.txt', 'the sign\n'), hang(), hang());
  await world.ok(['errand', ...GOAL, '--name', 'anew']);
  const loop = world.loop('anew');
  await world.received('Fix add.');
  await world.ok(['restart', 'anew', '--fresh']);
  await until('the request after the tool', () => mainRequests().length === 3);
  const { transcriptPath } = loop.history();
  await until('the transcript', () => readIfPresent(transcriptPath)?.includes('tool_result'));

  const { kernel, claude } = (await loop.status()).pids;
  for (const pid of [kernel, claude]) process.kill(pid, 'SIGKILL');
  const next = await until('the iteration to go on', () => mainRequests()[3]);
  expect(next.raw).toContain('the sign');
});
