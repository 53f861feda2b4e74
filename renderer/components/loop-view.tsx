import type { ReactNode } from 'react';
import { labelOf, toneOf } from '../../kernel/contract/bridge.ts';
import type { LoopStatus } from '../../kernel/contract/status.ts';
import { shortPath } from '../format.ts';
import { useAppState, useStore } from '../state/store.ts';
import { TerminalView } from '../terminal/terminal-view.tsx';
import { Facts } from './facts.tsx';
import { Glyph } from '../ui/glyph.tsx';
import { Placeholder } from '../ui/placeholder.tsx';
import { PresenceOverlay } from './presence-overlay.tsx';
import { StoppedLoop } from './stopped-loop.tsx';
import { VerbButton } from '../ui/verb-button.tsx';

function Header({ loop }: { loop: LoopStatus }): ReactNode {
  const { run } = useStore();
  const { home } = useAppState();
  const { name } = loop;
  const tone = toneOf(loop);
  return (
    <header className="loop-header">
      <h1>{name}</h1>
      <span className="badge" data-tone={tone}>
        <Glyph tone={tone} />
        {labelOf(loop)}
      </span>
      <span className="path" title={loop.cwd}>
        {shortPath(loop.cwd, home)}
      </span>
      {tone !== 'stopped' && (
        <>
          <VerbButton
            label="Wake"
            title="Wake Claude now, without waiting for the check"
            run={() => run('loop.wake', { name })}
          />
          <VerbButton
            label="Stop"
            pendingLabel="Stopping…"
            title={
              loop.kind === 'watch'
                ? 'Stop watching. Claude carries on.'
                : 'End Claude and the loop. It can be started again.'
            }
            run={() => run('loop.stop', { name })}
          />
        </>
      )}
    </header>
  );
}

function Body({ loop }: { loop: LoopStatus }): ReactNode {
  if (loop.foreign) {
    return (
      <Placeholder tone="stopped" title="Another tool’s loop">
        <p>The original claude-loop wrote this folder. It is listed here, and left alone.</p>
      </Placeholder>
    );
  }
  if (loop.state === 'stopped') return <StoppedLoop loop={loop} />;
  return (
    <>
      <PresenceOverlay loop={loop} />
      {loop.tmux === null ? (
        <Placeholder tone={toneOf(loop)} title="No pane yet">
          <p>{loop.detail ?? 'The terminal shows as soon as the loop has one.'}</p>
        </Placeholder>
      ) : (
        // A new Claude means a new pane, even at the old address.
        <TerminalView key={`${loop.tmux.socket} ${String(loop.pids.claude)}`} name={loop.name} />
      )}
    </>
  );
}

export function LoopView({ loop }: { loop: LoopStatus }): ReactNode {
  return (
    <>
      <Header loop={loop} />
      {loop.problems.map((problem) => (
        <p key={problem} className="problem" data-tone="trouble" role="status">
          <Glyph tone="trouble" />
          {problem}
        </p>
      ))}
      <Body loop={loop} />
      {!loop.foreign && <Facts loop={loop} />}
    </>
  );
}
