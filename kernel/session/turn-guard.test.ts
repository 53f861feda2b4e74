import { expect, test, vi } from 'vitest';
import { DEFAULT_CONFIG } from '../contract/config.ts';
import { historySchema } from '../contract/snapshot.ts';
import { hold } from '../core/holds.ts';
import { TurnGuard } from './turn-guard.ts';

const PROMPT = { hook_event_name: 'UserPromptSubmit', prompt: 'Carry on' };

function guarded({ purse = {}, marked = false, held = null, ours = false } = {}) {
  const mark = { marked };
  const shell = {
    history: historySchema.parse({ purse }),
    remember: (part) => Object.assign(shell.history, part),
    ...{ record: vi.fn(), commit: () => true, publish: vi.fn() },
  };
  const pilot = {
    ...{ memory: { hooksSeen: true }, witness: { activity: 'idle', busy: false }, isOwnPrompt: () => ours },
    ...{ fromHook: vi.fn(), fromSpool: vi.fn(), fromRefusedPrompt: vi.fn(), fromUnansweredPrompt: vi.fn() },
  };
  const governor = {
    applies: true,
    capsUsd: [],
    hold: held,
    startHold: held,
    demand: vi.fn(),
    permit: () => held,
  };
  const guard = new TurnGuard(
    shell,
    { name: 'api', config: DEFAULT_CONFIG, budgetFromUsd: 0 },
    { pilot, governor, recovery: { memory: { phase: 'waiting' } } },
    { monotonicMs: () => 0, isMarked: () => mark.marked, setMarked: (wanted) => (mark.marked = wanted) },
  );
  return { guard, shell, pilot, mark };
}

test("the quota reserve also stops Claude's own auto-continue, and a continue is owed for later", async () => {
  const { guard, shell } = guarded({ held: hold('reserve', 'The reserve has begun') });
  expect(JSON.parse(await guard.answer(PROMPT))).toEqual({
    decision: 'block',
    reason: 'The reserve has begun',
  });
  expect(shell.history.purse.owesContinue).toBe(true);
});

test("a wake is guarded, though a human's turn before it ended while no kernel ran", () => {
  const { guard, mark } = guarded({ purse: { byHuman: true } });
  guard.beforeWake();
  expect(mark.marked).toBe(true);
});

test.each([true, false])(
  'a spooled prompt that says refused: %s is believed, whatever the mark is by now',
  (refused) => {
    const { guard, pilot, shell } = guarded({ marked: !refused, ours: true });
    guard.spooled(PROMPT, refused);
    expect(pilot.fromUnansweredPrompt).toHaveBeenCalledTimes(refused ? 1 : 0);
    expect(pilot.fromSpool).toHaveBeenCalledTimes(refused ? 0 : 1);
    expect(shell.history.purse.byHuman).toBe(false);
  },
);
