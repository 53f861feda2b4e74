import * as z from 'zod';
import type { Awake } from '../awake.ts';
import type { Stall } from '../leaving.ts';
import type { Report } from '../report.ts';
import { command, nothing, question } from './channel.ts';

export const reportChannels = {
  /** `since` is what `report --since` takes. */
  'report.read': question<{ report: Report; markdown: string }>()(
    z.strictObject({ since: z.string().max(100) }),
  ),
  /** When the user left, if they have come back from a long absence in the last hours. */
  'report.leftAt': question<string | null>()(nothing),
  'leaving.leave': command(nothing),
  'leaving.stalls': question<Stall[]>()(nothing),
  'awake.state': question<Awake>()(nothing),
};
