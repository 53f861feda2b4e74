// The notices that apply to a loop as it is now. The notifier sees that each is sent once.
import { adviceOf } from '../../contract/advice.ts';
import type { Outcome } from '../../contract/goal-events.ts';
import type { GoalStatus } from '../../contract/goal-status.ts';
import { holdTraits } from '../../contract/holds.ts';
import { dollars, spendWords } from '../../contract/money.ts';
import type { Notice } from '../../contract/notice.ts';
import type { Trouble } from '../../contract/recovery.ts';
import { reviewCountWords } from '../../contract/report-words.ts';
import { askWords, isOpen } from '../../contract/request-words.ts';
import type { Snapshot } from '../../contract/snapshot.ts';
import { STUCK } from '../../contract/status-phrases.ts';
import { isBlocked, isPartlyDone } from '../../contract/status-words.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { plural } from '../../contract/text.ts';

/** A notice, with a key that stays the same for as long as its cause does. Loops that share a cause share its key. */
export interface KeyedNotice extends Notice {
  key: string;
  /** The key is used again when the cause comes back, so it is forgotten once no loop has it. */
  recurs?: boolean;
  /** Its cause stands, but it is not sent now: someone is typing in the loop, for one, and can see for themselves. */
  withheld?: boolean;
  /** Another notice says the same, so this one counts as sent. */
  isToldAlready?: boolean;
  /** How long its cause must last before it is sent, in place of the usual second. */
  settleMs?: number;
  /** When it stops being true, or becomes too old to send. */
  untilMs?: number;
  /** It is due once the notice with this key has been sent for this loop and no longer applies. */
  follows?: string;
}

type NoticeSubject = Pick<Snapshot, 'runId' | 'ending' | 'history' | 'status'>;

/** What brings a loop back once it has ended. */
interface Comeback {
  autostart: boolean;
  restarts: boolean;
}

/** A notice before the loop's name is put in front of its title. */
type Fact = Omit<KeyedNotice, 'loop'>;

const BUDGET_SHARE = 0.8;
/** An ending that no supervisor saw within this time gets no notice. */
const NEWS_MS = 86_400_000;
/** A dialog can show a while before its request is listed, and after it has been answered. */
const DIALOG_SETTLE_MS = 5000;
/** A loop that starts again after a crash is back well within this time, and then there is nothing to tell. */
const RESTART_SETTLE_MS = 120_000;
const MINUTE_MS = 60_000;
/** A limit that outlasts its own reset by this many tries is news again. */
const LATE_LIMIT_ATTEMPTS = 3;

const ESCALATIONS: Record<string, Pick<Fact, 'type' | 'title'>> = {
  transient: { type: 'gave-up', title: 'cannot reach the API' },
  auth: { type: 'needs-you', title: 'needs you to log in' },
  billing: { type: 'needs-you', title: 'needs credit' },
};

const OUTCOME_TITLES: Record<Outcome, string> = {
  done: 'is done',
  budget: 'stopped at its budget',
  iterations: 'ran out of iterations',
  'no-progress': 'stopped making progress',
  stuck: 'was stopped for being stuck',
  killed: 'was killed',
  error: 'ended with an error',
};

function outcomeTitle(outcome: Outcome, { items }: GoalStatus): string {
  if (isBlocked(outcome, items)) return 'is blocked';
  return isPartlyDone(outcome, items) ? 'is partly done' : OUTCOME_TITLES[outcome];
}

function limitFact(key: string, trouble: Trouble, { ending, history, status }: NoticeSubject): Fact {
  const { message: body, resetsAtMs, failedAtMs, toTheMinute = false } = trouble;
  const fact = { type: 'limit', key, recurs: true, title: 'has reached a usage limit', body } as const;
  const isAhead = resetsAtMs !== null && resetsAtMs > failedAtMs;
  // With no reset ahead, only a turn that succeeds shows that the limit has lifted.
  const untilMs = isAhead ? resetsAtMs + (toTheMinute ? MINUTE_MS : 0) : Infinity;
  // A loop that has stopped may be restarting, and would then tell of the same limit again.
  if (ending !== null)
    return { ...fact, withheld: true, untilMs: isAhead ? untilMs : Date.parse(status.since) + MINUTE_MS };
  // Just after a reset, Claude can repeat the old error.
  const isRepeat = resetsAtMs !== null && !isAhead && history.recovery.attempts < LATE_LIMIT_ATTEMPTS;
  return { ...fact, withheld: isRepeat, untilMs };
}

