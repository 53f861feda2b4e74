// Seeing turns begin and end, against a model of the pane.
import { expect, test } from 'vitest';
import { box, DONE, openPane, pass, useFakeClock } from '../../e2e/support/model-pane.ts';

useFakeClock();

test('an idle loop does not look at its pane, however much its status line paints', async () => {
  const pane = openPane();
  await pass(10_000);
  const { looks } = pane;
  for (let second = 0; second < 100; second++) {
    pane.paint(box());
    await pass(1000);
  }
  expect(pane.looks).toBe(looks);
});

test('an empty box never proves idle while the session file says busy, and a lost Stop heals', async () => {
  const pane = openPane();
  pane.session = { status: 'busy' };
  pane.hook('UserPromptSubmit', { prompt: 'by hand' });
  pane.send('task');
  pane.paint(box([], '', '  -- INSERT --'));
  await pass(600_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'busy']);
  pane.session = { status: 'idle' };
  pane.behave();
  pane.paint(box([DONE]));
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test('a turn that is known only from a session file that lags is seen to end', async () => {
  const pane = openPane();
  await pass(10_000);
  pane.session = { status: 'busy' };
  await pane.wakeController.turnTracker.sampler.look();
  expect(pane.wakeController.decision.state).toBe('busy');
  pane.session = { status: 'idle' };
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test('a hook that comes after its turn has ended leaves the loop busy for only a moment', async () => {
  const pane = openPane();
  await pass(10_000);
  pane.hook('UserPromptSubmit', { prompt: 'long since answered' });
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test('a turn that ends with no hook is seen to end, though its session file changes after its last paint', async () => {
  const pane = openPane();
  pane.session = { status: 'busy' };
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  await pass(10_000);
  pane.paint(box([DONE]));
  await pass(200);
  pane.session = { status: 'idle' };
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test('a turn that ends behind a screen that is not understood is not called busy for ever', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  pane.session = { status: 'idle' };
  pane.paint('something new');
  pane.send('task');
  await pass(10_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unknown-screen' },
  });
});

test('a stale report of work gives way to an idle screen and session file', async () => {
  const pane = openPane();
  pane.session = { status: 'idle' };
  pane.wakeController.fromProxy({
    type: 'proxy.report',
    report: { state: 'working' },
    counters: pane.counters,
  });
  pane.paint(box([DONE]));
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test.each([
  ['an idle prompt', box(['❯ an old prompt', DONE]), 'idle', undefined],
  ['a screen that is not understood', 'something new', 'needs-you', 'unknown-screen'],
])(
  'a Claude resumed by hand in the middle of a turn, to %s, is not left busy',
  async (_, capture, state, reason) => {
    const pane = openPane();
    pane.hook('UserPromptSubmit', { prompt: 'work' });
    pane.session = { status: 'busy' };
    pane.paint(box(['✻ Thinking…']));
    await pass(60_000);
    expect(pane.wakeController.decision.state).toBe('busy');
    pane.session = { status: 'idle' };
    pane.paint(capture);
    if (reason !== undefined) pane.send('task');
    await pass(10_000);
    expect([pane.wakeController.decision.state, pane.wakeController.decision.held?.reason]).toEqual([
      state,
      reason,
    ]);
  },
);

test.each([
  ['nothing', []],
  ['the trust dialog', ['blocked']],
  ['an earlier turn', ['working', 'done']],
])(
  "a report of rest that a prompt's hook has overtaken, after %s, does not end its turn",
  async (_, before) => {
    const pane = openPane();
    for (const state of before) pane.report(state);
    pane.events.length = 0;
    pane.hook('UserPromptSubmit', { prompt: 'the opening prompt' });
    pane.report('idle');
    await pass(100);
    pane.report('working');
    pane.paint(box(['✻ Thinking…']));
    await pass(60_000);
    expect([pane.outcomes(), pane.wakeController.decision.state]).toEqual([[], 'busy']);
    pane.hook('Stop');
    pane.report('done');
    expect(pane.outcomes()).toEqual(['finished']);
  },
);

test('a turn that is interrupted before Claude reports it is still seen to end', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'the opening prompt' });
  pane.report('idle');
  await pass(5000);
  expect([pane.outcomes(), pane.wakeController.decision.state]).toEqual([['interrupted'], 'idle']);
});

test('a session file that lags behind a Stop hook begins no second turn', async () => {
  const pane = openPane({ capture: box([DONE]) });
  pane.session = { status: 'busy' };
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  pane.hook('Stop');
  await pass(500);
  pane.session = { status: 'idle' };
  await pass(60_000);
  expect(pane.outcomes()).toEqual(['finished']);
});
