// The wake policy: from what is known about a loop, whether to type, and if not, why not.
import type { AfkMode, Hold, LoopState, PresenceWord } from '../contract/status.ts';
import { isoTime } from './clock.ts';
import type { ScreenReading } from './screen/classify.ts';
import { dialogTitle } from './screen/dialogs.ts';
import { oneLine } from './text.ts';

export type Activity = 'idle' | 'working' | 'background' | 'compacting' | 'blocked' | 'failed';

export interface Situation {
  boot: 'loading' | 'overdue' | 'sealed';
  activity: Activity;
  /** What Claude says that it is waiting for, in its session file or through OSC 7501. */
  waitingFor: string | null;
  failure: string | null;
  screen: ScreenReading | null;
  /** The screen has been unreadable for longer than a redraw takes. */
  unreadable: boolean;
  /** Our own text is on its way through the prompt, and is no human's draft. */
  delivering: boolean;
  undelivered: boolean;
  typing: boolean;
  afkMode: AfkMode;
  afkUntilMs: number | null;
  afkKey: string;
  workWaiting: boolean;
  /** The user asked for this wake. */
  forced: boolean;
  /** A hold from outside the pane, which `forced` does not lift. */
  outer: Hold | null;
  backoff: { untilMs: number; turns: number } | null;
}

export interface Verdict {
  state: LoopState;
  presence: PresenceWord;
  detail: string | null;
  held: Hold | null;
  /** Whether a wake may be typed now. */
  clear: boolean;
}

export function hold(reason: string, text: string, untilMs: number | null = null): Hold {
  return { reason, text, until: isoTime(untilMs) };
}

function dialogHold({ screen, waitingFor }: Situation): Hold | null {
  const kind = screen?.dialog ?? null;
  if (kind === null && waitingFor === null) return null;
  const about =
    waitingFor === null || kind === 'trust' || waitingFor === 'dialog open'
      ? ''
      : `: ${oneLine(waitingFor, 120)}`;
  return hold('dialog', `${dialogTitle(kind ?? 'other')} is waiting for you${about}`);
}

function busyDetail({ activity, screen }: Situation): string | null {
  if (activity === 'background') return 'Waiting on background work';
  if (activity === 'compacting') return 'Compacting the conversation';
  return activity === 'working' || screen?.screen === 'busy' ? 'Claude is working' : null;
}

function presenceHold({ typing, forced, afkMode, afkUntilMs, afkKey }: Situation): Hold | null {
  if (typing) return hold('typing', 'You are typing');
  if (forced || afkMode === 'away') return null;
  return afkMode === 'hold'
    ? hold('presence', 'You are at the keyboard', afkUntilMs)
    : hold('presence', `You are holding the loop until you press ${afkKey}`);
}

function presenceWord({ typing, boot, afkMode }: Situation): PresenceWord {
  if (typing) return 'stop';
  if (boot !== 'sealed') return 'boot';
  return afkMode === 'away' ? 'loop' : 'wait';
}

function stateAndHold(now: Situation, busy: string | null): [LoopState, Hold | null] {
  const dialog = dialogHold(now);
  if (dialog !== null) return ['needs-you', dialog];
  if (now.boot === 'overdue') return ['needs-you', hold('unknown-screen', 'Claude has not shown its prompt')];
  if (now.boot === 'loading') return ['boot', hold('boot', 'Claude is starting')];

  const presence = presenceHold(now);
  if (busy !== null) return ['busy', presence ?? now.outer ?? (now.workWaiting ? hold('busy', busy) : null)];

  // With a human at the keyboard, what is in the way is theirs and no cause for alarm.
  const stalled = now.workWaiting && now.afkMode === 'away' && !now.typing ? 'needs-you' : 'idle';
  if (now.unreadable)
    return [stalled, hold('unknown-screen', 'The screen is not one that claude-loop knows')];
  if (now.screen?.draft != null && !now.delivering)
    return [stalled, hold('draft', 'A draft is in the prompt')];
  if (now.undelivered)
    return ['needs-you', hold('undelivered', 'Three wakes were typed and none arrived; wake tries again')];
  if (now.failure !== null && !now.forced) return ['needs-you', hold('error', oneLine(now.failure))];
  if (presence !== null || now.outer !== null) return ['idle', now.outer ?? presence];
  if (now.backoff === null || now.forced) return ['idle', null];
  const { turns, untilMs } = now.backoff;
  return [
    'idle',
    hold('backoff', `Backing off: there is still work, but ${turns} turns in a row did nothing`, untilMs),
  ];
}

export function judge(now: Situation): Verdict {
  const busy = busyDetail(now);
  const [state, held] = stateAndHold(now, busy);
  const emptyPrompt = now.screen !== null && now.screen.screen !== 'unknown' && now.screen.draft === null;
  return {
    state,
    presence: presenceWord(now),
    detail: state === 'busy' ? busy : null,
    held,
    clear: held === null && busy === null && emptyPrompt,
  };
}
