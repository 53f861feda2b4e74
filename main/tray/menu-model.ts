// The tray menu as plain data, so that two menus can be compared. Clocks and counters stay out of it:
// rebuilding a menu closes it under the user's pointer.
import {
  AFK_CHOICES,
  inListOrder,
  labelOf,
  reasonOf,
  toneOf,
  type Tone,
} from '../../kernel/contract/bridge.ts';
import type { AfkMode, LoopStatus } from '../../kernel/contract/status.ts';
import { menuText } from '../plain-text.ts';
import { summary } from './aggregate.ts';

export type LoopAction =
  { verb: 'wake' | 'stop' | 'resume'; name: string } | { verb: 'afk'; name: string; mode: AfkMode };
export type MenuAction = LoopAction | { verb: 'open'; name: string } | { verb: 'show' } | { verb: 'quit' };

export type MenuEntry =
  | { type: 'separator' }
  | { type: 'text'; label: string }
  | { type: 'action'; label: string; action: MenuAction }
  | { type: 'choice'; label: string; action: MenuAction; checked: boolean }
  | { type: 'submenu'; label: string; tone: Tone; entries: MenuEntry[] };

const SEPARATOR: MenuEntry = { type: 'separator' };

function verbEntries(loop: LoopStatus): MenuEntry[] {
  const { name } = loop;
  const open: MenuEntry = { type: 'action', label: 'Open', action: { verb: 'open', name } };
  if (loop.state === 'stopped')
    return [open, { type: 'action', label: 'Start', action: { verb: 'resume', name } }];
  return [
    open,
    { type: 'action', label: 'Wake', action: { verb: 'wake', name } },
    SEPARATOR,
    { type: 'text', label: 'AFK mode' },
    ...AFK_CHOICES.map(({ mode, label }): MenuEntry => ({
      type: 'choice',
      label,
      action: { verb: 'afk', name, mode },
      checked: loop.afk.mode === mode,
    })),
    SEPARATOR,
    { type: 'action', label: 'Stop', action: { verb: 'stop', name } },
  ];
}

function loopEntry(loop: LoopStatus): MenuEntry {
  const label = `${menuText(loop.name)} — ${labelOf(loop)}`;
  if (loop.foreign) return { type: 'text', label };
  const reason = reasonOf(loop);
  const why: MenuEntry[] = reason === null ? [] : [{ type: 'text', label: menuText(reason) }, SEPARATOR];
  return { type: 'submenu', label, tone: toneOf(loop), entries: [...why, ...verbEntries(loop)] };
}

export function menuModel(loops: readonly LoopStatus[]): MenuEntry[] {
  const running = loops.some((loop) => toneOf(loop) !== 'stopped');
  return [
    { type: 'text', label: summary(loops) },
    ...(loops.length > 0 ? [SEPARATOR] : []),
    ...inListOrder(loops).map(loopEntry),
    SEPARATOR,
    { type: 'action', label: 'Open claude-loop', action: { verb: 'show' } },
    { type: 'action', label: running ? 'Quit (loops keep running)' : 'Quit', action: { verb: 'quit' } },
  ];
}
