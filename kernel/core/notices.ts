import type { Notice } from '../contract/fleet-api.ts';
import type { Snapshot } from '../contract/snapshot.ts';
import type { LoopStatus } from '../contract/status.ts';

/** A notice, with a key that stays the same for as long as its cause does. */
export interface KeyedNotice extends Notice {
  key: string;
  /** The cause is the account's or the service's: one notice serves every loop that has it, until none does. */
  shared: boolean;
  /** Someone is typing in the loop, and can see for themselves. */
  muted: boolean;
}

/** How a session's stuck signal begins, among its problems. */
export const STUCK = 'Looks stuck';

const SHARED_TITLES: Record<string, string> = {
  transient: 'cannot reach the API',
  auth: 'needs you to log in',
  billing: 'needs credit',
  limit: 'has reached a usage limit',
};

/** The hold reasons that a shared notice speaks for. */
const SHARED_REASONS = ['outage', 'auth', 'billing'];

/** What the user should be told about a loop as it is now. */
export function noticesFor(
  status: LoopStatus,
  { runId, ending, history }: Pick<Snapshot, 'runId' | 'ending' | 'history'>,
): KeyedNotice[] {
  const { name: loop, state, held, since, problems } = status;
  const notices: KeyedNotice[] = [];
  const add = (key: string, title: string, body: string, shared = false): void => {
    notices.push({
      key: shared ? key : `${runId} ${key}`,
      loop,
      title: `${loop} ${title}`,
      body,
      shared,
      muted: status.presence === 'stop',
    });
  };
  const { trouble, escalated } = history.recovery;
  const cause = trouble?.cause === 'limit' ? 'limit' : (escalated ?? '');
  const title = SHARED_TITLES[cause];
  if (ending === null && trouble !== null && title !== undefined) add(cause, title, trouble.message, true);
  if (state === 'needs-you' && !SHARED_REASONS.includes(held?.reason ?? ''))
    add(since, 'needs you', held?.text ?? 'It cannot go on by itself');
  else if (ending?.cause === 'crashed') add('crashed', 'has stopped', ending.text);
  for (const problem of problems)
    add(problem, problem.startsWith(STUCK) ? 'looks stuck' : 'has a problem', problem);
  return notices;
}
