// What is done to a goal that has no kernel. The caller holds the kernel's lock.
import { secretsOf } from '../../claude/mcp-secrets.ts';
import type { Conclusion } from '../../contract/goal-ledger.ts';
import { backendOf, type GoalSpec } from '../../contract/loop-spec.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { killMarked } from '../../platform/processes/marked.ts';
import { redactEvent } from '../../platform/redact.ts';
import { appendEvent } from '../../platform/state/journal.ts';
import type { LoopPaths } from '../../platform/state/paths.ts';
import { GoalBudget, readLedger } from '../../spending/goal-budget.ts';
import { addSpendOfStoppedLoop } from '../../spending/usage-files.ts';
import { Workspace } from '../../workspaces/workspace.ts';
import { endSurvivors, lastCheckpoint, runEndedEvents, type StoredGoal } from './cleanup.ts';
import { ledgerStatus } from './status.ts';
import { lacksCheckpoint } from './work-changes.ts';

/** Null when its ledger is damaged. */
export function openStoredGoal(paths: LoopPaths, spec: GoalSpec, env: NodeJS.ProcessEnv): StoredGoal | null {
  const ledger = readLedger(paths);
  if (ledger === null) return null;
  const budget = new GoalBudget(paths, spec.definition, ledger);
  const workspace = new Workspace(paths, spec, budget, env);
  const record: StoredGoal['record'] = (event) =>
    appendEvent(paths.journal, redactEvent(event, secretsOf(spec)));
  budget.onSpend = (spend) => {
    record({ type: 'spend', ...spend });
    // The mock's spend is made up, and counts towards no day.
    if (backendOf(spec) !== 'mock') addSpendOfStoppedLoop(paths.root, paths.name, spend);
  };
  return { paths, spec, budget, workspace, record };
}

/** Ends its processes at once and charges for them. Gives what that changes in its status. */
export async function sweepGoal(
  paths: LoopPaths,
  spec: GoalSpec,
  env: NodeJS.ProcessEnv,
  conclusion: Conclusion | null,
): Promise<Partial<LoopStatus>> {
  const stored = openStoredGoal(paths, spec, env);
  if (stored === null) {
    await killMarked(spec.runId);
    return { outcome: conclusion?.outcome ?? null };
  }
  const { budget, workspace } = stored;
  const concludes = conclusion !== null && budget.ledger.conclusion === null;
  const unsettled = budget.ledger.reservations.length > 0;
  await endSurvivors(stored, null);
  if (concludes) budget.ledger.conclusion = conclusion;
  const inSession = spec.session !== null && budget.ledger.repository?.isolated === true;
  if (concludes || unsettled || inSession || budget.ledger.tasks.some(lacksCheckpoint)) {
    await lastCheckpoint(stored, conclusion?.text ?? 'Stopped');
    budget.save();
  }
  if (concludes) for (const event of runEndedEvents(budget)) stored.record(event);
  return ledgerStatus(spec, budget, workspace);
}
