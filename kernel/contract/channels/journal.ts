import * as z from 'zod';
import type { JournalLine } from '../events.ts';
import { command, loopName, oneLoop, question } from './channel.ts';
import { EVENTS_PAGE_MAX } from './limits.ts';

const MESSAGE_CHARS_MAX = 1024 * 1024;

const eventFilterSchema = z.enum(['all', 'activity', 'tools', 'verdicts', 'milestones']);
export type EventFilter = z.infer<typeof eventFilterSchema>;

export interface EventRow {
  /** Its place among the events that pass the filter, from 0. */
  index: number;
  event: JournalLine;
  words: string;
}

export interface EventPage {
  total: number;
  rows: EventRow[];
}

export interface QueuedItem {
  id: string;
  queuedAt: string;
  /** Its start, if it is long. */
  text: string;
}

export const journalChannels = {
  /** Asks for `journal.grew` of this loop and no other. Null asks for none. */
  'journal.follow': command(z.strictObject({ name: loopName.nullable() })),
  /** A null offset gives the newest. A null run is the whole journal. */
  'journal.page': question<EventPage>()(
    z.strictObject({
      name: loopName,
      run: z.string().max(100).nullable(),
      filter: eventFilterSchema,
      offset: z.int().nonnegative().nullable(),
      limit: z.int().min(0).max(EVENTS_PAGE_MAX),
    }),
  ),
  /** The items that are next. */
  'queue.list': question<QueuedItem[]>()(oneLoop),
  'queue.add': command(z.strictObject({ name: loopName, text: z.string().max(MESSAGE_CHARS_MAX) })),
  'queue.drop': command(z.strictObject({ name: loopName, id: z.string().max(100) })),
};

export interface JournalEvents {
  'journal.grew': { name: string };
}
