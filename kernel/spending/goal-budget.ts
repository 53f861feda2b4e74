import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RunFiles } from '../claude/headless.ts';
import { type RunTotal, StreamCostMeter } from '../claude/stream/cost-meter.ts';
import { TranscriptAnswers } from '../claude/transcript-answers.ts';
import { type Account, accountSchema, MAIN_AGENT, type Spend } from '../contract/account.ts';
import type { Tokens } from '../contract/goal-events.ts';
import {
  type Ledger,
  LEDGER_KEYS,
  type Reservation,
  reservationSchema,
  storedLedgerSchema,
  type Task,
} from '../contract/goal-ledger.ts';
import { raisedBudgetUsd } from '../contract/goal-caps.ts';
import type { GoalDefinition } from '../contract/goal.ts';
import { hold } from '../contract/holds.ts';
import { addTokens, fits, roundUsd, totalTokens } from '../contract/money.ts';
import type { Hold } from '../contract/status.ts';
import { withStoredKeys } from '../contract/stored-keys.ts';
import { readJson, writeAtomic } from '../platform/files/files.ts';
import type { LoopPaths } from '../platform/state/paths.ts';
import { Budget, type Cap } from './rules/budget.ts';
import { headroomUsd, SESSION_SPARE_HEADROOMS } from './rules/headroom.ts';

/** What one turn has cost. */
export interface Charge {
  /** This includes `assumedUsd`. */
  costUsd: number;
  assumedUsd: number;
  tokens: Tokens;
  dearestUsd: number;
  rates: Record<string, number>;
  /** The turn was a session's, whose spend the ledger follows as it comes. */
  alreadyCounted?: true;
}

export function readLedger(paths: LoopPaths): Ledger | null {
  return readJson(paths.ledger, storedLedgerSchema);
}

const sum = (amounts: number[]): number => roundUsd(amounts.reduce((total, amount) => total + amount, 0));

/** Claude's prices as a share of ours. A total that is lower because it has fewer tokens says nothing of prices. */
function priceShare({ spentUsd, assumedUsd, tokens }: Reservation, total: RunTotal | null): number {
  const pricedUsd = spentUsd - assumedUsd;
  if (total?.complete !== true || pricedUsd <= 0) return 1;
  const share = total.usd / pricedUsd;
  return totalTokens(total.tokens) < totalTokens(tokens) ? Math.max(1, share) : share;
}

/** A goal's ledger, and the caps that the budgets of all its agents and judges share. */
export class GoalBudget {
  readonly ledger: Ledger;
  /** Told of each change of the spend once it is in the ledger, except a session's, which tells of its own. */
  onSpend: (spend: Spend) => void = () => undefined;
  fleetPermit: () => Hold | null = () => null;
  readonly #paths: LoopPaths;
  readonly #guardrails: GoalDefinition['guardrails'];
  readonly #spareHeadrooms: number;
  readonly #running = new Map<string, { budget: Budget; meter: StreamCostMeter }>();

  constructor(paths: LoopPaths, { guardrails, runner }: GoalDefinition, ledger: Ledger) {
    this.ledger = ledger;
    this.#paths = paths;
    this.#guardrails = guardrails;
    this.#spareHeadrooms = runner.backend === 'session' ? SESSION_SPARE_HEADROOMS : 0;
  }

