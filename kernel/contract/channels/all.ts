// Every feature's channels. Its handlers are listed in kernel/fleet/host/features.ts.
import type { desktopChannels } from './desktop.ts';
import type { loopChannels, LoopEvents } from './loops.ts';
import type { settingsChannels } from './settings.ts';
import type { terminalChannels, TerminalEvents } from './terminal.ts';

// prettier-ignore
export type Channels =
  & typeof desktopChannels
  & typeof loopChannels
  & typeof settingsChannels
  & typeof terminalChannels;

// prettier-ignore
export type HostEvents =
  & LoopEvents
  & TerminalEvents;
