import { useState, type ReactNode } from 'react';
import type { LoopStatus } from '../../kernel/contract/status.ts';
import { ago } from '../format.ts';
import { useStore } from '../state/store.ts';
import { useNow } from '../state/use-now.ts';
import { Placeholder } from '../ui/placeholder.tsx';
import { VerbButton } from '../ui/verb-button.tsx';

export function StoppedLoop({ loop }: { loop: LoopStatus }): ReactNode {
  const { run } = useStore();
  const nowMs = useNow(10_000);
  const [confirming, setConfirming] = useState<boolean>(false);
  const { name } = loop;
  return (
    <Placeholder tone="stopped" title={confirming ? `Remove ${name}?` : `Stopped ${ago(loop.since, nowMs)}`}>
      <p>
        {confirming
          ? 'Its settings and journal are deleted. The project folder is left alone.'
          : (loop.detail ?? 'It starts again as it was set up.')}
      </p>
      <div className="actions">
        {confirming ? (
          <VerbButton
            key="remove"
            look="danger"
            label="Remove"
            run={() => run('loop.remove', { name, force: false })}
          />
        ) : (
          <VerbButton
            key="start"
            look="primary"
            label="Start"
            pendingLabel="Starting…"
            run={() => run('loop.resume', { name })}
          />
        )}
        <button
          onClick={(): void => {
            setConfirming(!confirming);
          }}
        >
          {confirming ? 'Cancel' : 'Remove…'}
        </button>
      </div>
    </Placeholder>
  );
}
