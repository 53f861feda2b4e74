import type { ReactNode } from 'react';
import type { Mark } from './badge.tsx';
import { Glyph } from './glyph.tsx';

interface PlaceholderProps {
  tone: Mark;
  title: string;
  children: ReactNode;
}

/** What stands where there is nothing else to show. */
export function Placeholder({ tone, title, children }: PlaceholderProps): ReactNode {
  return (
    <section className="placeholder">
      <Glyph tone={tone} />
      <h2>{title}</h2>
      {children}
    </section>
  );
}
