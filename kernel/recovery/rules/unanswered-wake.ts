import { isCommandSource } from '../../contract/context.ts';
import type { JournalLine, TypedWake } from '../../contract/events.ts';

/** The wake that began the open turn, if Claude has shown nothing since. The events are given newest first. */
export function unansweredWake(events: Iterable<JournalLine>): TypedWake | null {
  let delivered: string | null = null;
  for (const event of events) {
    if (event.type === 'turn.ended' || event.type === 'tool.call') return null;
    if (event.type === 'wake.delivered') delivered ??= event.nonce;
    if (event.type === 'wake.typed' && event.nonce === delivered)
      return isCommandSource(event.source) ? null : event;
  }
  return null;
}
