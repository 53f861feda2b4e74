// What a loop's pieces of work need from the user: a doubt about a pass, an answer, another try, or a review.
import type { UserNeed, WorkToReview } from '../../contract/report.ts';
import type { ReviewRow } from '../../contract/review.ts';
import { OUTCOME_LABELS } from '../../contract/status-words.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { clip, oneLine, plural, visibleText } from '../../contract/text.ts';
import { retryCommandOf } from '../../contract/next-command.ts';

export interface WorkRow extends ReviewRow {
  /** The cap that it would need for another try, when it has used up one of its own. */
  neededCapUsd: number | null;
  /** When it failed to land, which may be long after its loop has ended. */
  conflictAt?: string | undefined;
}

type Entry = Pick<UserNeed, 'text' | 'fix' | 'quote' | 'ref'> & Partial<Pick<UserNeed, 'since'>>;

/** Of each kind, for one loop. */
const LISTED_MAX = 20;
const QUOTE_CHARS_MAX = 1000;

/** These come before all other needs, in this order. */
export const LEADING_REASONS = ['flagged', 'blocked'];

const quoted = (said: string): Pick<UserNeed, 'quote'> =>
  said.trim() === '' ? {} : { quote: clip(visibleText(said).trim(), QUOTE_CHARS_MAX) };
const subjectOf = ({ ref, loop, title }: WorkRow): string =>
  ref === loop ? 'It' : `"${oneLine(title, 80)}"`;
const because = ({ detail }: WorkRow): string => (detail === '' ? '' : `: ${oneLine(detail, 400)}`);

function flagEntries({ goal }: LoopStatus, rows: WorkRow[]): Entry[] {
  // A goal outside git has no rows.
  if (rows.length === 0)
    return (goal?.flags ?? []).map(({ text }) => ({ text: `Flagged: ${oneLine(text, 600)}`, fix: null }));
  return rows
    .filter(({ state }) => state === 'passed' || state === 'conflict')
    .flatMap((row) =>
      row.flags.map(({ text }) => ({
        text: `${subjectOf(row)} passed, but is flagged: ${oneLine(text, 600)}`,
        fix: `claude-loop diff ${row.ref}`,
        ref: row.ref,
      })),
    );
}

/** Of a `dormant` loop, only what still waits in a worktree is listed. */
export function workNeeds(status: LoopStatus, allRows: WorkRow[], dormant: boolean): UserNeed[] {
  const { name: loop, since } = status;
  const rows = dormant ? allRows.filter(({ canLand, state }) => canLand && state !== 'failed') : allRows;
  if (dormant && rows.length === 0) return [];
  const retry = ({ ref, neededCapUsd }: WorkRow, answer = ''): Pick<Entry, 'fix' | 'ref'> => ({
    fix: retryCommandOf(status, `${ref}${answer}`, neededCapUsd),
    ref,
  });
  const inState = (wanted: ReviewRow['state']): WorkRow[] => rows.filter(({ state }) => state === wanted);
  const entries: Record<string, Entry[]> = {
    flagged: flagEntries(status, rows),
    blocked: inState('blocked').map((row) => ({
      ...{ text: `${subjectOf(row)} is blocked`, ...quoted(row.detail) },
      ...retry(row, ' "your answer"'),
    })),
    conflict: inState('conflict').map((row) => ({
      text: `${subjectOf(row)} could not land${because(row)}`,
      since: row.conflictAt ?? since,
      ...retry(row),
    })),
    'task-failed': inState('failed').map((row) => ({
      ...{ text: `${subjectOf(row)} did not pass${because(row)}`, ...quoted(row.lastSaid) },
      ...retry(row),
    })),
  };
  return Object.entries(entries).flatMap(([reason, found]) => {
    const rest = found.length - LISTED_MAX;
    const more = { text: `And ${plural(rest, 'other')} like these`, fix: `claude-loop review ${loop}` };
    const listed = [...found.slice(0, LISTED_MAX), ...(rest > 0 ? [more] : [])];
    return listed.map((entry) => ({ loop, reason, since, ...entry }));
  });
}

/** Whether a need of the whole loop is left out, as its work has been dealt with or has needs of its own. */
export function isSuperseded(reason: string, rows: WorkRow[]): boolean {
  if (rows.length === 0 || !(reason === 'denied' || Object.hasOwn(OUTCOME_LABELS, reason))) return false;
  if (rows.every(({ state }) => state === 'landed' || state === 'discarded')) return true;
  const explained = rows.some(({ state }) => ['blocked', 'failed', 'conflict'].includes(state));
  return reason === 'no-progress' && (explained || rows.every(({ state }) => state !== 'queued'));
}

/** Work that has passed in a worktree, and has been neither landed, discarded nor sent as a pull request. */
export function workToReview(rows: WorkRow[]): WorkToReview[] {
  return rows
    .filter(({ state, canLand, pullRequest }) => state === 'passed' && canLand && pullRequest === null)
    .map(({ loop, ref, title, flags, detail }) => ({
      ...{ loop, ref, title: oneLine(title), detail: oneLine(detail, 400), flagged: flags.length > 0 },
      ...{ land: `claude-loop land ${ref}`, discard: `claude-loop discard ${ref}` },
    }));
}
