import { randomUUID } from 'node:crypto';
import { type Environment, withoutParentMarkers } from '../../claude/environment.ts';
import { LoopError } from '../../contract/errors.ts';
import { type Ledger, ledgerSchema, type Task } from '../../contract/goal-ledger.ts';
import { spendWords } from '../../contract/money.ts';
import { isSandboxed } from '../../contract/workspace-settings.ts';
import { appendEvent } from '../../platform/state/journal.ts';
import type { LoopPaths } from '../../platform/state/paths.ts';
import { GoalBudget, readLedger } from '../../spending/goal-budget.ts';
import { findCheckpoint, ledgerOf, planRepository } from '../../workspaces/repository.ts';
import { recordReader } from '../../workspaces/landing/records.ts';
import { Workspace } from '../../workspaces/workspace.ts';
import { earlierSpec } from '../lifecycle/launch.ts';
import { refuseOtherFolder } from '../lifecycle/name-taken.ts';
import { isRunning, type Loop, openLoop } from '../lifecycle/stored-loops.ts';
import { keepCheckFiles } from './check/folder-history.ts';
import { codeHashOf, keepCode } from './definitions/pinned-code.ts';
import { dryRun, type DryRun } from './dry-run.ts';
import { fileRecordOf, keepFileRecord } from './file-record.ts';
import { isInteractive, planInteractive } from './interactive/launch.ts';
import { launchGoal, runBeganEvent } from './launch.ts';
import { fileValuesOf } from './outranked-keys.ts';
import { goalPaths, type GoalRequest, goalSpec, withProjectProtection } from './spec.ts';
import { startWarnings } from './start-warnings.ts';
import { openStoredGoal } from './stopped-goal.ts';

/** Nothing is lost by starting over one that is done, or that ended without spending. */
function isSpent({ conclusion, spendUsd, reservations }: Ledger): boolean {
  return (
    conclusion?.outcome === 'done' || (conclusion !== null && spendUsd === 0 && reservations.length === 0)
  );
}

/** A list that has ended with some task failed is over once its user has landed or discarded all of its work. */
function isAllLandedOrDiscarded(paths: LoopPaths, { conclusion, goalId, tasks }: Ledger): boolean {
  const recordOf = recordReader(paths, goalId);
  const isSettled = (task: Task): boolean =>
    task.discarded ||
    task.state === 'dropped' ||
    recordOf(task).state === 'landed' ||
    (task.state === 'blocked' && task.iterations === 0);
  return (
    conclusion !== null && tasks.length > 0 && tasks.every((task) => task.listed !== null && isSettled(task))
  );
}

function refuseUnfinished(paths: LoopPaths): void {
  const { name } = paths;
  const earlier = earlierSpec(paths, 'goal');
  if (earlier === null) return;
  const ledger = readLedger(paths);
  const running = isRunning(openLoop(paths.root, name));
  const isOver = ledger !== null && (isSpent(ledger) || isAllLandedOrDiscarded(paths, ledger));
  if (!running && (earlier.sim !== null || isOver)) return;
  if (!running && ledger?.tasks.some(({ item, discarded }) => item === null && discarded) === true)
    throw new LoopError(
      `${name} is unfinished, and its work was discarded. To begin anew, first run: claude-loop rm ${name}`,
    );
  throw new LoopError(
    `${name} is ${running ? 'still running' : 'unfinished'}, and has spent ${spendWords(ledger?.spendUsd ?? 0, ledger?.assumedUsd)}. Carry on with: claude-loop resume ${name}, or drop it with: claude-loop rm ${name}`,
  );
}

/** A simulation belongs to no project, unless something was sent to it. */
function refuseOtherProject(paths: LoopPaths, cwd: string): void {
  const earlier = earlierSpec(paths, 'goal');
  if (earlier === null || (earlier.sim !== null && openLoop(paths.root, paths.name).status.queued === 0))
    return;
  refuseOtherFolder(earlier, cwd);
}

