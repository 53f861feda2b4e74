import type { Notice } from '../contract/fleet-api.ts';
import type { Snapshot } from '../contract/snapshot.ts';
import type { LoopStatus } from '../contract/status.ts';

/** A notice, with a key that stays the same for as long as its cause does. */
export interface KeyedNotice extends Notice {
  key: string;
}

/** What the user should be told about a loop as it is now, if anything. */
export function noticeFor(
  status: LoopStatus,
  { runId, ending }: Pick<Snapshot, 'runId' | 'ending'>,
): KeyedNotice | null {
  const { name: loop, state, held, since, problems } = status;
  if (ending?.cause === 'crashed')
    return { key: `${runId} crashed`, loop, title: `${loop} has stopped`, body: ending.text };
  if (state === 'needs-you') {
    return {
      key: `${runId} ${since}`,
      loop,
      title: `${loop} needs you`,
      body: held?.text ?? 'It cannot go on by itself',
    };
  }
  const [problem] = problems;
  return problem === undefined
    ? null
    : { key: `${runId} ${problem}`, loop, title: `${loop} has a problem`, body: problem };
}
