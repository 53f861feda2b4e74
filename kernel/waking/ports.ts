import type { SessionState } from '../claude/activity.ts';
import type { ScreenReading } from '../claude/screen/classify.ts';
import type { Leaving } from '../contract/context.ts';
import type { LoopEvent, TurnOutcome } from '../contract/events.ts';
import type { Counters, Keystrokes } from '../contract/messages.ts';
import type { Hold } from '../contract/status.ts';
import type { Clock } from '../platform/clock.ts';
import type { Source, Work } from '../sources/rules/source.ts';
import type { SlotDemand } from '../spending/rules/fleet-limits.ts';

export interface ScreenSample {
  screen: ScreenReading;
  session: SessionState | null;
}

/**
 * Everything that the wake controller uses from outside. A kernel gives it a real pane, and a test can give it a
 * model.
 */
export interface WakePorts {
  clock: Clock;
  nonce(): string;
  /** Null when the pane cannot be read. */
  look(): Promise<ScreenSample | null>;
  /** Gives the proxy's reason for refusing, or null when the keys were, or may have been, typed. */
  type(keystrokes: Keystrokes, counters: Counters): Promise<string | null>;
  transcriptHas(nonce: string): Promise<boolean>;
  /** The wake of the unfinished turn, if a crash has kept it out of the conversation. */
  lostWake?(): Work | null;
  /** Throws when the event could not be stored. */
  record(event: LoopEvent): void;
  changed(): void;
  /** In order of precedence. */
  sources: readonly Source[];
  /** What to say when the user asks for a wake and no source has work. */
  phrase(): string;
  /** Completes the wording of work that is about to be typed. */
  finishWording(work: Work): Promise<Work>;
  /** The continue for a conversation that knows nothing of the work. */
  handOver(why: Leaving): string | Promise<string>;
  outerHold(): Hold | null;
  limitHold(): Hold | null;
  demand(demand: SlotDemand): void;
  turnEnded(outcome: TurnOutcome, said: string): void;
}
