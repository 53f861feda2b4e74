// Every feature's handlers. Its channels are listed in kernel/contract/channels/all.ts.
import { desktopFeature } from './desktop.ts';
import type { Feature } from './feature.ts';
import { loopsFeature } from './loops.ts';
import { settingsFeature } from './settings.ts';
import { terminalFeature } from './terminal.ts';

// prettier-ignore
export const FEATURES: readonly Feature[] = [
  desktopFeature,
  loopsFeature,
  settingsFeature,
  terminalFeature,
];
