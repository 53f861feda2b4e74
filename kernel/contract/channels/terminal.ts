import * as z from 'zod';
import { command, loopName, streamId as id } from './channel.ts';

const INPUT_CHARS_MAX = 8 * 1024 * 1024;
const cells = z.int().min(1).max(2000);

export const terminalChannels = {
  /** One page at a time has a pane's terminal, since two would size it against each other. `take` takes it over. */
  'terminal.open': command(
    z.strictObject({ id, name: loopName, cols: cells, rows: cells, take: z.boolean().optional() }),
  ),
  'terminal.input': command(z.strictObject({ id, data: z.string().max(INPUT_CHARS_MAX) })),
  'terminal.resize': command(z.strictObject({ id, cols: cells, rows: cells })),
  /** Says that so many characters of output have been parsed. */
  'terminal.ack': command(z.strictObject({ id, chars: z.int().positive() })),
  'terminal.close': command(z.strictObject({ id })),
};

export interface TerminalEvents {
  'terminal.output': { id: number; data: string };
  /** `elsewhere` says that another page has the terminal. */
  'terminal.exit': { id: number; elsewhere: boolean };
  /** That page has let it go. */
  'terminal.free': { name: string };
}
