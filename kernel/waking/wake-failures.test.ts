// Continuing after errors and limits, against a model of the pane.
import { expect, test } from 'vitest';
import { box, DONE, openPane, pass, TOO_LONG, useFakeClock } from '../../e2e/support/model-pane.ts';
import { readHook } from '../claude/hooks/read-payload.ts';

useFakeClock();

test('a continue whose hooks are all lost, and which fails, is followed by another', async () => {
  const failed = box(['❯ go', '∷ API Error: 529 Overloaded']);
  const pane = openPane({ capture: failed });
  pane.onKeys = () => pane.transcript.push(`n${pane.typed.length}`);
  pane.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 529 Overloaded' });
  await pass(60_000);
  expect(pane.typed.length).toBeGreaterThan(1);
});

test('a wake whose hooks are all lost, and which meets a limit, is followed by no other', async () => {
  const pane = openPane();
  pane.hook('Stop');
  pane.onKeys = () => {
    pane.transcript.push('n1');
    pane.paint(box(['❯ first', "  ⎿  You've hit your 5-hour limit · resets 1:20am (UTC)"]));
  };
  pane.send('first');
  pane.send('second');
  await pass(60_000);
  expect([pane.typed.length, pane.wakeController.decision.state]).toEqual([1, 'limited']);
});

test("the last turn's late Stop hook does not end the recovery of a wake whose own hook was lost", async () => {
  const pane = openPane();
  pane.hook('Stop');
  pane.onKeys = () => {
    pane.onKeys = () => undefined;
    pane.transcript.push('n1');
    pane.paint(box(['❯ first', '∷ API Error: 529 Overloaded']));
    pane.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 529 Overloaded' });
  };
  pane.send('first');
  while (!pane.events.some(({ type }) => type === 'wake.delivered')) await pass(50);
  pane.hook('Stop');
  await pass(60_000);
  expect(pane.typed[1]).toContain('Continue');
});

test('a failure that was spooled needs you while a screen that is not understood hides it', async () => {
  const pane = openPane({ capture: '  A later view' });
  pane.wakeController.fromSpool(readHook({ hook_event_name: 'StopFailure', ...TOO_LONG }));
  await pass(10_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unknown-screen' },
  });
});

test("Claude's own continue is owed again when its hook has refused it", () => {
  const { wakeController } = openPane();
  const prompts = ['Continue after the reset', '[loop ab12] A message'];
  expect(prompts.map((prompt) => wakeController.fromUnansweredPrompt(prompt))).toEqual([true, false]);
});

test("a subagent's failure is not the turn's", async () => {
  const pane = openPane();
  pane.hook('StopFailure', {
    agent_id: 'a1',
    error: 'billing_error',
    last_assistant_message: 'Credit balance is too low',
  });
  await pass(10);
  expect(pane.wakeController.decision).toMatchObject({ state: 'idle', held: null });
});

test('an old banner on the screen of a working Claude gets nothing', async () => {
  const pane = openPane();
  pane.capture = box(['❯ task', "  ⎿  You've hit your 5-hour limit · resets 1am (UTC)", '✻ Thinking…']);
  await pane.wakeController.turnTracker.sampler.look();
  await pass(3 * 3_600_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'busy']);
});

test('a banner that stays on the screen gets one continue, not one for each look', async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  const banner = ['❯ task', "  ⎿  You've hit your 5-hour limit · resets 1am (UTC)"];
  pane.capture = box(banner);
  pane.onKeys = (paste) => {
    pane.paint(box([...banner, `❯ ${paste}`, '✻ Thinking…']));
    setTimeout(() => pane.paint(box([...banner, `❯ ${paste}`, '● Carried on.', DONE])), 5000);
  };
  for (let minute = 0; minute < 180; minute++) {
    await pane.wakeController.turnTracker.sampler.look();
    await pass(60_000);
  }
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([
    [expect.stringContaining('Continue.')],
    'idle',
  ]);
});

