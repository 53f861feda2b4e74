import type { JournalLine } from '../../contract/events.ts';
import { dollars, roundUsd } from '../../contract/money.ts';
import type { LoopReport, TypedEntry } from '../../contract/report.ts';
import { outcomeLabel } from '../../contract/status-words.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { clip, oneLine, visibleText } from '../../contract/text.ts';
import { ChangeTotals } from './change-totals.ts';
import { DeniedRequests } from './denied-requests.ts';
import { outputExcerpt } from './output-excerpt.ts';
import { DeflectedQuestions } from './questions.ts';

const TYPED_LISTED = 1000;
const TEXT_CHARS_MAX = 4000;
const NOTES_MAX = 10;
const EARLIER_RUNS_MAX = 30;
/**
 * A wake's fate is recorded before the next wake is typed, so few fates are ever waiting for their wake to be
 * read.
 */
const FATES_MAX = 100;
/** A bound on the sets that only tell whether something was seen before. */
const REMEMBERED = 1000;

function plain(text: string): string {
  return visibleText(text.slice(0, 2 * TEXT_CHARS_MAX).replace(/\p{Cc}\[[\d;]*m/gu, '')).trim();
}

const bounded = (text: string): string => clip(plain(text), TEXT_CHARS_MAX);
const itemName = (item: string | null): string | null => (item === null ? null : oneLine(item, 80));

type Tallied = Omit<
  LoopReport,
  'name' | 'kind' | 'cwd' | 'now' | 'timesMs' | 'offMs' | 'timeline' | 'lostMs' | 'lost'
>;

/** What a loop did in the period, from its events, newest first. Every list in it has a limit. */
export class ActivityTotals {
  /** The last call of each task that lacked each tool rule, newest first. */
  readonly denials: { rule: string; item: string | null; summary: string; at: string }[] = [];
  readonly questions = new DeflectedQuestions();
  /** A stuck signal after which no turn has ended. */
  stuck: { text: string; at: string } | null = null;
  readonly #status: LoopStatus;
  /** The items that have not passed. What is said of them matters more than what was said last. */
  readonly #unmet: Set<string | null>;
  readonly #deniedRequests = new DeniedRequests();
  readonly #changes = new ChangeTotals();
  readonly #fates = new Map<string, TypedEntry['fate']>();
  readonly #problems = new Set<string>();
  readonly #stuckTexts = new Set<string>();
  readonly #typed: TypedEntry[] = [];
  /** The iterations of the run that is being read. One that was cut short begins again under its number. */
  readonly #iterations = new Set<number>();
  readonly #counts = { turns: 0, iterations: 0 };
  /** `sinceRunUsd` is the spend whose `run.began`, which names the backend, has not been read yet. */
  readonly #spend = { usd: 0, assumedUsd: 0, simulatedUsd: 0, sinceRunUsd: 0 };
  readonly #settled = { verdict: false, lastMessage: false };
  #typedCount = 0;
  #outcome: LoopReport['outcome'] = null;
  #verdict: LoopReport['verdict'] = null;
  #lastMessage: LoopReport['lastMessage'] = null;
  /** Release 0.1.0 said what was assumed only in the `iteration.ended` that follows a `spend`. */
  #lastAssumedUsd = 0;
  readonly #earlierRuns: NonNullable<LoopReport['earlierRuns']> = [];
  /** A new run's beginning has been read, and not yet the end of the run before it. */
  #betweenRuns = false;
  #laterRun = false;
  #laterTurn = false;

  constructor(status: LoopStatus) {
    const items = status.goal?.items ?? [];
    this.#status = status;
    this.#unmet = new Set(
      items.filter(({ state }) => !['done', 'dropped'].includes(state)).map(({ item }) => item),
    );
  }

  see(event: JournalLine, at: string): void {
    this.#seeWords(event, at);
    this.#seeEffort(event);
    this.#seeTyping(event, at);
    this.#seeTrouble(event, at);
    this.#changes.see(event);
    this.questions.see(event, at);
    this.#deniedRequests.see(event, at);
  }

  result(settled: ReadonlySet<string | null>): Tallied {
    const { goal } = this.#status;
    const { usd, assumedUsd, simulatedUsd, sinceRunUsd } = this.#spend;
    // A correction may be for spend from before the period.
    const amount = (sumUsd: number): number => Math.max(0, roundUsd(sumUsd));
    const done = this.#outcome?.outcome === 'done';
    return {
      outcome: this.#outcome,
      ...(this.#earlierRuns.length > 0 && { earlierRuns: this.#earlierRuns.toReversed() }),
      verdict: this.#verdict,
      lastMessage: this.#lastMessage,
      questions: this.questions.result(),
      deniedRequests: this.#deniedRequests.result(),
      changes: this.#changes.result(settled),
      // An iteration in a pane is made of turns, so it does not count as one more.
      turns: Math.max(this.#counts.turns, this.#counts.iterations),
      spendUsd: amount(usd),
      assumedUsd: amount(assumedUsd),
      simulatedUsd: amount(simulatedUsd + (goal?.backend === 'mock' ? sinceRunUsd : 0)),
      problems: [...this.#problems].filter((text) => !done || !this.#stuckTexts.has(text)).reverse(),
      typed: this.#typed.toReversed(),
      typedCount: this.#typedCount,
    };
  }

  /** Whether an event about this item replaces the newer one that is kept. */
  #prefers(kept: 'verdict' | 'lastMessage', isFirst: boolean, item: string | null): boolean {
    if (this.#settled[kept]) return false;
    this.#settled[kept] = this.#unmet.size === 0 || this.#unmet.has(item);
    return isFirst || this.#settled[kept];
  }

  #seeWords(event: JournalLine, at: string): void {
    const item = ('item' in event ? event.item : null) ?? null;
    if ('said' in event && event.said !== null && event.said.trim() !== '') {
      if (this.#prefers('lastMessage', this.#lastMessage === null, item))
        this.#lastMessage = { text: bounded(event.said), item: itemName(item), at };
    } else if (event.type === 'verdict' && this.#prefers('verdict', this.#verdict === null, item)) {
      const { passed, summary, iteration } = event;
      const output = plain(event.output);
      this.#verdict = {
        ...{ passed, summary: oneLine(summary, 600), iteration, item: itemName(item), at },
        ...{
          output: output.slice(-TEXT_CHARS_MAX).toWellFormed(),
          excerpt: passed ? '' : outputExcerpt(output),
        },
      };
    } else if (event.type === 'run.began' || event.type === 'run.ended') {
      if (event.type === 'run.ended' && !this.#laterRun) {
        const label = outcomeLabel(event.outcome, this.#status.goal?.items);
        const doubt = event.outcome === 'done' && event.flags.length > 0 ? ', flagged' : '';
        this.#outcome = {
          outcome: event.outcome,
          label: `${label}${doubt}`,
          text: oneLine(event.text, 600),
          at,
        };
      }
      if (event.type === 'run.ended' && this.#betweenRuns && this.#earlierRuns.length < EARLIER_RUNS_MAX)
        this.#earlierRuns.push({
          text: `${oneLine(event.text, 600).replace(/\.$/, '')}, for ${dollars(event.spendUsd)}`,
          at,
        });
      this.#betweenRuns = event.type === 'run.began' && !event.resumed;
      this.#laterRun = true;
    }
  }

  #seeEffort(event: JournalLine): void {
    const spend = this.#spend;
    if (event.type === 'spend') {
      spend.usd += event.usd;
      spend.sinceRunUsd += event.usd;
      spend.assumedUsd += event.assumedUsd ?? this.#lastAssumedUsd;
      this.#lastAssumedUsd = 0;
    } else if (event.type === 'turn.began' || event.type === 'turn.ended') {
      // The last one counts though it has not ended.
      if (event.type === 'turn.ended' || !this.#laterTurn) this.#counts.turns++;
      this.#laterTurn = true;
    } else if (event.type === 'iteration.began' || event.type === 'iteration.ended') {
      if (!this.#iterations.has(event.iteration)) this.#counts.iterations++;
      this.#iterations.add(event.iteration);
      this.#lastAssumedUsd = event.type === 'iteration.ended' ? event.assumedUsd : 0;
      this.#laterTurn = true;
    } else if (event.type === 'run.began') {
      if (event.backend === 'mock') spend.simulatedUsd += spend.sinceRunUsd;
      spend.sinceRunUsd = 0;
      if (!event.resumed) this.#iterations.clear();
    }
  }

  #seeTyping(event: JournalLine, at: string): void {
    const add = (source: string, text: string, fate: TypedEntry['fate']): void => {
      if (++this.#typedCount <= TYPED_LISTED)
        this.#typed.push({ at, source: oneLine(source, 40), text: bounded(text), fate });
    };
    if (event.type === 'wake.delivered' || event.type === 'wake.withdrawn') {
      if (this.#fates.size < FATES_MAX && !this.#fates.has(event.nonce))
        this.#fates.set(event.nonce, event.type === 'wake.delivered' ? 'delivered' : 'withdrawn');
    } else if (event.type === 'wake.typed') {
      add(event.source, event.text, this.#fates.get(event.nonce) ?? 'unconfirmed');
      this.#fates.delete(event.nonce);
    } else if (event.type === 'dialog.dismissed')
      add('dialog', `A key, to dismiss the ${event.dialog} dialog`, 'delivered');
    else if (event.type === 'shell.typed') add('shell', event.summary, 'delivered');
  }

  #seeTrouble(event: JournalLine, at: string): void {
    if (event.type === 'stuck' && !this.#laterTurn) this.stuck ??= { text: oneLine(event.text, 600), at };
    if (event.type === 'problem' && this.#problems.size < NOTES_MAX)
      this.#problems.add(oneLine(event.text, 600));
    else if (event.type === 'stuck' && this.#stuckTexts.size < REMEMBERED)
      this.#stuckTexts.add(oneLine(event.text, 600));
    else if (
      event.type === 'tool.denied' &&
      this.denials.length < REMEMBERED &&
      !this.denials.some(({ rule, item }) => rule === event.rule && item === event.item)
    )
      this.denials.push({ rule: event.rule, item: event.item, summary: event.summary, at });
  }
}
