import type { ReactNode } from 'react';
import { toneOf } from '../../kernel/contract/bridge.ts';
import { useAppState, useStore } from '../state/store.ts';
import { PAGE_ENTRIES } from '../pages/pages.tsx';
import { Link } from '../ui/link.tsx';
import { LoopList } from './loop-list.tsx';
import { VerbButton } from '../ui/verb-button.tsx';

export function Sidebar(): ReactNode {
  const { run } = useStore();
  const loops = useAppState().loops ?? [];
  const running = loops.filter((loop) => toneOf(loop) !== 'stopped').length;
  return (
    <nav className="sidebar" aria-label="Loops">
      {PAGE_ENTRIES.map(({ page, title }) => (
        <Link key={page} to={{ page }}>
          {title}
        </Link>
      ))}
      <header>
        <h2>Loops</h2>
        <span>{running === 0 ? 'None' : running} running</span>
      </header>
      {loops.length > 0 && <LoopList loops={loops} />}
      <footer>
        {loops.length > 0 && (
          <span>
            <kbd>F6</kbd> list or terminal
          </span>
        )}
        <VerbButton
          look="quiet"
          label="Quit"
          title="Quit the app (Ctrl+Shift+Q). Loops keep running."
          run={() => run('desktop.quit', {})}
        />
      </footer>
    </nav>
  );
}
