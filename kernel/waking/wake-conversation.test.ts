// Clears, compactions and hand-overs, against a model of the pane.
import { expect, test } from 'vitest';
import { box, openPane, pass, TOO_LONG, useFakeClock } from '../../e2e/support/model-pane.ts';
import { readHook } from '../claude/hooks/read-payload.ts';

useFakeClock();

/** Claude takes a prompt, and reports a clear as a moment's work, whose hook comes before it repaints. */
function obeyClears(pane: ReturnType<typeof openPane>) {
  const report = (state: string) =>
    pane.wakeController.fromProxy({
      type: 'proxy.report',
      report: { state, kind: null, message: null },
      counters: pane.counters,
    });
  pane.behave();
  const takePrompt = pane.onKeys;
  pane.onKeys = (paste) => {
    if (!paste.startsWith('/')) return takePrompt(paste);
    pane.capture = box([], paste);
    setTimeout(() => report('working'), 50);
    setTimeout(() => pane.hook('SessionStart', { source: 'clear' }), 100);
    setTimeout(() => report('idle'), 150);
    setTimeout(() => pane.paint(box()), 400);
  };
}

test('a full context is cleared only at an empty prompt, and the hand-over goes ahead of other work', async () => {
  const pane = openPane({ capture: box([], 'half a thought') });
  obeyClears(pane);
  pane.hook('StopFailure', { error: 'invalid_request', last_assistant_message: 'Prompt is too long' });
  pane.send('/clear the gutters');
  await pass(600_000);
  expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'draft']);

  pane.paint(box());
  const states = new Set();
  for (let step = 0; step < 500; step++) states.add((await pass(20), pane.wakeController.decision.state));
  expect(pane.typed).toEqual([
    '/clear [loop n1] \r',
    '[loop n2] Hand-over after context \r',
    '[loop n3] /clear the gutters \r',
  ]);
  expect(states).not.toContain('needs-you');
  expect(pane.events.filter(({ type }) => type === 'turn.began')).toHaveLength(2);
});

test.each(['its spooled hook', 'the transcript'])(
  'a clear that the last kernel typed is found by %s, and not typed again',
  async (sign) => {
    const pane = openPane({
      inFlight: { nonce: 'old', source: 'clear', ref: null, text: '', inputCount: 0 },
    });
    obeyClears(pane);
    pane.inbox.peek = async () => ({ source: 'inbox', ref: 'task', text: 'task', fresh: true });
    pane.send('task');
    if (sign === 'the transcript') pane.transcript.push('old');
    else pane.wakeController.fromSpool(readHook({ hook_event_name: 'SessionStart', source: 'clear' }));
    await pass(60_000);
    expect([pane.typed, pane.queue]).toEqual([['[loop n1] task \r'], []]);
  },
);

test('a compaction that Claude turns down is typed once, and holds nothing back', async () => {
  const pane = openPane();
  pane.onKeys = (paste) => {
    pane.capture = box([`❯ ${paste}`, '  ⎿  Error: Not enough messages to compact.']);
    pane.behave();
  };
  pane.wakeController.conversation.askCompact();
  pane.send('task');
  await pass(60_000);
  expect(pane.typed).toEqual(['/compact [loop n1] \r', '[loop n2] task \r']);
});

test('a hand-over is still owed after work that no prompt began', async () => {
  const pane = openPane();
  obeyClears(pane);
  const obey = pane.onKeys;
  // Claude drops the first hand-over, while a subagent's work comes and goes.
  pane.onKeys = (paste) => {
    if (!paste.startsWith('[loop n2]')) return obey(paste);
    setTimeout(() => pane.report('working'), 100);
    setTimeout(() => pane.report('idle'), 500);
    setTimeout(() => pane.paint(box()), 600);
  };
  pane.hook('StopFailure', TOO_LONG);
  await pass(60_000);
  expect(pane.typed.at(-1)).toBe('[loop n3] Hand-over after context \r');
});
