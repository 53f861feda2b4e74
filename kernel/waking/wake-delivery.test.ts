// Typing a wake exactly once, against a model of the pane.
import { expect, test } from 'vitest';
import { box, DONE, openPane, pass, useFakeClock } from '../../e2e/support/model-pane.ts';
import { systemClock } from '../platform/waiting.ts';
import { nextTimeMs } from '../sources/cron.ts';
import { ScheduleSource } from '../sources/schedule-source.ts';

useFakeClock();

test('a key between the look and the typing makes the proxy refuse, and the work stays', async () => {
  const pane = openPane();
  await pass(10);
  pane.afterLook = () => pane.counters.input++;
  pane.send('task');
  await pass(100);
  expect([pane.typed, pane.queue]).toEqual([[], ['task']]);
  expect(pane.events.map(({ type }) => type)).toEqual(['wake.typed', 'wake.withdrawn']);
});

test("a cap that only the wake's own reservation fills is not shown as holding it", async () => {
  const pane = openPane();
  await pass(10);
  pane.onKeys = () => (pane.limit = { reason: 'budget', text: 'No room', until: null });
  pane.send('task');
  await pass(100);
  expect(pane.typed).toHaveLength(1);
  expect(pane.wakeController.decision).toMatchObject({ state: 'idle', held: null, clear: false });

  pane.hook('UserPromptSubmit', { prompt: pane.typed[0] });
  pane.hook('Stop');
  await pass(10_000);
  expect(pane.wakeController.decision.held).toMatchObject({ reason: 'budget' });
});

test('an Enter that Claude swallowed is pressed again, twice at most, and the text never', async () => {
  const pane = openPane();
  pane.onKeys = () => (pane.capture = box([], '[loop n1] task'));
  pane.send('task');
  await pass(600_000);
  expect(pane.typed).toEqual(['[loop n1] task \r', '\r', '\r']);
  expect(pane.wakeController.decision).toMatchObject({ state: 'needs-you', held: { reason: 'unsubmitted' } });
  expect(pane.queue).toEqual(['task']);
  pane.onKeys = () => pane.hook('UserPromptSubmit', { prompt: '[loop n1] task' });
  pane.wakeController.askWake();
  await pass(3000);
  expect([pane.typed.slice(3), pane.queue]).toEqual([['\r'], []]);
});

test('work sent during boot waits for the prompt, and arrives once though its first Enter is lost', async () => {
  const pane = openPane({ booted: false, capture: '' });
  pane.send('task');
  await pass(3000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'boot']);
  pane.onKeys = (paste) => {
    pane.capture = box([], paste);
    pane.onKeys = () => {
      pane.behave();
      pane.onKeys(paste);
    };
  };
  pane.paint(box());
  await pass(600_000);
  expect([pane.typed, pane.queue]).toEqual([['[loop n1] task \r', '\r'], []]);
  expect(pane.events.filter(({ type }) => type === 'wake.delivered')).toHaveLength(1);
});

test('a scheduled wake that starts no turn is kept, and the user is told before the next is due', async () => {
  const kept = new Map();
  const schedule = new ScheduleSource({
    ...{ expressions: ['*/25 * * * *'], clock: systemClock, log: () => undefined, message: () => 'Go' },
    changed: () => pane.wakeController.evaluate(),
    recall: (name) => kept.get(name),
    remember: (name, memory) => kept.set(name, structuredClone(memory)),
  });
  const pane = openPane({ sources: [schedule] });
  await pass(nextTimeMs(['*/25 * * * *'], Date.now()) - Date.now() + 5 * 60_000);
  expect(pane.notices()).toEqual([expect.stringMatching(/^needs-you: .*none arrived/)]);
  expect(kept.get('schedule').dueMs).toEqual(expect.any(Number));
});

test('no second Enter is pressed once a human has touched the prompt', async () => {
  const pane = openPane();
  pane.onKeys = () => {
    pane.capture = box([], '[loop n1] task and my words');
    pane.counters.input++;
    pane.wakeController.fromProxy({ type: 'proxy.input', kind: 'key', counters: { ...pane.counters } });
  };
  pane.send('task');
  await pass(3_600_000);
  expect([pane.typed.length, pane.wakeController.decision.held.reason]).toEqual([1, 'draft']);
});

