import * as z from 'zod';
import type { BugRecord, Diagnosis, HealthRecord, HealthReport } from '../health.ts';
import { command, filePath, loopName, nothing, oneLoop, question } from './channel.ts';

/** Only an archive that `bug.list` names. */
const archive = z.strictObject({ path: filePath });

export const diagnosisChannels = {
  'health.check': question<{ now: HealthReport; history: HealthRecord[] }>()(oneLoop),
  'machine.examine': question<Diagnosis>()(nothing),
  'bug.export': question<{ path: string; manifest: string; unrecorded: string | null }>()(
    z.strictObject({ name: loopName, note: z.string().max(100_000), withPaneCaptures: z.boolean() }),
  ),
  /** Newest first. */
  'bug.list': question<(BugRecord & { exists: boolean })[]>()(nothing),
  'bug.manifest': question<string>()(archive),
  'bug.reveal': command(archive),
};
