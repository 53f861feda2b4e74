import type { ReactNode } from 'react';
import { useAppState } from '../state/store.ts';
import { useShortcuts } from '../state/use-shortcuts.ts';
import { FailureToast } from './failure-toast.tsx';
import { LoopView } from './loop-view.tsx';
import { Sidebar } from './sidebar.tsx';
import { Welcome } from './welcome.tsx';

function Content(): ReactNode {
  const { loops, selected } = useAppState();
  if (loops === null) {
    return (
      <p className="loading" role="status">
        Looking for loops…
      </p>
    );
  }
  const loop = loops.find(({ name }) => name === selected);
  return loop ? <LoopView key={loop.name} loop={loop} /> : <Welcome />;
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
