// The phrases of a report that the terminal, Markdown, the notification and the page share.
import type { DiffSize } from './changes.ts';
import { dollars } from './money.ts';
import type { Question } from './question.ts';
import {
  type Effort,
  type LoopReport,
  type Report,
  type RepositoryChanges,
  TIME_KINDS,
  type TypedEntry,
  type WorkToReview,
} from './report.ts';
import { plural } from './text.ts';

/** `45s`, `10m 5s`, `7h 30m` or `3d 4h`. */
export function spanWords(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return seconds === 0 && ms > 0 ? '<1s' : `${seconds}s`;
  const pair = (amount: number, per: number, big: string, small: string): string =>
    `${Math.floor(amount / per)}${big}${amount % per === 0 ? '' : ` ${amount % per}${small}`}`;
  if (seconds < 600) return pair(seconds, 60, 'm', 's');
  const minutes = Math.round(ms / 60_000);
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? pair(minutes, 60, 'h', 'm') : pair(Math.round(minutes / 60), 24, 'd', 'h');
}

/** In local time, with the day unless that is the day of `todayAt`. */
export function momentWords(at: string, todayAt: string): string {
  const date = new Date(at);
  const time = date.toTimeString().slice(0, 5);
  if (date.toDateString() === new Date(todayAt).toDateString()) return time;
  return `${date.toDateString().slice(0, 10).replace(' 0', ' ')} ${time}`;
}

export function sizeWords({ files, added, removed }: DiffSize): string {
  return `+${added} -${removed} in ${plural(files, 'file')}`;
}

/** Null when nothing was changed, or there is no repository. */
export function changeWords(changes: RepositoryChanges): string | null {
  const { commitCount, uncommitted } = changes;
  const parts = [
    ...(commitCount === 0 ? [] : [`${plural(commitCount, 'commit')}, ${sizeWords(changes)}`]),
    ...(uncommitted === null || uncommitted.files === 0 ? [] : [`uncommitted: ${sizeWords(uncommitted)}`]),
  ];
  return parts.length === 0 ? null : parts.join('; ');
}

export function landedWords(count: number): string {
  return `${plural(count, 'piece')} of work from its latest run`;
}

export function currentStateWords({ outcome, now }: LoopReport): string {
  return outcome === null ? now.text : `${outcome.label}: ${outcome.text}`;
}

/**
 * The times that are not zero. Time before a loop began, or while it was switched off, is listed apart from other down time.
 */
export function timeSums({ timesMs, offMs, timeline: [first] }: LoopReport): { label: string; ms: number }[] {
  const beforeMs =
    first?.reason === 'not-started' ? Math.min(offMs, Date.parse(first.to) - Date.parse(first.from)) : 0;
  return [
    ...TIME_KINDS.map((label) => ({ label, ms: timesMs[label] - (label === 'down' ? offMs : 0) })),
    { label: 'switched off', ms: offMs - beforeMs },
    { label: 'not started yet', ms: beforeMs },
  ].filter(({ ms }) => ms > 0);
}

export function effortWords({ turns, spendUsd, assumedUsd, simulatedUsd }: Effort): string {
  const parts = [
    ...(assumedUsd > 0 ? [`${dollars(assumedUsd)} assumed`] : []),
    ...(simulatedUsd > 0 ? [`${dollars(simulatedUsd)} simulated`] : []),
  ];
  return `${plural(turns, 'turn')}, ${dollars(spendUsd)}${parts.length === 0 ? '' : ` (${parts.join(', ')})`}`;
}

/** Where the figures of spend come from. */
export function spendSourceWords({ assumedUsd, simulatedUsd }: Effort): string {
  if (assumedUsd > 0)
    return "What is assumed stands in for requests that were cut short. Other real spend is Claude's own estimate.";
  return `${simulatedUsd > 0 ? 'Real spend' : 'Spend'} is Claude's own estimate.`;
}

/** The question, and then an option on each line. */
export function questionWords({ question, options }: Question): string {
  const lines = options.map(
    ({ label, description }) => `- ${label}${description === '' ? '' : `: ${description}`}`,
  );
  return [question, ...lines].join('\n');
}

export function summaryWords(report: Report): string {
  const { loops } = report;
  const commits = loops.reduce((sum, { changes }) => sum + changes.commitCount, 0);
  const done = loops.filter(({ outcome }) => outcome?.outcome === 'done');
  const flagged = done.filter(({ name }) =>
    report.needsYou.some(({ loop, reason }) => loop === name && reason === 'flagged'),
  );
  const doubts = flagged.length === 0 ? '' : ` (${flagged.length} flagged)`;
  const lostMs = loops.reduce((sum, loop) => sum + loop.lostMs, 0);
  return [
    plural(loops.length, 'loop'),
    ...(done.length === 0 ? [] : [`${plural(done.length, 'goal')} done${doubts}`]),
    ...(commits === 0 ? [] : [plural(commits, 'commit')]),
    effortWords(report),
    ...(lostMs < 60_000 ? [] : [`${spanWords(lostMs)} lost`]),
  ].join(', ');
}

export function reviewCountWords(count: number): string {
  return count === 1 ? '1 piece of work waits for review' : `${count} pieces of work wait for review`;
}

export function reviewTitleWords({ title, flagged, detail }: WorkToReview): string {
  return `${title}${flagged ? ' (flagged)' : ''}${detail === '' ? '' : `. ${detail}`}`;
}

/** Merges consecutive entries that have the same text, source and fate. */
export function withoutRepeats(typed: TypedEntry[]): (TypedEntry & { times: number })[] {
  const runs: (TypedEntry & { times: number })[] = [];
  for (const each of typed) {
    const last = runs.at(-1);
    if (last?.text === each.text && last.fate === each.fate && last.source === each.source) last.times++;
    else runs.push({ ...each, times: 1 });
  }
  return runs;
}

export function typedLabel({ source, fate, times }: TypedEntry & { times: number }): string {
  return [source, ...(times > 1 ? [`${times} times`] : []), ...(fate === 'delivered' ? [] : [fate])].join(
    ', ',
  );
}
