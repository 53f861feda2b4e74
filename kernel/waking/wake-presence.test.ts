// Giving way to a human, against a model of the pane.
import { expect, test, vi } from 'vitest';
import { box, openPane, pass, useFakeClock } from '../../e2e/support/model-pane.ts';

useFakeClock();

test('a sleep ends the presence hold, and a setback does not stretch it', async () => {
  const pane = openPane();
  pane.wakeController.presenceTracker.choose('hold');
  vi.setSystemTime(Date.now() - 7_200_000);
  pane.wakeController.clockStepped(-7_200_000);
  expect(pane.wakeController.presenceTracker.untilMs).toBe(Date.now() + 600_000);
  vi.setSystemTime(Date.now() + 7_200_000);
  pane.wakeController.clockStepped(7_200_000);
  await pass(10);
  expect(pane.wakeController.decision.presence).toBe('loop');
});

test('a key between a setback and the news of it holds for its full time', async () => {
  const pane = openPane();
  pane.wakeController.presenceTracker.typed(0, true);
  await pass(60_000);
  vi.setSystemTime(Date.now() - 3_600_000);
  pane.wakeController.presenceTracker.typed(0, true);
  await pass(3000);
  pane.wakeController.clockStepped(-3_600_000);
  expect(pane.wakeController.presenceTracker.untilMs).toBe(Date.now() + 597_000);
});

test.each([
  [7, 'away'],
  [6, 'hold'],
])('after a kernel that saw %i of 7 keys, whatever the clock did, the mode is %s', (inputSeen, mode) => {
  const { wakeController } = openPane({ remembered: { inputSeen }, counted: false });
  const hello = { counters: { input: 7, report: 0 }, report: null, inputAgeMs: 9000, typingAgeMs: 9000 };
  wakeController.fromProxy({ type: 'proxy.hello', afkPresses: 0, ...hello });
  expect(wakeController.presenceTracker.mode).toBe(mode);
});

test.each([
  [3000, 'away'],
  [500, 'hold'],
])('going away 1 s before the news of keys that are %i ms old leaves the mode %s', async (ageMs, mode) => {
  const { wakeController } = openPane({ counted: false });
  wakeController.presenceTracker.choose('away');
  await pass(1000);
  const hello = { counters: { input: 7, report: 0 }, report: null, inputAgeMs: ageMs, typingAgeMs: ageMs };
  wakeController.fromProxy({ type: 'proxy.hello', afkPresses: 0, ...hello });
  expect(wakeController.presenceTracker.mode).toBe(mode);
});

/** The user has typed a draft, and then asked for a wake. */
async function wakeOverDraft() {
  const pane = openPane({ capture: box([], 'my draft') });
  const press = () => {
    pane.counters.input++;
    pane.wakeController.fromProxy({ type: 'proxy.input', kind: 'key', counters: { ...pane.counters } });
  };
  pane.behave();
  press();
  await pass(10_000);
  pane.wakeController.askWake();
  await pass(1000);
  expect([pane.wakeController.memory.wakeAsked, pane.wakeController.hasDraft]).toEqual([true, true]);
  const clearDraft = async () => {
    press();
    pane.paint(box());
    await pass(60_000);
  };
  const cancelled = () => pane.events.filter(({ type }) => type === 'wake.cancelled').map(({ why }) => why);
  return Object.assign(pane, { press, clearDraft, cancelled });
}

test('a wake that a draft holds is typed once the draft is cleared', async () => {
  const pane = await wakeOverDraft();
  await pane.clearDraft();
  expect([pane.typed, pane.cancelled()]).toEqual([['[loop n1] Wake up. \r'], []]);
});

test.each([
  ['You cancelled it', (pane) => pane.wakeController.askedWake.cancel('You cancelled it')],
  ['You said that you are here', (pane) => pane.wakeController.presenceTracker.choose('forever')],
  [
    'You sent a prompt of your own',
    (pane) => {
      pane.press();
      pane.hook('UserPromptSubmit', { prompt: 'my draft' });
      pane.hook('Stop');
    },
  ],
  [
    'You went on working at the prompt',
    async (pane) => {
      for (let minute = 0; minute < 11; minute++) await pass(60_000).then(pane.press);
    },
  ],
])('a held wake is never typed after this: %s', async (why, act) => {
  const pane = await wakeOverDraft();
  await act(pane);
  await pane.clearDraft();
  expect([pane.typed, pane.cancelled(), pane.wakeController.memory.wakeAsked]).toEqual([[], [why], false]);
});

test('a held wake outlasts the user’s leaving, and a turn that Claude begins by itself', async () => {
  const pane = await wakeOverDraft();
  pane.wakeController.presenceTracker.choose('away');
  pane.hook('UserPromptSubmit', { prompt: 'A background task has ended' });
  pane.hook('Stop');
  await pass(3_600_000);
  expect([pane.wakeController.memory.wakeAsked, pane.cancelled()]).toEqual([true, []]);
});
