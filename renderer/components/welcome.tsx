import type { ReactNode } from 'react';
import { useStore } from '../state/store.ts';
import { Placeholder } from '../ui/placeholder.tsx';
import { VerbButton } from '../ui/verb-button.tsx';

export function Welcome(): ReactNode {
  const { run, go } = useStore();
  return (
    <Placeholder tone="idle" title="No loops yet">
      <p>A loop wakes Claude Code when there is work, and steps aside the moment you type.</p>
      <VerbButton
        look="primary"
        label="Run the demo"
        pendingLabel="Starting the demo…"
        run={async (): Promise<void> => {
          const reply = await run('demo.start', {});
          if (reply.ok) go({ page: 'loop', name: reply.value });
        }}
      />
      <p className="fine">Real Claude Code against a scripted local API. No account, no spend.</p>
      <hr />
      <p>Or start your own in a project folder. It shows here at once.</p>
      <code className="command">claude-loop start</code>
    </Placeholder>
  );
}
