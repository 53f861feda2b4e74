import type { ReactNode } from 'react';
import type { Check } from '../../kernel/contract/health.ts';
import { plain } from '../format.ts';
import type { Mark } from './badge.tsx';
import { Glyph } from './glyph.tsx';

export const GRADES: Record<Check['status'], { mark: Mark; word: string }> = {
  ok: { mark: 'ok', word: 'OK' },
  warn: { mark: 'trouble', word: 'Warning' },
  fail: { mark: 'needs-you', word: 'Failed' },
  skipped: { mark: 'stopped', word: 'Skipped' },
};

export function Grade({ status }: { status: Check['status'] }): ReactNode {
  const { mark, word } = GRADES[status];
  return (
    <span className="grade" data-tone={mark}>
      <Glyph tone={mark} />
      {word}
    </span>
  );
}

export function Checks({
  checks,
  drawFix,
}: {
  checks: Check[];
  drawFix: (fix: string) => ReactNode;
}): ReactNode {
  return (
    <ul className="rows checks">
      {checks.map(({ name, status, detail, fix }) => (
        <li key={name}>
          <Grade status={status} />
          <strong>{name}</strong>
          <div>
            <p className={fix === null ? 'muted' : undefined}>{plain(detail)}</p>
            {fix !== null && drawFix(fix)}
          </div>
        </li>
      ))}
    </ul>
  );
}