/** The causes that affect a whole account, and not just one loop. */
function accountFacts(subject: NoticeSubject): Fact[] {
  const { ending, history } = subject;
  const { trouble, escalated } = history.recovery;
  const keyOf = (cause: string): string => `${cause} ${history.account ?? ''}`;
  const limit = trouble?.cause === 'limit' ? [limitFact(keyOf('limit'), trouble, subject)] : [];
  if (ending !== null) return limit;
  const lifted: Fact = {
    type: 'limit-lifted',
    key: keyOf('lifted'),
    follows: keyOf('limit'),
    title: 'is past its usage limit',
    body: 'The limit has lifted, and work can go on.',
  };
  if (trouble === null || limit.length > 0) return [...limit, lifted];
  const body = trouble.message;
  const escalation = ESCALATIONS[escalated ?? ''];
  return escalation === undefined ? [] : [{ ...escalation, key: keyOf(escalated ?? ''), recurs: true, body }];
}

function requestFacts({ name, requests }: LoopStatus): Fact[] {
  return requests.filter(isOpen).map((request) => {
    const { id, kind, state, summary } = request;
    const type = kind === 'gate' ? kind : state === 'waiting' ? 'needs-you' : 'question';
    return { type, key: `request ${name} ${id}`, title: askWords(request), body: summary, request: id };
  });
}

function stateFacts(
  { state, held, since, goal, problems, request }: LoopStatus,
  { runId }: NoticeSubject,
): Fact[] {
  if (state !== 'needs-you' || holdTraits(held?.reason).toldBy === 'account') return [];
  // A full disk is told as a problem, whether or not work waits.
  if (held?.reason === 'disk' && problems.length > 0) return [];
  const body = held?.text ?? 'It cannot go on by itself';
  // A kernel of the first release lists no requests.
  if (held?.reason === 'gate' && request === null)
    return [
      { type: 'gate', key: `${runId} gate ${goal?.gate?.fingerprint ?? ''}`, title: 'waits at a gate', body },
    ];
  if (held?.reason === 'no-kernel')
    return [{ type: 'gave-up', key: `${runId} no-kernel`, title: 'cannot be brought back', body }];
  const settleMs = held?.reason === 'dialog' ? DIALOG_SETTLE_MS : undefined;
  const isToldAlready = request !== null && ['dialog', 'gate'].includes(held?.reason ?? 'dialog');
  return [{ type: 'needs-you', key: `${runId} ${since}`, title: 'needs you', body, isToldAlready, settleMs }];
}

function problemFacts({ problems, goal }: LoopStatus, { runId }: NoticeSubject): Fact[] {
  // A goal's stuck signals have a notice of their own.
  const others = problems.filter((body) => goal?.stuck.some(({ text }) => text === body) !== true);
  return others.map((body) => ({
    key: `${runId} ${body}`,
    recurs: !body.startsWith(STUCK),
    body,
    ...(body.startsWith(STUCK)
      ? { type: 'stuck', title: 'looks stuck' }
      : { type: 'problem', title: 'has a problem' }),
  }));
}

/** This goes by the saved snapshot, so that a wait continues while one kernel replaces another. */
function waitingFacts({ runId, ending, status }: NoticeSubject): Fact[] {
  const { name, kind, held, afk, afkKey, workWaiting } = status;
  const paused = held?.reason === 'zen';
  if (
    ending !== null ||
    !(workWaiting || (kind === 'goal' && status.outcome === null)) ||
    !(paused || afk.mode === 'forever')
  )
    return [];
  const body = paused
    ? held.text
    : `You are here to stay. Choose Away with ${afkKey}, or with: claude-loop afk ${name}`;
  return [{ type: 'waiting', key: `${runId} waiting`, recurs: true, title: 'has work waiting', body }];
}

const reviewWords = (name: string, count: number): string =>
  `${reviewCountWords(count)}: claude-loop review ${name}`;

/** A goal that ends says so in that notice. One that follows its list never ends, so it tells when it comes to rest. */
function reviewFacts({ name, goal, outcome, toReview }: LoopStatus): Fact[] {
  if (goal?.backlog?.follow !== true || outcome !== null || toReview === 0) return [];
  if (goal.items.some(({ state }) => state === 'working')) return [];
  const passed = goal.reviewable.filter((work) => work.passed);
  const key = `${goal.goalId} review ${passed.reduce((sum, { iterations }) => sum + iterations, 0)}`;
  return [
    { type: 'review', key, title: 'has work to review', body: reviewWords(name, toReview), review: true },
  ];
}

