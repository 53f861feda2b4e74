import type { ReactNode } from 'react';
import { useAppState, useStore } from '../state/store.ts';
import { Glyph } from '../ui/glyph.tsx';

export function FailureToast(): ReactNode {
  const { showFailure } = useStore();
  const { failure } = useAppState();
  if (failure === null) return null;
  return (
    <div className="toast" role="alert">
      <Glyph tone="trouble" />
      <p>{failure}</p>
      <button
        onClick={(): void => {
          showFailure(null);
        }}
      >
        Dismiss
      </button>
    </div>
  );
}
