// How much of a goal's work waits for the user. Every status has the count, so it starts no process and reads no ledger.
import type { Ledger } from '../../contract/goal-ledger.ts';
import type { GoalStatus, Work } from '../../contract/goal-status.ts';
import type { LoopStatus } from '../../contract/status.ts';
import type { LoopPaths } from '../../platform/state/paths.ts';
import { recordReader } from './records.ts';
import { CLOSED_NOTE } from './rules/review-state.ts';

export function reviewableWork({ repository, tasks }: Ledger): GoalStatus['reviewable'] {
  if (repository?.isolated !== true) return [];
  return tasks
    .filter(
      ({ state, iterations, discarded }) =>
        iterations > 0 && state !== 'working' && state !== 'dropped' && !discarded,
    )
    .map(({ id, iterations, state }) => ({ id, iterations, passed: state === 'done' }));
}

export function countToReview(paths: LoopPaths, { goal }: LoopStatus): number {
  if (goal === null || goal.reviewable.length === 0) return 0;
  const recordOf = recordReader(paths, goal.goalId);
  return goal.reviewable.filter((work) => {
    const { state, note } = recordOf(work);
    return note !== CLOSED_NOTE && (state === 'conflict' || (state === null && work.passed));
  }).length;
}

/** Work lands with no kernel, so a stored status cannot know of it. */
export function withLandings(paths: LoopPaths, goal: GoalStatus): GoalStatus {
  if (goal.reviewable.length === 0) return goal;
  const recordOf = recordReader(paths, goal.goalId);
  const fates = new Map<number | undefined, Pick<Work, 'landedOn' | 'conflict'>>();
  for (const piece of goal.reviewable) {
    const { state, note, landed, conflict } = recordOf(piece);
    if (state === 'landed' && landed !== null) fates.set(piece.id, { landedOn: landed.target });
    else if (state === 'conflict' && conflict !== null && note !== CLOSED_NOTE)
      fates.set(piece.id, { conflict: conflict.verdict.summary });
  }
  const work = goal.work.map((each) => ({ ...each, ...fates.get(each.id) }));
  const items = goal.items.map((item, id) =>
    fates.get(id)?.landedOn === undefined ? item : { ...item, landed: true },
  );
  return { ...goal, work, items };
}
