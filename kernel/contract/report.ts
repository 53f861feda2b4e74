// What `report --json` prints, and the Report page draws.
import type { DiffSize } from './changes.ts';
import type { Outcome } from './goal-events.ts';
import type { Question } from './question.ts';
import type { RequestSummary } from './requests.ts';
import type { LoopKind } from './status.ts';

/** Every moment of the period is exactly one of these. */
export const TIME_KINDS = ['working', 'idle', 'held', 'limited', 'down'] as const;
export type TimeKind = (typeof TIME_KINDS)[number];

export interface TimelineSpan {
  from: string;
  to: string;
  kind: TimeKind;
  reason: string | null;
  /** Whether the loop was down on purpose: not created yet, stopped by the user, or finished. */
  off: boolean;
}

export interface LostTime {
  kind: TimeKind;
  reason: string;
  /** The reason's text, from the last time that it applied. */
  text: string;
  ms: number;
}

export interface TypedEntry {
  at: string;
  /** What the wake was for, or `dialog` or `shell`. */
  source: string;
  text: string;
  fate: 'delivered' | 'withdrawn' | 'unconfirmed';
}

export interface RepositoryChanges extends DiffSize {
  commitCount: number;
  /** The newest commits, with the oldest of them first. */
  commits: (DiffSize & { id: string; subject: string })[];
  /** What the folder held beyond HEAD when it was last looked at. */
  uncommitted: DiffSize | null;
}

export interface UserNeed {
  loop: string;
  reason: string;
  text: string;
  since: string;
  /** A command that helps, where the text names none. */
  fix: string | null;
  /** Claude's own words, such as why it cannot go on. */
  quote?: string;
  /** The piece of work that it is about. */
  ref?: string;
}

export interface WorkToReview {
  loop: string;
  ref: string;
  title: string;
  /** Why its last landing was refused, if it was. */
  detail: string;
  flagged: boolean;
  /** These two are commands. */
  land: string;
  discard: string;
}

export interface DeflectedQuestion extends Question {
  at: string;
  /** Of the request under which it is kept, if it is. */
  requestId?: string;
  /** Whether it has been answered or dismissed since. */
  answered: boolean;
}

export interface DeniedRequest extends RequestSummary {
  at: string;
}

export interface ReportedVerdict {
  passed: boolean;
  summary: string;
  /** The end of what the verifier printed. */
  output: string;
  /** The few lines of it that say why it failed. */
  excerpt: string;
  iteration: number;
  item: string | null;
  at: string;
}

export interface Effort {
  turns: number;
  spendUsd: number;
  /** The part of the spend that stands in for requests whose cost was never reported. */
  assumedUsd: number;
  /** The part that a simulation or the mock backend has made up. */
  simulatedUsd: number;
}

export interface LoopReport extends Effort {
  name: string;
  kind: LoopKind;
  cwd: string;
  /** The worktree that Claude has made for itself and works in, if it has left `cwd`. */
  worksIn?: string;
  /** What it is doing at the end of the period. */
  now: { kind: TimeKind; reason: string | null; text: string; since: string };
  /** Null unless a goal has ended. */
  outcome: { outcome: Outcome; label: string; text: string; at: string } | null;
  /** How the runs of this name before the latest have ended, oldest first. The effort includes theirs. */
  earlierRuns?: { text: string; at: string }[];
  /** The last one. While any item has not passed, the last on such an item. */
  verdict: ReportedVerdict | null;
  lastMessage: { text: string; item: string | null; at: string } | null;
  questions: DeflectedQuestion[];
  /** What `on_prompt` has denied. */
  deniedRequests: DeniedRequest[];
  changes: RepositoryChanges;
  /** How many pieces of its latest run's work have landed. Absent when none has. */
  landed?: number;
  /** They add up to the period. */
  timesMs: Record<TimeKind, number>;
  /** The part of `down` that was on purpose. */
  offMs: number;
  timeline: TimelineSpan[];
  lostMs: number;
  /** The longest first. */
  lost: LostTime[];
  /** What was wrong at some time in the period, whether or not it still is. */
  problems: string[];
  /** Oldest first. `typedCount` is higher if some were left out. */
  typed: TypedEntry[];
  typedCount: number;
}

export interface Report extends Effort {
  version: 1;
  from: string;
  to: string;
  periodMs: number;
  /** Flags come first, and then blocked tasks. */
  needsYou: UserNeed[];
  /** All that waits now, however long ago it passed. */
  toReview: WorkToReview[];
  loops: LoopReport[];
  /** The loops that were stopped for the whole period. */
  dormant: string[];
  /** The hosts that gave no report, each with a line that says why. Absent when there is none. */
  leftOut?: { host: string; text: string }[];
}
