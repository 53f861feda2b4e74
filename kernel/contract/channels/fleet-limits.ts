import type { LimitsView } from '../limits.ts';
import { command, nothing, oneLoop, question } from './channel.ts';

export const limitChannels = {
  'limits.view': question<LimitsView>()(nothing),
  'loop.override': command(oneLoop),
};