/** These still apply after the run has ended, so that what is sent does not depend on how fast it ended. */
function goalFacts(
  { name, goal, spendUsd, outcome, detail, tmux, toReview }: LoopStatus,
  { runId, ending }: NoticeSubject,
): Fact[] {
  if (goal === null) return [];
  const { goalId, budgetUsd, assumedUsd, stuck, iteration, flags } = goal;
  const assumed = assumedUsd > 0 ? `, ${dollars(assumedUsd)} of it assumed` : '';
  const spent = `${dollars(spendUsd)} of ${dollars(budgetUsd)} spent in ${plural(iteration, 'iteration')}${assumed}.`;
  const facts: Fact[] = [];
  if (stuck.length > 0) {
    const body = stuck.map(({ text }) => text).join('; ');
    facts.push({ type: 'stuck', key: `${runId} stuck`, title: 'looks stuck', body });
  }
  // In whole microdollars, so that $2.40 of $3 counts.
  if (Math.round(spendUsd * 1e6) >= Math.round(budgetUsd * BUDGET_SHARE * 1e6)) {
    const title = 'has spent 80% of its budget';
    facts.push({ type: 'budget', key: `${goalId} budget ${budgetUsd}`, title, body: spent });
  }
  // A goal's session can keep running after the goal has ended.
  if (outcome !== null && (ending !== null || tmux !== null)) {
    const body = `${(detail ?? ending?.text ?? 'It has ended').replace(/\.$/, '')}. ${spent}`;
    facts.push({
      type: 'finished',
      key: `${runId} ${iteration} ${budgetUsd} finished`,
      title: `${outcomeTitle(outcome, goal)}${flags.length > 0 ? ', but flagged' : ''}`,
      body: [
        ...flags.map(({ text }) => text),
        body,
        ...(toReview > 0 ? [reviewWords(name, toReview)] : []),
      ].join(' '),
      review: toReview > 0,
    });
  }
  return facts;
}

function sessionBudgetFacts({ budget, assumedUsd }: LoopStatus, { runId }: NoticeSubject): Fact[] {
  if (budget?.usd == null || budget.spentUsd < budget.usd * BUDGET_SHARE) return [];
  const body = `${spendWords(budget.spentUsd, Math.min(assumedUsd, budget.spentUsd))} of ${dollars(budget.usd)} spent.`;
  return [
    { type: 'budget', key: `${runId} budget ${budget.usd}`, title: 'has spent 80% of its budget', body },
  ];
}

/** With no end, the hold only waits for money that other loops have reserved. */
function dailyCapFacts({ name, held }: LoopStatus): Fact[] {
  if (held?.until == null || !['daily-budget', 'fleet-budget'].includes(held.reason)) return [];
  const isFleet = held.reason === 'fleet-budget';
  // The cap is the last amount in the text. One that is raised and reached again is news.
  const cap = held.text.match(/\$[\d,.]+/g)?.at(-1) ?? '';
  return [
    {
      type: 'daily-cap',
      key: `${held.reason} ${isFleet ? '' : name} ${held.until} ${cap}`,
      title: `has reached ${isFleet ? "the fleet's" : 'its'} daily cap`,
      body: `${held.text}. Work goes on at midnight, or when you raise the cap.`,
    },
  ];
}

function endingFacts(
  { name, outcome }: LoopStatus,
  { runId, ending }: NoticeSubject,
  { autostart, restarts }: Comeback,
): Fact[] {
  if (ending === null || outcome !== null) return [];
  const key = `${runId} stopped`;
  if (ending.cause === 'crashed')
    return [
      {
        type: 'stopped',
        key,
        title: 'has stopped',
        body: ending.text,
        ...(restarts && { settleMs: RESTART_SETTLE_MS }),
      },
    ];
  if (!['killed', 'lost'].includes(ending.cause) || ending.unfinished !== true || autostart) return [];
  const body = `${ending.text}. Carry on with: claude-loop resume ${name}`;
  return [{ type: 'stopped', key, title: 'has stopped with work unfinished', body }];
}

/** For a notice whose click leads to the window, which has the buttons. A request is quoted as it is. */
export function bodyWithoutCommands({ body, request }: Notice): string {
  return request === undefined ? adviceOf(body).text : body;
}

export function noticesFor(status: LoopStatus, subject: NoticeSubject, comeback: Comeback): KeyedNotice[] {
  const { name: loop, presence, since } = status;
  const untilMs = subject.ending === null ? Infinity : Date.parse(since) + NEWS_MS;
  return [
    ...accountFacts(subject),
    ...requestFacts(status),
    ...stateFacts(status, subject),
    ...problemFacts(status, subject),
    ...waitingFacts(subject),
    ...goalFacts(status, subject),
    ...reviewFacts(status),
    ...sessionBudgetFacts(status, subject),
    ...dailyCapFacts(status),
    ...endingFacts(status, subject, comeback),
  ].map((fact) => ({
    untilMs,
    ...fact,
    loop,
    title: `${loop} ${fact.title}`,
    withheld: fact.withheld === true || presence === 'stop',
  }));
}
