// The snapshot that a kernel starts from, and what a new run keeps of the last one.
import { NEW_CONVERSATIONS_MAX } from '../../contract/context.ts';
import { hold } from '../../contract/holds.ts';
import { type LoopSpec, sessionOf } from '../../contract/loop-spec.ts';
import {
  awaitsContinue,
  type Cause,
  type RecoveryMemory,
  recoveryMemorySchema,
} from '../../contract/recovery.ts';
import {
  type History,
  historySchema,
  sessionBudgetSchema,
  type Snapshot,
  wakeMemorySchema,
} from '../../contract/snapshot.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { conversationFault } from '../../recovery/rules/policy.ts';
import { accountOf } from '../../spending/rules/session-budget.ts';

const CURABLE_BY_RESTART: readonly Cause[] = ['transient', 'unknown', 'auth', 'billing'];

/** The status of a loop about which nothing is known yet. */
export function blankStatus(name: string, cwd: string, since: string): LoopStatus {
  return {
    name,
    kind: 'session',
    cwd,
    worksIn: null,
    branch: null,
    state: 'boot',
    since,
    detail: null,
    presence: 'boot',
    afk: { mode: 'away', until: null },
    afkKey: 'F9',
    held: hold('boot', 'Claude is starting'),
    request: null,
    requests: [],
    problems: [],
    wakesOn: [],
    queued: 0,
    workWaiting: false,
    wakeAsked: false,
    draftInPrompt: false,
    wakes: 0,
    lastWakeAt: null,
    nextCheckAt: null,
    guard: 'proxy',
    pids: { kernel: null, proxy: null, claude: null },
    tmux: null,
    spendUsd: 0,
    assumedUsd: 0,
    budget: null,
    context: null,
    previousConversation: null,
    outcome: null,
    goal: null,
    toReview: 0,
    agent: null,
    aiball: null,
    foreign: false,
    host: null,
    staleSince: null,
  };
}

/**
 * The recovery that the last run left unfinished. A restart may have fixed the cause, so a halted one gets one more
 * try.
 */
function owedRecovery(spec: LoopSpec, { recovery, turnOpen }: History): RecoveryMemory {
  const none = recoveryMemorySchema.parse({});
  const waits = awaitsContinue(recovery);
  // The user may have raised their own limit, whose reset can be weeks away.
  const kept: RecoveryMemory = recovery.trouble?.raisable === true ? { ...recovery, phase: 'due' } : recovery;
  if (spec.kind !== 'session') return waits ? kept : none;
  if (!spec.resumed && !spec.continuesTurn) return none;
  // After `restart --fresh`, a message that had failed is handed over to the new conversation.
  const fresh = !spec.resumed;
  if (waits) return { ...kept, fresh: fresh || recovery.fresh };
  const startedMs = Date.parse(spec.startedAt);
  const due = { ...none, phase: 'waiting', dueAtMs: startedMs } as const;
  const { phase, trouble } = recovery;
  // The user has begun the new conversation that we asked for, so the unfinished turn gets one more hand-over.
  if (fresh && phase === 'halted' && conversationFault(trouble) !== null)
    return { ...due, trouble, fresh, newConversations: NEW_CONVERSATIONS_MAX - 1 };
  if (phase === 'halted' && CURABLE_BY_RESTART.includes(trouble?.cause ?? 'fatal'))
    return { ...due, trouble, fresh };
  if (fresh || !turnOpen || !spec.continuesTurn) return none;
  const message = 'Claude ended in the middle of a turn';
  return { ...due, trouble: { cause: 'crash', message, failedAtMs: startedMs, resetsAtMs: null } };
}

function historyFor(spec: LoopSpec, stored: Snapshot | null): History {
  const history = stored?.history ?? historySchema.parse({});
  const { owesContinue } = history.sessionBudget;
  const continues = owesContinue && spec.kind === 'session' && spec.resumed;
  return {
    ...history,
    // The last Claude has gone. The new kernel settles any requests that it left.
    sessionBudget: sessionBudgetSchema.parse({
      account: accountOf(history, Date.parse(spec.startedAt)),
      unsettled: true,
      owesContinue: continues,
    }),
    turnOpen: false,
    context: sessionOf(spec)?.resumed === true ? history.context : null,
    recovery: owedRecovery(spec, history),
  };
}

/** The stored snapshot if it is of this run; otherwise a new one, which keeps the loop's history. */
export function snapshotOfRun(spec: LoopSpec, stored: Snapshot | null): Snapshot {
  if (stored?.runId === spec.runId) return stored;
  const history = historyFor(spec, stored);
  const { spendUsd, assumedUsd, wakes, lastWakeAt } = history;
  const status = {
    ...blankStatus(spec.name, spec.cwd, spec.startedAt),
    kind: spec.kind,
    branch: spec.kind === 'session' ? (spec.worktree?.branch ?? null) : null,
    spendUsd,
    assumedUsd,
    wakes,
    lastWakeAt,
  };
  return {
    version: 1,
    runId: spec.runId,
    writtenAtMs: 0,
    build: '',
    status: {
      ...status,
      tmux: sessionOf(spec)?.tmux ?? null,
      guard: sessionOf(spec)?.proxied === true ? 'proxy' : 'best-effort',
    },
    processes: { kernel: null, proxy: null, claude: null },
    waking: wakeMemorySchema.parse({
      // A watched Claude has no boot of ours to wait for.
      booted: spec.kind === 'watch',
      // The hook that says so may come after the continue is typed, or never.
      conversationEmpty: sessionOf(spec)?.conversationLost,
    }),
    history,
    ending: null,
  };
}