/**
 * A new run would replace the last one's worktrees, so it is refused while they hold unmerged work. Those that git
 * cannot read go to the trash whole.
 */
async function refuseUntaken(paths: LoopPaths, env: Environment): Promise<void> {
  const { name } = paths;
  const earlier = earlierSpec(paths, 'goal');
  const unmerged =
    (earlier &&
      (await openStoredGoal(paths, earlier, env)
        ?.workspace.unmerged(true)
        .catch(() => []))) ??
    [];
  if (unmerged.length === 0) return;
  throw new LoopError(
    `The last run of ${name} has unmerged work on ${unmerged.join(', ')}. Land or discard what \`claude-loop review ${name}\` shows, or choose another --name.`,
  );
}

/** Gives the loop once its kernel runs. A quick goal may have ended by then. */
export async function startGoal(
  root: string,
  callerEnv: NodeJS.ProcessEnv,
  given: GoalRequest,
): Promise<Loop> {
  const env = withoutParentMarkers(callerEnv);
  const request = withProjectProtection(given, env);
  const paths = goalPaths(root, request);
  const spec = goalSpec(paths, request, env);
  const { name, definition, cwd, sim } = spec;
  refuseOtherProject(paths, cwd);
  refuseUnfinished(paths);
  await refuseUntaken(paths, env);
  const found = sim === null ? await findCheckpoint(name, cwd, env) : null;
  // A remote's copy of a run that has since been done here is only behind.
  if (
    found !== null &&
    !isSpent(ledgerOf(found.checkpoint)) &&
    found.checkpoint.ledger.goalId !== readLedger(paths)?.goalId
  )
    throw new LoopError(
      `${name} is unfinished on the branch ${found.ref.replace(/^refs\/\w+\//, '')}. Carry on with: claude-loop resume ${request.sourceFile ?? name}, or choose another --name.`,
    );
  const repository = sim === null ? await planRepository(paths, definition, cwd, env) : null;
  const interactive = isInteractive(spec)
    ? planInteractive(paths, spec, env, false, request.interactive)
    : null;
  const warnings = await startWarnings(paths, spec, repository, env);
  return launchGoal(paths, spec, env, interactive, async () => {
    // Another start may have come first.
    refuseUnfinished(paths);
    refuseOtherProject(paths, cwd);
    const earlier = earlierSpec(paths, 'goal');
    const replaced = earlier && openStoredGoal(paths, earlier, env)?.workspace;
    await replaced?.removeWorktrees();
    const budget = new GoalBudget(
      paths,
      definition,
      ledgerSchema.parse({
        version: 1,
        goalId: randomUUID(),
        // A schedule has no branch. Each of its runs has one.
        repository: spec.schedule === undefined ? repository : null,
        codeHash: codeHashOf(spec),
        // What a sandboxed agent leaves is not to be trusted, so no later change of settings takes the sandbox away.
        flags: { ...request.flags, ...(isSandboxed(spec) && { sandbox: true }) },
        fileValues: spec.sourceFile === null ? null : fileValuesOf(given.written ?? given.definition),
        warnings,
        earlierBranches: replaced?.branches,
      }),
    );
    await new Workspace(paths, spec, budget, env).begin();
    if (repository === null && sim === null) await keepCheckFiles(paths, spec, null);
    keepCode(paths, spec);
    keepFileRecord(paths, fileRecordOf(spec.sourceFile));
    budget.save();
    appendEvent(paths.journal, runBeganEvent(spec, budget.ledger, false));
  });
}

export async function dryRunGoal(
  root: string,
  callerEnv: NodeJS.ProcessEnv,
  request: GoalRequest,
): Promise<DryRun> {
  const env = withoutParentMarkers(callerEnv);
  const paths = goalPaths(root, request);
  return dryRun(paths, goalSpec(paths, withProjectProtection({ ...request, sim: null }, env), env), env);
}
