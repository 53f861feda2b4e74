import type { ReactNode } from 'react';
import type { Stall } from '../../kernel/contract/leaving.ts';
import { plural } from '../format.ts';
import { useAppState, useStore } from '../state/store.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Link } from '../ui/link.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Note, Page, Section } from '../ui/page.tsx';
import { VerbButton } from '../ui/verb-button.tsx';
import './report.css';

const IN_SETTINGS = ['no-phone', 'sleep', 'quota', 'fleet-budget'];

export function LeaveButton(): ReactNode {
  const { run, go } = useStore();
  return (
    <VerbButton
      label="Leaving now"
      title="Set every loop to Away, and see what would stall the night"
      run={() => run('leaving.leave', {}).then(() => go({ page: 'leaving' }))}
    />
  );
}

function StallNote({ loop, reason, text, fix, command }: Stall): ReactNode {
  return (
    <Note tone="trouble">
      <p>
        {loop !== null && (
          <>
            <Link to={{ page: 'loop', name: loop }}>{loop}</Link>:{' '}
          </>
        )}
        {text}
      </p>
      <p className="muted">
        {fix}
        {command === null ? '.' : ':'}
      </p>
      {command !== null && <code className="fix">{command}</code>}
      {loop === null && command !== null && IN_SETTINGS.includes(reason) && (
        <p className="muted">
          Or use <Link to={{ page: 'settings' }}>Settings</Link>.
        </p>
      )}
    </Note>
  );
}

export function LeavingPage(): ReactNode {
  const running = (useAppState().loops ?? []).filter(({ state }) => state !== 'stopped');
  const present = running.filter(({ afk }) => afk.mode !== 'away');
  const moves = running.map(({ name, held, afk, queued }) => [name, held?.reason, afk.mode, queued]).join();
  const asked = useAnswer('leaving.stalls', {}, moves);
  const actions = (
    <>
      {present.length > 0 && <LeaveButton />}
      <button onClick={asked.askAgain}>Check again</button>
    </>
  );
  const verb = (count: number): string => (count === 1 ? 'is' : 'are');
  return (
    <Page title="Leaving now" actions={actions}>
      {running.length === 0 ? (
        <Note tone="stopped">No loop is running.</Note>
      ) : present.length === 0 ? (
        <Note tone="idle">
          {plural(running.length, 'loop')} {verb(running.length)} set to Away.
        </Note>
      ) : (
        <Note tone="held">
          {present.map(({ name }) => name).join(', ')} {verb(present.length)} still held for you.
        </Note>
      )}
      <Loaded asked={asked} what="The list">
        {(stalls) =>
          stalls.length === 0 ? (
            running.length > 0 && <p className="muted">Nothing else is in the way.</p>
          ) : (
            <Section title="Before you go">
              {stalls.map((stall, index) => (
                <StallNote key={index} {...stall} />
              ))}
            </Section>
          )
        }
      </Loaded>
    </Page>
  );
}
