// Sends requests to the app or the daemon that supervises a state root.
import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import { awaitExit, isAlive } from '../processes/processes.ts';
import { exchange } from '../sockets/client.ts';
import { otherHolder, supervisorPaths } from './supervisor-files.ts';

/** Silence is counted in requests and not in time, so that a machine waking from sleep raises no alarm. */
const UNANSWERED_MAX = 6;
const ASKING_GAP_MS = 5000;

/**
 * `yield` asks a daemon to exit, and `stay` to keep running even with no loops. The app ignores both.
 * `quit` asks the app to quit, and a daemon ignores it.
 * `test-notice` and `remote` first read the settings again, and add their result to the answer.
 * `remember` is answered once the supervisor has copied the environment of the loop with that name.
 * `follow` is answered with this machine's loops, now and at every change.
 */
export const supervisorRequestSchema = z.object({
  verb: z.enum(['status', 'yield', 'stay', 'quit', 'remember', 'test-notice', 'remote', 'follow']),
  name: z.string().optional(),
});
export type SupervisorRequest = z.infer<typeof supervisorRequestSchema>;

const supervisorInfoSchema = z.object({ host: z.enum(['app', 'daemon']), pid: z.int() });
export type SupervisorInfo = z.infer<typeof supervisorInfoSchema>;

/** Null when there is no supervisor. */
export function askSupervisor(
  root: string,
  verb: SupervisorRequest['verb'],
  name?: string,
): Promise<SupervisorInfo | null> {
  return exchange(supervisorPaths(root).socket, { verb, name }, supervisorInfoSchema);
}

/** A hung supervisor keeps its lock, so none could replace it. Gives true if it has killed one. */
export async function killHungSupervisor(root: string): Promise<boolean> {
  const holder = otherHolder(supervisorPaths(root));
  for (let unanswered = 0; unanswered < UNANSWERED_MAX; unanswered++) {
    const askedAtMs = performance.now();
    if (!isAlive(holder) || (await askSupervisor(root, 'status')) !== null) return false;
    // One that is starting or ending refuses at once.
    await delay(Math.max(0, askedAtMs + ASKING_GAP_MS - performance.now()));
  }
  await awaitExit([holder], 0);
  return true;
}