  /** Throws if the disk refuses, since nothing may be spent that is not on it. */
  save(): void {
    writeAtomic(this.#paths.ledger, JSON.stringify(withStoredKeys(this.ledger, LEDGER_KEYS)), true);
  }

  budgetOf(reservation: Reservation): Budget {
    return this.#partsOf(reservation).budget;
  }

  meterOf(reservation: Reservation): StreamCostMeter {
    return this.#partsOf(reservation).meter;
  }

  filesOf({ id }: Reservation): RunFiles {
    const file = (name: string): string => join(this.#paths.reservations, id, name);
    return { input: file('input.json'), stream: file('stream.jsonl'), errors: file('errors.txt') };
  }

  get dearestUsd(): number {
    const { reservations, dearestUsd } = this.ledger;
    return Math.max(dearestUsd, ...reservations.map(({ account }) => account?.dearestUsd ?? 0));
  }

  /** What must be free before a turn may begin. */
  get headroomUsd(): number {
    return headroomUsd(this.#guardrails, this.dearestUsd) * (1 + this.#spareHeadrooms);
  }

  /** The spend, with every answer that running agents have had. */
  get runningUsd(): number {
    return this.ledger.spendUsd;
  }

  /** The spend, plus the headroom of each request whose cost is not known yet. */
  get exposureUsd(): number {
    return roundUsd(this.ledger.spendUsd + this.#heldUsd(this.ledger.reservations));
  }

  get tokensUsedUp(): boolean {
    const { reservations, tokens } = this.ledger;
    const all = reservations.map((reservation) => reservation.tokens).reduce(addTokens, tokens);
    return totalTokens(all) >= (this.#guardrails.maxTokens ?? Infinity);
  }

  /** Whether one more turn may begin now. */
  get hasRoom(): boolean {
    return fits(this.exposureUsd + this.headroomUsd, this.#guardrails.budgetUsd) && !this.tokensUsedUp;
  }

  /** Whether the task's own cap has room for one more request. */
  hasRoomFor(task: Task): boolean {
    return fits(task.spendUsd + this.headroomOf(task) * (1 + this.#spareHeadrooms), this.#capOf(task));
  }

  /** The cap that the task needs for another try. Null if it needs none, as a default cap grows by itself. */
  neededCapUsd(task: Task): number | null {
    if (this.#guardrails.eachBudgetUsd == null || this.hasRoomFor(task)) return null;
    return raisedBudgetUsd(this.#capOf(task), task.spendUsd, this.dearestUsd);
  }

  /** What is kept free for one of the task's requests. A small cap of its own lowers the floor. */
  headroomOf(task: Task | undefined): number {
    const budgetUsd = Math.min(this.#guardrails.budgetUsd, this.#capOf(task));
    return headroomUsd({ ...this.#guardrails, budgetUsd }, this.dearestUsd);
  }

  /** The caps on a task's requests. `others` are the reservations of the agents that work beside it. */
  capsOf(task: Task | undefined, others: Reservation[]): Cap[] {
    const full = (whose: string) => (): Hold =>
      hold('budget', `${whose} budget has no room for another request`);
    const takenUsd = this.ledger.spendUsd + this.#heldUsd(others);
    return [
      { capUsd: this.#guardrails.budgetUsd, takenUsd, full: full("The goal's") },
      { capUsd: this.#capOf(task), takenUsd: task?.spendUsd ?? 0, full: full("This task's") },
    ];
  }

  /** An iteration ends once the dearest request would no longer fit its own cap. */
  iterationHold({ openIteration }: Task, dearestUsd = this.dearestUsd): Hold | null {
    const spentUsd = openIteration?.spentUsd ?? 0;
    return spentUsd > 0 && !fits(spentUsd + dearestUsd, this.#guardrails.iterationBudgetUsd ?? Infinity)
      ? hold('slice', 'This iteration has used its budget')
      : null;
  }

  /** Reserves a first request. */
  open(task: Task, role: Reservation['role'], sessionId: string): Reservation {
    const startedAtMs = Date.now();
    const reservation = reservationSchema.parse({
      ...{ id: randomUUID(), sessionId, task: task.id, role, permits: 0, process: null, startedAtMs },
      account: { sinceMs: startedAtMs },
    });
    mkdirSync(join(this.#paths.reservations, reservation.id), { recursive: true, mode: 0o700 });
    this.ledger.reservations.push(reservation);
    this.budgetOf(reservation).add({ agent: MAIN_AGENT, kind: 'own', state: 'unsent' });
    this.save();
    return reservation;
  }

  /** For a headless Claude that has ended: settles its requests by its stream and transcript, and gives their cost. */
  settle(reservation: Reservation): Charge {
    const { budget, meter } = this.#partsOf(reservation);
    const { total, result } = meter;
    budget.update();
    const { dearestUsd } = budget;
    // The headroom of later turns goes by Claude's prices, where those differ from ours.
    const share = priceShare(reservation, total);
    // A Claude that ends by itself has no request out.
    if (result !== null && total?.complete !== false) budget.end(budget.held);
    if (total !== null) {
      const coversMs = total.complete ? Infinity : 0;
      const addedUsd = roundUsd(total.usd - reservation.reportedUsd);
      reservation.reportedUsd = total.usd;
      budget.noteReading({ addedUsd, takenAtMs: Date.now(), coversMs, first: true });
    } else if (result !== null) budget.drop(budget.held);
    budget.writeOff();
    return {
      ...{ costUsd: reservation.spentUsd, assumedUsd: reservation.assumedUsd },
      tokens: total?.tokens ?? reservation.tokens,
      dearestUsd: roundUsd(dearestUsd * share),
      rates: total?.rates ?? {},
    };
  }

  /**
   * Adds what a session has spent since its total was last given. The total falls only by a `correction`: any other
   * fall means that the session has lost its record.
   */
  followSession(totalUsd: number, correction: Spend | null): Spend {
    const { interactive, tasks } = this.ledger;
    const countedUsd = interactive.spendUsd ?? totalUsd;
    const usd = roundUsd(Math.max(Math.min(0, correction?.usd ?? 0), totalUsd - countedUsd));
    const spend = { usd, assumedUsd: correction?.assumedUsd ?? 0 };
    interactive.spendUsd = roundUsd(countedUsd + usd);
    this.#spend(spend, tasks[0], 'agent');
    this.save();
    return spend;
  }

  /** Ends a reservation, and adds any of the charge that has not been counted as it came, in one write. */
  close(reservation: Reservation, charge: Charge): void {
    const { ledger } = this;
    const task = ledger.tasks[reservation.task];
    const rest = {
      usd: charge.alreadyCounted === true ? 0 : roundUsd(charge.costUsd - reservation.spentUsd),
      assumedUsd: charge.alreadyCounted === true ? 0 : roundUsd(charge.assumedUsd - reservation.assumedUsd),
    };
    this.#spend(rest, task, reservation.role);
    ledger.tokens = addTokens(ledger.tokens, charge.tokens);
    ledger.dearestUsd = Math.max(ledger.dearestUsd, charge.dearestUsd);
    ledger.rates = { ...ledger.rates, ...charge.rates };
    ledger.reservations = ledger.reservations.filter(({ id }) => id !== reservation.id);
    // A conversation that was killed before its first answer can be neither resumed nor begun again.
    if (task !== undefined && reservation.role === 'agent' && this.meterOf(reservation).answered)
      task.sessionId = reservation.sessionId;
    this.save();
    this.#running.delete(reservation.id);
    rmSync(join(this.#paths.reservations, reservation.id), { recursive: true, force: true });
    if (rest.usd !== 0) this.onSpend(rest);
  }

  #capOf(task: Task | undefined): number {
    return task?.budgetUsd ?? this.#guardrails.eachBudgetUsd ?? Infinity;
  }

  #heldUsd(reservations: Reservation[]): number {
    return sum(reservations.map((reservation) => this.budgetOf(reservation).heldUsd));
  }

  #partsOf(reservation: Reservation): { budget: Budget; meter: StreamCostMeter } {
    const known = this.#running.get(reservation.id);
    if (known !== undefined) return known;
    const { ledger } = this;
    const task = (): Task | undefined => ledger.tasks[reservation.task];
    const meter = new StreamCostMeter();
    const transcripts = new TranscriptAnswers(
      () => reservation.transcriptPath,
      () => ledger.rates,
    );
    const budget = new Budget((reservation.account ??= accountOfRelease(reservation)), {
      now: Date.now,
      sources: [
        (account) => transcripts.since(account),
        (account) => meter.answersSince(account, ledger.rates),
      ],
      spareHeadrooms: 0,
      headroomUsd: () => this.headroomOf(task()),
      caps: () =>
        this.capsOf(
          task(),
          ledger.reservations.filter((other) => other !== reservation),
        ),
      fleetPermit: () => this.fleetPermit(),
      changed: (_account, spend) => {
        if (spend !== null) this.#count(reservation, spend);
      },
      commit: () => this.#trySave(),
    });
    this.#running.set(reservation.id, { budget, meter });
    return { budget, meter };
  }

  #count(reservation: Reservation, { tokens, ...spend }: Spend & { tokens: Tokens }): void {
    reservation.spentUsd = roundUsd(reservation.spentUsd + spend.usd);
    reservation.assumedUsd = roundUsd(reservation.assumedUsd + spend.assumedUsd);
    reservation.tokens = addTokens(reservation.tokens, tokens);
    this.#spend(spend, this.ledger.tasks[reservation.task], reservation.role);
    // If the disk refuses, the request's reservation is still on it, and the next one is refused.
    this.#trySave();
    if (spend.usd !== 0 || spend.assumedUsd !== 0) this.onSpend(spend);
  }

  #trySave(): boolean {
    try {
      this.save();
      return true;
    } catch {
      return false;
    }
  }

  #spend({ usd, assumedUsd }: Spend, task: Task | undefined, role: Reservation['role']): void {
    const add = (total: number, more: number): number => Math.max(0, roundUsd(total + more));
    this.ledger.spendUsd = add(this.ledger.spendUsd, usd);
    this.ledger.assumedUsd = add(this.ledger.assumedUsd, assumedUsd);
    if (task === undefined) return;
    task.spendUsd = add(task.spendUsd, usd);
    task.assumedUsd = add(task.assumedUsd, assumedUsd);
    if (role === 'agent' && task.openIteration !== null)
      task.openIteration.spentUsd = add(task.openIteration.spentUsd, usd);
  }
}

/** The first release kept only a count of permits. Its stream has all but the last, which may still have been out. */
function accountOfRelease({ startedAtMs, permits }: Reservation): Account {
  const last = { agent: MAIN_AGENT, kind: 'own', state: 'possible', reservedAtMs: Number.MAX_SAFE_INTEGER };
  return accountSchema.parse({ sinceMs: startedAtMs, requests: permits > 0 ? [last] : [] });
}
