import { createContext, use, useSyncExternalStore } from 'react';
import {
  inListOrder,
  toneOf,
  TONES,
  type Bridge,
  type RequestChannel,
  type Requests,
} from '../../kernel/contract/bridge.ts';
import type { LoopStatus } from '../../kernel/contract/status.ts';

export interface State {
  /** In list order. Null until the host has answered. */
  loops: LoopStatus[] | null;
  home: string;
  selected: string | null;
  /** Goes up each time a loop is opened, which hands the keyboard to its terminal. */
  focusRequests: number;
  /** The selection was last moved by walking the list, which keeps the keyboard. */
  browsing: boolean;
  failure: string | null;
}

export interface Store {
  bridge: Bridge;
  getState: () => State;
  subscribe: (listener: () => void) => () => void;
  /** `open` also hands the keyboard to the terminal. */
  select: (name: string, how: 'browse' | 'open') => void;
  /** Runs a verb, and shows its message if it fails. */
  run: <C extends RequestChannel>(channel: C, payload: Requests[C]) => Promise<void>;
  /** Null takes the message down. */
  showFailure: (failure: string | null) => void;
}

function mostUrgent(loops: LoopStatus[]): string | null {
  const rank = (loop: LoopStatus): number => TONES.indexOf(toneOf(loop));
  return loops.toSorted((a, b) => rank(a) - rank(b))[0]?.name ?? null;
}

export function createStore(bridge: Bridge): Store {
  const listeners = new Set<() => void>();
  let state: State = {
    loops: null,
    home: '',
    selected: null,
    focusRequests: 0,
    browsing: false,
    failure: null,
  };
  /** A loop that was revealed before it was listed. */
  let awaited: string | null = null;

  function set(change: Partial<State>): void {
    state = { ...state, ...change };
    for (const listener of listeners) listener();
  }

  function isListed(name: string | null): name is string {
    return state.loops?.some((loop) => loop.name === name) ?? false;
  }

  function select(name: string, how: 'browse' | 'open'): void {
    awaited = null;
    const browsing = how === 'browse';
    set({ selected: name, browsing, focusRequests: state.focusRequests + (browsing ? 0 : 1) });
  }

  async function run<C extends RequestChannel>(channel: C, payload: Requests[C]): Promise<void> {
    if (state.failure !== null) set({ failure: null });
    const reply = await bridge.request(channel, payload);
    if (!reply.ok) set({ failure: reply.message });
  }

  bridge.on('loops', ({ loops, home }): void => {
    const ordered = inListOrder(loops);
    // The selection never follows urgency once made: keys would land in another loop's prompt.
    const kept = loops.some((loop) => loop.name === state.selected);
    set({ loops: ordered, home, selected: kept ? state.selected : mostUrgent(ordered) });
    if (isListed(awaited)) select(awaited, 'open');
  });
  bridge.on('reveal', ({ name, failure }): void => {
    if (failure !== null) set({ failure });
    if (isListed(name)) select(name, 'open');
    else awaited = name;
  });
  void run('subscribe', {});

  return {
    bridge,
    getState: (): State => state,
    subscribe(listener: () => void): () => void {
      listeners.add(listener);
      return (): void => {
        listeners.delete(listener);
      };
    },
    select,
    run,
    showFailure(failure: string | null): void {
      set({ failure });
    },
  };
}

export const StoreContext = createContext<Store | null>(null);

export function useStore(): Store {
  const store = use(StoreContext);
  if (store === null) throw new Error('No store was provided');
  return store;
}

export function useAppState(): State {
  const store = useStore();
  return useSyncExternalStore(store.subscribe, store.getState);
}