test('a spend limit that names no reset is told, and probed every quarter of an hour', async () => {
  const pane = openPane();
  const message = "You've hit your monthly spend limit";
  const fail = () => pane.hook('StopFailure', { error: 'billing_error', last_assistant_message: message });
  pane.onKeys = (paste) => {
    pane.hook('UserPromptSubmit', { prompt: paste });
    setTimeout(fail, 1000);
  };
  fail();
  await pass(10);
  expect(pane.notices()).toEqual([`limit: ${message}`]);
  await pass(65 * 60_000);
  expect(pane.typed).toEqual(Array(4).fill(expect.stringContaining('Continue.')));
});

test('a limit whose banner has gone, with no turn since, still gets its one continue', async () => {
  const pane = openPane();
  pane.behave();
  pane.hook('StopFailure', {
    error: 'rate_limit',
    last_assistant_message: "You've hit your 5-hour limit · resets 1:20am (UTC)",
  });
  pane.send('task');
  pane.paint(box());
  await pass(36 * 60_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'limited']);
  await pass(3_600_000);
  expect(pane.typed).toEqual([
    expect.stringContaining('Continue. A usage limit'),
    expect.stringContaining('task'),
  ]);
});

test('a turn that Claude wraps up ahead of a limit is paused, not done', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'task' });
  pane.capture = box([
    '❯ task',
    '⏺ Approaching your 5-hour usage limit — Claude will wrap up the current step.',
    DONE,
  ]);
  pane.hook('Stop');
  pane.behave();
  await pass(10);
  expect(pane.wakeController.decision.state).toBe('limited');
  await pass(3_600_000);
  expect(pane.typed).toEqual([expect.stringContaining('Continue. You paused')]);
});

test('a prompt stuck in the queue after an error gets a continue; without an error it is just busy', async () => {
  const queued = (above: string[]) => box(above, '\x1b[2mPress up to edit queued messages\x1b[0m');
  const healthy = openPane();
  healthy.capture = queued([]);
  healthy.send('task');
  await pass(600_000);
  expect([healthy.typed, healthy.wakeController.decision.state]).toEqual([[], 'busy']);

  const stalled = openPane();
  stalled.capture = queued([]);
  stalled.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 500' });
  stalled.paint(queued([]));
  stalled.behave();
  await pass(600_000);
  expect(stalled.typed).toEqual([expect.stringContaining('Continue.')]);
});

test('with no hooks, a continue that fails at once is counted before the next is planned', async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  const error = '∷ API Error: 529 Overloaded';
  pane.capture = box(['❯ task', error]);
  pane.onKeys = (paste) => {
    const tag = `❯ ${paste}`;
    setTimeout(() => pane.paint(box([tag, '✻ Thinking…'])), 10);
    setTimeout(() => pane.paint(box([tag, error])), 200);
  };
  for (let poll = 0; poll < 300; poll++) {
    await pane.wakeController.turnTracker.sampler.look();
    await pass(100);
  }
  const planned = pane.events.filter(({ type }) => type === 'recovery.planned');
  expect(planned.slice(0, 4).map(({ attempts }) => attempts)).toEqual([0, 1, 2, 3]);
});

test.each([
  ['its session file lags', 'busy', box(), 10_000],
  ['its spinner lingers', 'idle', box(['✻ Thinking…']), 500],
  ['a shell runs on', 'shell', box(), 500],
])('a failure of a Claude that reports nothing is retried, though %s', async (_, status, capture, lagMs) => {
  const pane = openPane({ capture });
  pane.session = { status };
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  pane.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 529 Overloaded' });
  pane.onKeys = (prompt) => pane.hook('UserPromptSubmit', { prompt });
  await pass(lagMs);
  if (status === 'busy') pane.session = { status: 'idle' };
  pane.paint(box());
  await pass(60_000);
  expect([pane.outcomes()[0], pane.typed[0]]).toEqual(['failed', expect.stringContaining('Continue.')]);
});
