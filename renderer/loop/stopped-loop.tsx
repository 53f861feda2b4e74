import type { ReactNode } from 'react';
import type { LoopStatus } from '../../kernel/contract/status.ts';
import { ago, plain } from '../format.ts';
import { useAnswer } from '../state/use-answer.ts';
import { useNow } from '../state/use-now.ts';
import { Output } from '../ui/command.tsx';
import { Placeholder } from '../ui/placeholder.tsx';

export function StoppedLoop({ loop: { name, since, detail } }: { loop: LoopStatus }): ReactNode {
  const nowMs = useNow(10_000);
  const { reply } = useAnswer('pane.history', { name }, since);
  return (
    <Placeholder tone="stopped" title={`Stopped ${ago(since, nowMs)}`}>
      <p>{plain(detail ?? 'It starts again as it was set up.')}</p>
      {reply?.ok === true && <Output label="Its last words" text={reply.value} />}
    </Placeholder>
  );
}
