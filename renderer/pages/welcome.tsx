import type { ReactNode } from 'react';
import { useStore } from '../state/store.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Checks } from '../ui/checks.tsx';
import { Command } from '../ui/command.tsx';
import { Glyph } from '../ui/glyph.tsx';
import { Note, Page, Section } from '../ui/page.tsx';
import { VerbButton } from '../ui/verb-button.tsx';

function Missing(): ReactNode {
  const { reply, askAgain } = useAnswer('machine.examine', {});
  if (reply === null) return <Note tone="stopped">Looking at this machine…</Note>;
  if (!reply.ok) return <Note tone="trouble">{reply.message}</Note>;
  const faults = reply.value.checks.filter(({ fix }) => fix !== null);
  if (faults.length === 0) return <Note tone="ok">This machine has all that a loop needs.</Note>;
  const title =
    reply.value.status === 'fail'
      ? 'Missing on this machine'
      : 'This machine can run loops, and could be better';
  return (
    <Section title={title} actions={<button onClick={askAgain}>Check again</button>}>
      <Checks checks={faults} drawFix={(fix) => <Command text={fix} />} />
    </Section>
  );
}

export function Welcome(): ReactNode {
  const { run, go } = useStore();
  async function demo(): Promise<void> {
    const reply = await run('demo.start', {});
    if (reply.ok) go({ page: 'loop', name: reply.value });
  }
  return (
    <Page title="Overview" wide>
      <div className="welcome">
        <section className="placeholder">
          <Glyph tone="idle" />
          <h2>No loops yet</h2>
          <p>A loop wakes Claude Code when there is work, and steps aside the moment you type.</p>
          <div className="actions">
            <VerbButton look="primary" label="Run the demo" pendingLabel="Starting the demo…" run={demo} />
            <button onClick={() => go({ page: 'new' })}>New loop</button>
          </div>
          <p className="fine">
            The demo is real Claude Code against a scripted local API. No account, no spend.
          </p>
        </section>
        <Missing />
      </div>
    </Page>
  );
}
