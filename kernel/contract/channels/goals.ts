import * as z from 'zod';
import type { RunRecord, Trace } from '../trace.ts';
import { command, loopName, nothing, oneLoop, question } from './channel.ts';

export interface Changes {
  item: string | null;
  patch: string;
  clipped: boolean;
}

/** The fingerprint is that of the call which the user saw. */
const gatedCall = z.strictObject({ name: loopName, fingerprint: z.string().max(200) });

export const goalChannels = {
  /** Every run of every goal, newest first. */
  'goal.runs': question<(RunRecord & { name: string })[]>()(nothing),
  'goal.trace': question<Omit<Trace, 'events'>>()(
    z.strictObject({ name: loopName, run: z.string().max(100) }),
  ),
  /** Null where the goal has no git repository. */
  'goal.diff': question<Changes[] | null>()(oneLoop),
  'goal.approve': command(gatedCall),
  'goal.reject': command(gatedCall),
};
