import { useEffect, useRef, useState, type ReactNode } from 'react';
import { Placeholder } from '../ui/placeholder.tsx';
import { useAppState, useStore } from '../state/store.ts';
import { attach, type Attachment } from './attach.ts';

interface Ended {
  message: string | null;
}

function LiveTerminal({ name, onEnd }: { name: string; onEnd: (ended: Ended) => void }): ReactNode {
  const { bridge, showFailure } = useStore();
  const { focusRequests, browsing } = useAppState();
  const element = useRef<HTMLDivElement>(null);
  const attachment = useRef<Attachment>(null);

  useEffect((): (() => void) | undefined => {
    if (element.current === null) return undefined;
    const attached = attach(bridge, name, element.current, {
      onEnd(message: string | null): void {
        onEnd({ message });
      },
      onFailure: showFailure,
    });
    attachment.current = attached;
    return (): void => {
      attached.dispose();
    };
  }, [bridge, name, onEnd, showFailure]);

  useEffect((): void => {
    // Someone who is walking the list with the arrow keys keeps the keyboard.
    if (!browsing || !document.activeElement?.closest('[role="listbox"]')) attachment.current?.focus();
  }, [focusRequests, browsing]);

  return (
    <div className="terminal-frame">
      <div className="terminal-cells" ref={element} role="group" aria-label={`Terminal of ${name}`} />
    </div>
  );
}

export function TerminalView({ name }: { name: string }): ReactNode {
  const [ended, setEnded] = useState<Ended | null>(null);
  if (ended === null) return <LiveTerminal name={name} onEnd={setEnded} />;
  return (
    <Placeholder tone="stopped" title={ended.message === null ? 'Detached' : 'The pane cannot be shown'}>
      <p>{ended.message ?? 'This window is no longer attached to the pane.'}</p>
      <button
        className="primary"
        onClick={(): void => {
          setEnded(null);
        }}
      >
        Attach again
      </button>
    </Placeholder>
  );
}
