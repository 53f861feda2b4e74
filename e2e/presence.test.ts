import { expect, test } from 'vitest';
import { HEARTBEAT, moreChecks } from './support/checks.ts';
import { createWorld, gate, type LoopHandle, until } from './support/world.ts';

const bar = (loop: LoopHandle, word: string, chunk: RegExp) =>
  until(
    `the bar to read ${word} ${chunk}`,
    () => loop.option('@cl_human') === word && chunk.test(loop.option('@cl_afk_state')),
  );

const QUESTION = {
  name: 'AskUserQuestion',
  input: {
    questions: [
      {
        question: 'Which database?',
        header: 'Database',
        multiSelect: false,
        options: [
          { label: 'Postgres', description: 'A server' },
          { label: 'SQLite', description: 'A file' },
        ],
      },
    ],
  },
};

test('typing while Claude streams holds wakes: stop, then wait', async () => {
  const world = await createWorld();
  const stream = gate();
  world.steps.push({ text: 'Streaming.\n\n', hold: stream.hold });
  const loop = await world.start('typing', HEARTBEAT);
  await loop.send('first');
  await world.received('first');
  await loop.send('second');
  loop.type('x');
  await loop.shows('❯\u00a0x');
  loop.press('BSpace');
  await bar(loop, 'stop', /^10m NOT AFK:F9$/);
  stream.open();
  await loop.turns(1);
  await bar(loop, 'wait', /^(10|9)m NOT AFK:F9$/);
  await moreChecks(world, 5);
  const status = await loop.status();
  expect(status).toMatchObject({
    state: 'idle',
    presence: 'wait',
    queued: 1,
    held: { reason: 'presence', until: status.afk.until },
  });
  expect(world.prompts).toHaveLength(1);

  // `wake` passes the presence hold, and leaves it standing.
  await world.ok(['wake']);
  await world.received('second');
  expect((await loop.status()).presence).toBe('wait');
});

test('the hold runs out, and the work that waited comes through', async () => {
  const world = await createWorld();
  const loop = await world.start('expiry', ['--wait'], { env: { CL_PRESENCE_HOLD_SEC: '3' } });
  await loop.send('after the hold');
  await world.received('after the hold');
  const order = loop.events().filter(({ type }) => type === 'presence' || type === 'wake.typed');
  expect(order.map(({ mode, type }) => mode ?? type)).toEqual(['hold', 'away', 'wake.typed']);
});

test('terminal replies, focus, mouse motion and our own injections are not typing', async () => {
  const world = await createWorld();
  const loop = await world.start('quiet');
  for (const bytes of [
    '\x1bP>|tmux 3.3a\x1b\\\x1b[?1;2c',
    '\x1b[O',
    '\x1b[I',
    '\x1b[<35;10;5M\x1b[<35;11;5M',
    '\x1b[?997;1n',
  ])
    loop.type(bytes);
  loop.tmux('resize-window', '-x', '90', '-y', '30');
  for (const text of ['one', 'two']) await loop.send(text);
  await loop.turns(2);
  expect(loop.events('presence')).toEqual([]);
  expect(loop.events('state').map(({ reason }) => reason)).not.toContain('typing');
});

test('F9 cycles the three modes, and typing does not end the indefinite one', async () => {
  const world = await createWorld();
  const loop = await world.start('cycle', [], { env: { CL_AFK_WINDOW_MS: '0' } });
  await bar(loop, 'loop', /^AFK:F9$/);
  loop.press('F9');
  await bar(loop, 'wait', /^10m NOT AFK:F9$/);
  loop.press('F9');
  await bar(loop, 'wait', /^∞ NOT AFK:F9$/);
  await loop.send('behind the hold');
  loop.press('Right');
  await bar(loop, 'stop', /^∞ NOT AFK:F9$/);
  expect(await loop.status()).toMatchObject({ afk: { mode: 'forever', until: null }, queued: 1 });
  loop.press('F9');
  await bar(loop, 'loop', /^AFK:F9$/);
  await world.received('behind the hold');

  expect(await world.json(['afk', 'cycle', 'hold'])).toMatchObject({
    presence: 'wait',
    afk: { mode: 'hold' },
  });
  expect(await world.json(['afk', '--all'])).toMatchObject([{ presence: 'loop' }]);
});

test('AskUserQuestion is denied while away, and allowed during a hold', async () => {
  const world = await createWorld();
  world.steps.push({ tool: QUESTION }, { text: 'I chose.' }, { tool: QUESTION });
  const loop = await world.start('ask');
  await loop.send('set up storage');
  await loop.turns(1);
  expect(JSON.stringify(world.requests.flatMap(({ toolResults }) => toolResults))).toContain(
    'away from the keyboard',
  );

  await world.ok(['afk', 'hold']);
  await world.ok(['wake']);
  await loop.until(
    'the question',
    ({ state, held }) => state === 'needs-you' && held.text.includes('Which database?'),
  );
  expect(loop.events('question.denied')).toHaveLength(1);
});
