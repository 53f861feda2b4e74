import type { ComponentType } from 'react';
import type { PageName } from '../../kernel/contract/route.ts';
import { Welcome } from '../components/welcome.tsx';
import type { IconName } from '../ui/icon.tsx';
import { SettingsPage } from './settings/settings-page.tsx';

export interface PageEntry {
  page: PageName;
  title: string;
  icon: IconName;
  /** Where the sidebar lists it: above the loops, or below them. */
  place: 'top' | 'bottom';
  /** Wrapped in `Page`, from ui/page.tsx. */
  View: ComponentType;
}

/** In the sidebar's order. */
// prettier-ignore
export const PAGE_ENTRIES: readonly PageEntry[] = [
  { page: 'overview', title: 'Overview', icon: 'overview', place: 'top', View: Welcome },
  { page: 'settings', title: 'Settings', icon: 'sliders', place: 'bottom', View: SettingsPage },
];
