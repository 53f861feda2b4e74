import type { ReactNode } from 'react';
import type { GatedCall } from '../../kernel/contract/goal-events.ts';
import { plain } from '../format.ts';
import { useStore } from '../state/store.ts';
import { Output } from '../ui/command.tsx';
import { Note } from '../ui/page.tsx';
import { VerbButton } from '../ui/verb-button.tsx';

export function Gate({ name, call }: { name: string; call: GatedCall }): ReactNode {
  const { run } = useStore();
  const { gate, tool, summary, fingerprint } = call;
  return (
    <Note tone="needs-you">
      <strong>
        This {plain(tool)} call waits at the gate “{plain(gate)}”
      </strong>
      <Output label="The call" text={summary} />
      <div className="actions">
        <VerbButton
          look="primary"
          label="Approve"
          pendingLabel="Approving…"
          run={() => run('goal.approve', { name, fingerprint })}
        />
        <VerbButton
          label="Reject"
          title="Refuse it, and carry on without it"
          run={() => run('goal.reject', { name, fingerprint })}
        />
        <span className="hint">Approval is for this very call, once.</span>
      </div>
    </Note>
  );
}