test('wakes that vanish are typed three times, then it says so until the user asks again', async () => {
  const pane = openPane();
  pane.send('task');
  await pass(3_600_000);
  expect(pane.typed).toHaveLength(3);
  expect(pane.wakeController.decision).toMatchObject({ state: 'needs-you', held: { reason: 'undelivered' } });
  pane.behave();
  pane.wakeController.askWake();
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test('a Claude that begins a turn after all gets the work that was given up on', async () => {
  const pane = openPane();
  pane.send('task');
  await pass(3_600_000);
  pane.behave();
  pane.onKeys('by hand');
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test('a frozen Claude is typed to once, and takes that wake when it thaws', async () => {
  const pane = openPane();
  const hello = { report: null, inputAgeMs: null, typingAgeMs: null, afkPresses: 0 };
  pane.wakeController.fromProxy({ type: 'proxy.hello', counters: pane.counters, ...hello });
  pane.send('task');
  await pass(3_600_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unresponsive' },
  });
  pane.paint(box());
  await pass(1000);
  pane.hook('UserPromptSubmit', { prompt: pane.typed[0] });
  pane.hook('Stop');
  await pass(60_000);
  expect([pane.typed.length, pane.queue, pane.wakeController.decision.held]).toEqual([1, [], null]);
});

test('a refused notice does not bring back the wake before it', async () => {
  const pane = openPane();
  pane.onKeys = (prompt) => pane.hook('UserPromptSubmit', { prompt });
  pane.send('task');
  await pass(100);
  pane.report('working');
  pane.wakeController.fromRefusedPrompt('<task-notification>');
  pane.report('idle');
  await pass(10_000);
  expect([pane.typed.length, pane.queue]).toEqual([1, []]);
});

test.each([
  ['in the transcript is not typed again', ['old'], 0],
  ['nowhere is typed again', [], 1],
])("the last kernel's wake that is %s", async (_what, transcript, typed) => {
  const pane = openPane({
    inFlight: { nonce: 'old', source: 'inbox', ref: 'task', text: 'task', inputCount: 0 },
  });
  pane.transcript = transcript;
  pane.behave();
  pane.send('task');
  await pass(60_000);
  expect([pane.typed.length, pane.queue]).toEqual([typed, []]);
});

test.each(['a draft of mine', '[loop old] task and my words', '[Pasted text #1 +9 lines]'])(
  "%j is not taken for the last kernel's wake, though the counts agree",
  async (draft) => {
    const pane = openPane({
      inFlight: { nonce: 'old', source: 'inbox', ref: 'task', text: 'task', inputCount: 0 },
    });
    pane.capture = box([], draft);
    pane.send('task');
    await pass(60_000);
    expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'draft']);
  },
);

test.each(['this kernel', 'the last kernel'])(
  'a wake that %s took for delivered, and whose hook got no answer, is typed again',
  async (kernel) => {
    const wake = { nonce: 'n1', source: 'inbox', ref: 'task', text: 'task', inputCount: 0 };
    const pane = openPane({ lastWake: kernel === 'this kernel' ? null : wake });
    pane.behave();
    if (kernel === 'this kernel') pane.send('task');
    await pass(100);
    pane.typed = [];
    pane.wakeController.fromUnansweredPrompt('[loop n1] task');
    await pass(60_000);
    expect([pane.typed, pane.queue]).toEqual([[expect.stringContaining('task')], []]);
  },
);

test("with no hooks, a human's turn is no proof that a wake arrived", async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  pane.send('task');
  await pass(500);
  pane.wakeController.fromProxy({ type: 'proxy.input', kind: 'key', counters: { input: 1, report: 0 } });
  pane.paint(box(['❯ my own words', '✻ Thinking…']));
  await pass(1000);
  pane.paint(box(['❯ my own words', DONE]));
  await pass(60_000);
  expect(pane.queue).toEqual(['task']);
});
