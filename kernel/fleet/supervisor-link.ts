// Talking to whoever supervises a state root.
import * as z from 'zod';
import { exchange } from '../loop/socket-client.ts';
import { supervisorPaths } from '../store/supervisor-files.ts';

/** `yield` asks a daemon to exit, and `stay` to keep running even with no loops. The app ignores both. */
export const supervisorRequestSchema = z.object({ verb: z.enum(['status', 'yield', 'stay']) });
export type SupervisorRequest = z.infer<typeof supervisorRequestSchema>;

const supervisorInfoSchema = z.object({ host: z.enum(['app', 'daemon']), pid: z.int() });
export type SupervisorInfo = z.infer<typeof supervisorInfoSchema>;

/** Null when there is no supervisor. */
export function askSupervisor(root: string, verb: SupervisorRequest['verb']): Promise<SupervisorInfo | null> {
  return exchange(supervisorPaths(root).socket, { verb }, supervisorInfoSchema);
}
