import { appendFileSync, mkdirSync, mkdtempSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { streamLineSchema } from '../claude/stream/schema.ts';
import { ledgerSchema } from '../contract/goal-ledger.ts';
import { goalDefinitionSchema } from '../contract/goal.ts';
import { loopPaths } from '../platform/state/paths.ts';
import { GoalBudget, readLedger } from './goal-budget.ts';

const REQUEST = { agent: 'main', kind: 'own', state: 'sent' } as const;

function goal(guardrails: object, ledger = {}) {
  const root = mkdtempSync(join(tmpdir(), 'cl-budget-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const paths = loopPaths(root, 'api');
  mkdirSync(paths.dir);
  const verifiers = [{ type: 'shell', command: 'false' }];
  const definition = goalDefinitionSchema.parse({ name: 'api', goal: 'Dig.', verifiers, guardrails });
  const tasks = [0, 1].map((id) => ({ id, item: String(id) }));
  const budget = new GoalBudget(
    paths,
    definition,
    ledgerSchema.parse({ version: 1, goalId: 'a', tasks, ...ledger }),
  );
  /** Writes an answer as Claude Code does, at a dollar for a million tokens. */
  const transcribe = (file: string, id: string, usd: number, atMs = Date.now()) => {
    const usage = { input_tokens: usd * 1e6 };
    const message = { id, model: 'claude-haiku-4-5', stop_reason: 'end_turn', content: [], usage };
    const line = { type: 'assistant', timestamp: new Date(atMs).toISOString(), message };
    mkdirSync(dirname(join(root, file)), { recursive: true });
    appendFileSync(join(root, file), `${JSON.stringify(line)}\n`);
    // Some file systems keep only whole seconds.
    const seconds = Math.floor(atMs / 1000);
    utimesSync(join(root, file), seconds, seconds);
  };
  const begin = (role = 'agent') => {
    const reservation = budget.open(budget.ledger.tasks[0], role, crypto.randomUUID());
    reservation.transcriptPath = join(root, 'talk.jsonl');
    const own = budget.budgetOf(reservation);
    own.amend(own.held[0], { state: 'sent' });
    return reservation;
  };
  return {
    budget,
    transcribe,
    begin,
    afterCrash: () => new GoalBudget(paths, definition, readLedger(paths)),
  };
}

test('after a crash a task keeps its spend, and the transcripts give what the ledger had not seen, once', () => {
  const { budget, transcribe, begin, afterCrash } = goal({ budgetUsd: 10 });
  transcribe('talk.jsonl', 'of an earlier run', 5, Date.now() - 60_000);
  const own = budget.budgetOf(begin());
  transcribe('talk.jsonl', 'a', 0.2);
  own.update();
  own.reserve(REQUEST);
  transcribe('talk.jsonl', 'b', 0.3);
  transcribe('talk/subagents/agent-x.jsonl', 'c', 0.1);
  const next = afterCrash();
  const [reservation] = next.ledger.reservations;
  next.close(reservation, next.settle(reservation));
  const { spendUsd, assumedUsd, tasks } = afterCrash().ledger;
  expect([spendUsd, assumedUsd, tasks.map((task) => task.spendUsd)]).toEqual([0.6, 0, [0.6, 0]]);
});

test.each([
  ['under the id of a cut answer', 'msg_cut_b', 0.5, 0.5, 0.3],
  ['under another id', 'c', 0.8, 0.5, 0.3],
  ['at a price that Claude halves', 'b', 0.5, 0.25, 0.15],
])(
  'a streamed answer that is stored %s leaves the right headroom',
  (_, id, countedUsd, totalUsd, dearestUsd) => {
    const { budget, transcribe, begin } = goal({ budgetUsd: 10 });
    const reservation = begin();
    const [own, meter] = [budget.budgetOf(reservation), budget.meterOf(reservation)];
    const see = (line: object) => meter.see(streamLineSchema.parse(line), Date.now());
    const stream = (id: string, usd: number) => {
      const message = { id, model: 'claude-haiku-4-5', content: [], usage: { input_tokens: usd * 1e6 } };
      see({ type: 'assistant', message });
      own.update();
    };
    stream('a', 0.2);
    stream('b', 0.3);
    transcribe('talk.jsonl', id, 0.3);
    own.update();
    expect(budget.ledger.spendUsd).toBe(countedUsd);
    const usage = { 'claude-haiku-4-5': { inputTokens: 500_000, costUSD: totalUsd } };
    see({ type: 'result', subtype: 'success', is_error: true, model_usage_since_last_result: usage });
    expect(budget.settle(reservation)).toMatchObject({ costUsd: totalUsd, dearestUsd });
  },
);

test('a task’s own cap stops its agent and its judge, and no other task', () => {
  const { budget, transcribe, begin } = goal({ budgetUsd: 30, eachBudgetUsd: 0.3 });
  const [first, second] = budget.ledger.tasks;
  expect(budget.hasRoomFor(first)).toBe(true);
  const own = budget.budgetOf(begin('judge'));
  transcribe('talk.jsonl', 'a', 0.16);
  own.update();
  expect(own.reserve(REQUEST)).toMatchObject({ reason: 'budget', text: expect.stringContaining('task') });
  expect([budget.hasRoomFor(first), budget.hasRoomFor(second)]).toEqual([false, true]);
});

test('a reservation of the first release is charged for the request that may have been out', () => {
  const ids = { id: crypto.randomUUID(), sessionId: crypto.randomUUID() };
  const reservations = [{ ...ids, task: 0, role: 'agent', permits: 1, process: null, startedAtMs: 1 }];
  const { budget } = goal({ budgetUsd: 10 }, { reservations });
  expect(budget.settle(budget.ledger.reservations[0])).toMatchObject({ costUsd: 0.5, assumedUsd: 0.5 });
});
