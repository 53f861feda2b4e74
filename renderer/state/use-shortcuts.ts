import { useEffect } from 'react';
import { toneOf } from '../../kernel/contract/bridge.ts';
import { shownLoop, useStore, type Store } from './store.ts';

function chordOf(event: KeyboardEvent): string {
  const held = [
    event.ctrlKey && 'Ctrl',
    event.altKey && 'Alt',
    event.metaKey && 'Meta',
    event.shiftKey && 'Shift',
  ];
  return [...held.filter(Boolean), event.key.length === 1 ? event.key.toUpperCase() : event.key].join('+');
}

function step(store: Store, by: 1 | -1): void {
  const { loops } = store.getState();
  const selected = shownLoop(store.getState())?.name;
  const next = loops?.at((loops.findIndex((loop) => loop.name === selected) + by) % loops.length);
  if (next) store.go({ page: 'loop', name: next.name });
}

function cycleAfk(store: Store): void {
  const { loops } = store.getState();
  const selected = shownLoop(store.getState())?.name;
  const loop = loops?.find(({ name }) => name === selected);
  if (loop && toneOf(loop) !== 'stopped') void store.run('loop.afk', { name: loop.name, mode: 'cycle' });
}

/** The terminal keeps Tab for Claude, so there must be another way out of it. */
function switchFocus(store: Store): void {
  const row = document.querySelector<HTMLElement>('[role="option"][aria-selected="true"]');
  const { route } = store.getState();
  if (document.activeElement !== row) row?.focus();
  else store.go(route);
}

const SHORTCUTS: Record<string, (store: Store) => void> = {
  // In the terminal too: a pane in copy mode, or with no proxy, would not pass F9 on.
  F9: cycleAfk,
  F6: switchFocus,
  'Ctrl+PageDown'(store: Store): void {
    step(store, 1);
  },
  'Ctrl+PageUp'(store: Store): void {
    step(store, -1);
  },
  'Ctrl+Shift+Q'(store: Store): void {
    void store.run('desktop.quit', {});
  },
};

/** Keys that work everywhere in the window. They are caught on the way down, so the terminal never sees them. */
export function useShortcuts(): void {
  const store = useStore();
  useEffect((): (() => void) => {
    function onKeyDown(event: KeyboardEvent): void {
      const shortcut = SHORTCUTS[chordOf(event)];
      if (!shortcut) return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat) shortcut(store);
    }
    window.addEventListener('keydown', onKeyDown, true);
    return (): void => {
      window.removeEventListener('keydown', onKeyDown, true);
    };
  }, [store]);
}
