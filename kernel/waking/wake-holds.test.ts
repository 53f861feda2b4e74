// Drafts, dialogs and other things that hold a wake back, against a model of the pane.
import { expect, test } from 'vitest';
import { box, DONE, openPane, pass, RULE, useFakeClock } from '../../e2e/support/model-pane.ts';

useFakeClock();

test('a draft that is a day old still gets no key, and the user is told that it holds work back', async () => {
  const pane = openPane({ capture: box([], 'half a sent') });
  pane.wakeController.presenceTracker.typed(0, true);
  pane.send('task');
  await pass(60_000);
  expect([pane.wakeController.decision.held.reason, pane.notices()]).toEqual(['draft', []]);
  await pass(86_400_000);
  expect([pane.typed, pane.notices()]).toEqual([[], ['needs-you: A draft is in the prompt']]);
});

test.each(['\x1b[2m', '\x1b[90m', '\x1b[38;5;8m'])(
  'a suggestion in %j holds no wake back, and is no part of it',
  async (style) => {
    const pane = openPane({ capture: box([DONE], `${style}commit the fix\x1b[0m`) });
    pane.behave();
    pane.send('task');
    await pass(60_000);
    expect([pane.typed, pane.queue]).toEqual([['[loop n1] task \r'], []]);
  },
);

test('the trust dialog gets no key, however long it stands, and the user is told which it is', async () => {
  const capture = [RULE, '  ❯ No, exit', '    Yes, I trust this folder', '  Enter to confirm'].join('\n');
  const pane = openPane({ booted: false, capture });
  pane.send('task');
  await pass(86_400_000);
  expect([pane.typed, pane.notices()]).toEqual([
    [],
    ['needs-you: The folder trust dialog is waiting for you'],
  ]);
});

test('a question under a spinner needs you in the middle of a turn, and gets no key', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'by hand' });
  pane.send('task');
  pane.paint(['✻ Thinking…', RULE, '  Which port?', '  ❯ 1. 8080', '    2. Type something else'].join('\n'));
  await pass(3_600_000);
  expect([pane.typed, pane.notices()]).toEqual([
    [],
    ['needs-you: A question from Claude is waiting for you'],
  ]);
});

test.each([
  ['Upgrade your plan', 'Stop and wait for limit to reset', ['\x1b'], 'limited'],
  ['Stop and wait for limit to reset', 'Upgrade your plan', ['\x1b'], 'limited'],
  ['Upgrade your plan', 'Words of a later version', [], 'needs-you'],
])('a limit menu with %j over %j gets the keys %j', async (first, second, keys, state) => {
  const pane = openPane();
  const menu = ['▔'.repeat(60), '  What do you want to do?', `  ❯ 1. ${first}`, `    2. ${second}`];
  pane.capture = menu.join('\n');
  pane.send('task');
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe(state);
  await pass(3_600_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([keys, 'needs-you']);
});

test('a pane that cannot be read is asked ever more slowly, with a reason, until it can', async () => {
  const pane = openPane();
  await pass(10);
  pane.capture = null;
  pane.send('task');
  await pass(600_000);
  expect(pane.wakeController.decision).toMatchObject({ state: 'needs-you', held: { reason: 'no-pane' } });
  expect(pane.looks).toBeLessThan(40);
  pane.behave();
  pane.capture = box();
  await pass(40_000);
  expect(pane.queue).toEqual([]);
});

test('work that waits for a proxy that does not connect needs you, until it does', async () => {
  const pane = openPane({ counted: false });
  pane.behave();
  pane.send('task');
  await pass(31_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unresponsive' },
  });
  pane.report('idle');
  await pass(1000);
  expect(pane.queue).toEqual([]);
});

test('a tmux that hangs is named within seconds, and soon needs you', async () => {
  const pane = openPane();
  await pass(10);
  pane.afterLook = () => new Promise(() => undefined);
  pane.send('task');
  await pass(6000);
  expect(pane.wakeController.decision).toMatchObject({ state: 'idle', held: { reason: 'no-pane' } });
  await pass(30_000);
  expect(pane.notices()).toEqual([expect.stringMatching(/^needs-you: tmux does not answer/)]);
});

test('a hold that should have ended by itself, and has not, needs you', async () => {
  const overlay = [
    '● How is Claude doing this session? (optional)',
    '  1: Bad  2: Fine  3: Good  0: Dismiss',
  ];
  const pane = openPane({ capture: box([DONE, ...overlay]) });
  pane.send('task');
  await pass(10_000);
  expect([pane.typed, pane.notices()]).toEqual([['0'], []]);
  await pass(20_000);
  expect([pane.typed, pane.notices()]).toEqual([['0'], [expect.stringMatching(/^needs-you: /)]]);
});

test('a screen that is not understood holds, and says so', async () => {
  const pane = openPane();
  pane.capture = 'something new';
  pane.send('task');
  await pass(60_000);
  expect([pane.typed, pane.wakeController.decision.state, pane.wakeController.decision.held.reason]).toEqual([
    [],
    'needs-you',
    'unknown-screen',
  ]);
});

test('with no report, boot ends once the prompt has settled and the floor has passed', async () => {
  const pane = openPane({ booted: false, config: { bootMinSeconds: 30 } });
  await pass(29_000);
  expect(pane.wakeController.decision.presence).toBe('boot');
  await pass(1100);
  expect(pane.wakeController.decision.presence).toBe('loop');
});

test('the feedback overlay gets one 0, and only while you are away', async () => {
  const pane = openPane();
  pane.wakeController.presenceTracker.choose('forever');
  pane.capture = box([
    DONE,
    '● How is Claude doing this session? (optional)',
    '  1: Bad  2: Fine  3: Good  0: Dismiss',
  ]);
  await pane.wakeController.turnTracker.sampler.look();
  await pass(600_000);
  expect(pane.typed).toEqual([]);
  pane.wakeController.presenceTracker.choose('away');
  await pass(600_000);
  expect(pane.typed).toEqual(['0']);
});

test('the limit menu gets no Esc while auto-continue is armed', async () => {
  const pane = openPane();
  const menu = [
    '▔'.repeat(60),
    '  What do you want to do?',
    '  ❯ 1. Upgrade your plan',
    '    2. Stop and wait for limit to reset',
  ];
  pane.capture = [...menu, '  Continuing automatically at 3pm · esc to cancel'].join('\n');
  await pane.wakeController.turnTracker.sampler.look();
  await pass(60_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'limited']);
  pane.paint(menu.join('\n'));
  await pass(60_000);
  expect(pane.typed).toEqual(['\x1b']);
});
