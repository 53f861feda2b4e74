// What the report needs of a loop's ledger. It starts no process.
import { messageOf } from '../contract/errors.ts';
import type { Task } from '../contract/goal-ledger.ts';
import type { ReviewRow } from '../contract/review.ts';
import type { Loop } from '../loops/lifecycle/stored-loops.ts';
import { quickRows } from '../loops/review.ts';
import { recordsOf, type StoredWork, workOfLoop } from '../loops/stored-work.ts';
import { GoalBudget } from '../spending/goal-budget.ts';
import type { ReportSubject } from './rules/report.ts';
import type { WorkRow } from './rules/work-needs.ts';

/** A gate, a cap of the whole run and a lone goal's failure are needs of the loop, and are not listed again here. */
function ownState({ state }: ReviewRow, task: Task): ReviewRow['state'] {
  const isTheLoops =
    task.gate !== null || (state === 'failed' && (task.item === null || task.state !== 'failed'));
  return isTheLoops ? 'queued' : state;
}

function rowsOf(work: StoredWork): WorkRow[] {
  const { paths, spec, ledger } = work;
  const budget = new GoalBudget(paths, spec.definition, { ...ledger, reservations: [] });
  const rows = quickRows(work);
  const recordOf = recordsOf(work);
  return ledger.tasks.flatMap((task, index) => {
    const row = rows[index];
    if (row === undefined) return [];
    const conflictAt = recordOf(task).conflict?.at;
    return { ...row, state: ownState(row, task), neededCapUsd: budget.neededCapUsd(task), conflictAt };
  });
}

export function readStoredWork(loop: Loop): Pick<ReportSubject, 'work' | 'workProblem'> {
  try {
    const work = workOfLoop(loop, process.env);
    return { work: work === null ? [] : rowsOf(work), workProblem: null };
  } catch (error) {
    return { work: [], workProblem: messageOf(error) };
  }
}
