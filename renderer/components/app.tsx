import type { ReactNode } from 'react';
import { PAGE_ENTRIES } from '../pages/pages.tsx';
import { shownLoop, useAppState } from '../state/store.ts';
import { useShortcuts } from '../state/use-shortcuts.ts';
import { FailureToast } from './failure-toast.tsx';
import { LoopView } from './loop-view.tsx';
import { Sidebar } from './sidebar.tsx';
import { Welcome } from './welcome.tsx';

function Content(): ReactNode {
  const state = useAppState();
  const { loops, route } = state;
  if (loops === null) {
    return (
      <p className="loading" role="status">
        Looking for loops…
      </p>
    );
  }
  const loop = shownLoop(state);
  const View = PAGE_ENTRIES.find(({ page }) => page === route.page)?.View ?? Welcome;
  return loop ? <LoopView key={loop.name} loop={loop} /> : <View />;
}

export function App(): ReactNode {
  useShortcuts();
  return (
    <div className="app">
      <Sidebar />
      <main>
        <Content />
        <FailureToast />
      </main>
    </div>
  );
}
