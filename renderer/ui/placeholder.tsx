import type { ReactNode } from 'react';
import type { Tone } from '../../kernel/contract/bridge.ts';
import { Glyph } from './glyph.tsx';

interface PlaceholderProps {
  tone: Tone;
  title: string;
  children: ReactNode;
}

/** What stands where there is no terminal to show. */
export function Placeholder({ tone, title, children }: PlaceholderProps): ReactNode {
  return (
    <section className="placeholder">
      <Glyph tone={tone} />
      <h2>{title}</h2>
      {children}
    </section>
  );
}
