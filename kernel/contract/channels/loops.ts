import * as z from 'zod';
import type { Reveal } from '../route.ts';
import type { LoopStatus } from '../status.ts';
import { command, loopName, nothing, oneLoop, question } from './channel.ts';

/** What a page needs to know of its host. */
export interface HostInfo {
  home: string;
  /** False in a browser, where the `desktop.*` requests are refused. */
  desktop: boolean;
}

export const loopChannels = {
  /** Asks for `loops` now and at every change. A page sends it once it is listening. */
  subscribe: question<HostInfo>()(nothing),
  'loop.wake': command(oneLoop),
  'loop.afk': command(z.strictObject({ name: loopName, mode: z.enum(['away', 'hold', 'forever', 'cycle']) })),
  'loop.stop': command(oneLoop),
  'loop.kill': command(oneLoop),
  'loop.reload': command(oneLoop),
  'loop.restart': command(oneLoop),
  'loop.zen': command(z.strictObject({ name: loopName, on: z.boolean() })),
  'loop.resume': command(oneLoop),
  'loop.remove': command(z.strictObject({ name: loopName, force: z.boolean() })),
  /** Gives the demo loop's name. */
  'demo.start': question<string>()(nothing),
};

export interface LoopEvents {
  loops: { loops: LoopStatus[] };
  reveal: Reveal;
}
