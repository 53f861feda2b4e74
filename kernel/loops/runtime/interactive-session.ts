// The interfaces between a goal and the interactive session that it runs in, so that neither imports the other.
import type { HookDecision } from '../../claude/hooks/decisions.ts';
import type { HookEvent } from '../../claude/hooks/events.ts';
import type { Spend } from '../../contract/account.ts';
import type { Hold } from '../../contract/status.ts';
import type { Recovery } from '../../recovery/rules/recovery.ts';
import type { FleetLimiter } from '../../spending/fleet-limiter.ts';
import type { Cap } from '../../spending/rules/budget.ts';

/** What a goal asks of the session that it runs in. */
export interface GoalRules {
  caps(): Cap[];
  /** Why no autonomous request may go out, apart from the caps. */
  hold(): Hold | null;
  /** The least that is kept free for one request. */
  readonly floorUsd: number;
  /** Hears every hook. For an autonomous tool call, it may give the decision. */
  hooked(hook: HookEvent, autonomous: boolean): HookDecision | null;
  /** An autonomous request is about to go out. */
  permitted(): Promise<void>;
  spent(spend: Spend): void;
}

export interface InteractiveTurn {
  /** Whether it began with the prompt that was asked. Otherwise that prompt has been taken back. */
  asked: boolean;
  finished: boolean;
  /** The hold that ended it between two requests. */
  cut: Hold | null;
  said: string;
}

export interface InteractiveSession {
  readonly recovery: Recovery;
  readonly limiter: FleetLimiter;
  /** Whether Claude is at work in a turn that no human began. */
  readonly unattended: boolean;
  /**
   * Null unless Claude is known to be idle. It changes with every turn, so an equal value means that no turn came
   * between.
   */
  readonly restMark: number | null;
  readonly dearestUsd: number;
  /** Whether an `ask` is waiting. */
  readonly asking: boolean;
  /** The prompt on offer. It is null once Claude has taken it. */
  readonly prompt: string | null;
  take(rules: GoalRules): void;
  /** Offers a prompt, and settles when any turn has ended and been paid for: at once, if one has since the last call. */
  ask(prompt: string, signal: AbortSignal, fresh: boolean): Promise<InteractiveTurn>;
  /** The prompt on offer is out of date: `ask` takes it back, unless it is typed first. */
  retract(): void;
  /** Something that the rules depend on has changed. */
  changed(): void;
}
