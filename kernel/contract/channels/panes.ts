import * as z from 'zod';
import { command, loopName, oneLoop, question } from './channel.ts';

/** Enough to answer one of Claude's dialogs from a phone. */
const paneKeySchema = z.enum(['Up', 'Down', 'Enter', 'Escape']);
export type PaneKey = z.infer<typeof paneKeySchema>;

/** Reading a pane with no tmux client, which is neither presence nor a change of its size. */
export const paneChannels = {
  /** Asks for `pane.screen` of these loops, and no longer of any other. */
  'pane.watch': command(z.strictObject({ names: z.array(loopName).max(500) })),
  /** The scrollback and the screen; for a stopped loop, its last words. */
  'pane.history': question<string>()(oneLoop),
  /** With `seen`, Enter is pressed only if the pane still shows that. */
  'pane.press': command(
    z.strictObject({ name: loopName, key: paneKeySchema, seen: z.string().max(1_000_000).optional() }),
  ),
};

export interface PaneEvents {
  /** It has no escapes but those for colours and weights. */
  'pane.screen': { name: string; screen: string };
}
