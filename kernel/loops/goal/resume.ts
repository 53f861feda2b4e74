import { type Environment, withoutParentMarkers } from '../../claude/environment.ts';
import { backlogOf } from '../../contract/backlog.ts';
import { LoopError, UsageError } from '../../contract/errors.ts';
import type { Ledger } from '../../contract/goal-ledger.ts';
import { type GoalDefinition, goalDefinitionSchema } from '../../contract/goal.ts';
import { appendEvent } from '../../platform/state/journal.ts';
import { writeSpec } from '../../platform/state/loop-files.ts';
import { loopPaths, type LoopPaths } from '../../platform/state/paths.ts';
import { GoalBudget, readLedger } from '../../spending/goal-budget.ts';
import {
  findCheckpoint,
  type FoundCheckpoint,
  ledgerOf,
  restoreRepository,
} from '../../workspaces/repository.ts';
import { lastRunEnvironment, loopEnvironment, requireCredentials } from '../lifecycle/kernels.ts';
import { earlierSpec, realFolder, refuseIfStoppedSince } from '../lifecycle/launch.ts';
import { refuseOwnCommand } from '../lifecycle/own-command.ts';
import { refuseOpenConversation } from '../lifecycle/one-claude.ts';
import { replaceKernel } from '../lifecycle/replace-kernel.ts';
import { isRunning, type Loop, openLoop } from '../lifecycle/stored-loops.ts';
import { keepCheckFiles } from './check/folder-history.ts';
import { definitionChange, refuseInapplicable, requireAccepted } from './definition-change.ts';
import { codeHashOf, keepCode } from './definitions/pinned-code.ts';
import { fileRecordOf, keepFileRecord, onlyUserChanged } from './file-record.ts';
import {
  isInteractive,
  lastInteractiveRequest,
  planInteractive,
  sameInteractiveArguments,
} from './interactive/launch.ts';
import { launchGoal, runBeganEvent } from './launch.ts';
import { refuseNoRoom } from './no-room.ts';
import { fileValuesOf, refuseOutranked } from './outranked-keys.ts';
import {
  answersGate,
  applyResume,
  adoptDefinition,
  checkOf,
  type ResumeOptions,
  withResumeFlags,
} from './resume-changes.ts';
import { leaveRequest } from './retries.ts';
import { goalPaths, type GoalRequest, goalSpec } from './spec.ts';
import { startWarnings } from './start-warnings.ts';
import { stopGoal } from './stop.ts';

interface Source {
  request: GoalRequest;
  ledger: Ledger;
  /** Set when the goal comes from its branch. */
  found: FoundCheckpoint | null;
}

async function fromBranch(
  paths: LoopPaths,
  given: GoalRequest | null,
  env: Environment,
): Promise<Source | null> {
  const cwd = given?.cwd ?? process.cwd();
  const found = await findCheckpoint(paths.name, cwd, env);
  if (found === null) return null;
  const definition = given?.definition ?? goalDefinitionSchema.safeParse(found.checkpoint.definition).data;
  if (definition === undefined || (given === null && definition.code !== null))
    throw new UsageError(
      `The branch of ${paths.name} does not hold its definition. Name its file: claude-loop resume FILE`,
    );
  const request = given ?? { definition, cwd, name: paths.name, sourceFile: null, sim: null };
  return { request, ledger: ledgerOf(found.checkpoint), found };
}

async function findGoal(paths: LoopPaths, given: GoalRequest | null, env: Environment): Promise<Source> {
  const { name } = paths;
  const spec = earlierSpec(paths, 'goal');
  if (spec === null) {
    const source = await fromBranch(paths, given, env);
    if (source !== null) return source;
    throw new LoopError(
      `There is no loop named ${name}, here or on a branch of this repository. See: claude-loop list --all`,
    );
  }
  const ledger = readLedger(paths);
  // A file does not say that its run was given --worktree.
  const definition = given === null ? spec.definition : { ...given.definition, state: spec.definition.state };
  const own = { ...spec, definition };
  if (given !== null && realFolder(given.cwd) !== spec.cwd && given.sourceFile !== spec.sourceFile) {
    const source = await fromBranch(paths, given, env);
    const moved =
      source !== null && ledger?.goalId === source.ledger.goalId && !isRunning(openLoop(paths.root, name));
    if (!moved)
      throw new LoopError(
        `${name} is a goal in ${spec.cwd}. Resume it by its name, or run this one under another --name.`,
      );
    // The clone may be behind what was spent here.
    const { spendUsd, assumedUsd, tokens, reservations } = ledger;
    return reservations.length === 0 && spendUsd > source.ledger.spendUsd
      ? { ...source, ledger: { ...source.ledger, spendUsd, assumedUsd, tokens } }
      : source;
  }
  if (own.definition.strategy.type !== spec.definition.strategy.type)
    throw new UsageError(
      `${name} began as ${spec.definition.strategy.type}, and cannot change its strategy. Change it back, or run it under another --name.`,
    );
  const source = ledger === null ? await fromBranch(paths, own, env) : { request: own, ledger, found: null };
  if (source !== null) return source;
  throw new LoopError(
    `${paths.ledger} is damaged, so the spend is unknown. Remove the loop with: claude-loop rm ${name} --force`,
  );
}

/** Whether the file differs from the run's definition. If so, it is the user's or has their yes, and the run can take it. */
function acceptsChange(
  paths: LoopPaths,
  before: GoalDefinition | null,
  { definition, sourceFile }: GoalRequest,
  ledger: Ledger,
  { accept, ...options }: ResumeOptions,
): boolean {
  const flagged = (each: GoalDefinition): GoalDefinition => withResumeFlags(each, ledger, options);
  const change = definitionChange(
    paths,
    before && flagged(before),
    flagged(definition),
    sourceFile ?? '',
    ledger,
  );
  if (ledger.conclusion?.outcome !== 'done') refuseOutranked(paths.name, definition, ledger, options);
  if (change === null) return false;
  if (ledger.conclusion?.outcome === 'done')
    throw new LoopError(
      `${paths.name} is done, and its file has changed since it began. Read the file, then start a new run of it with: claude-loop run`,
    );
  if (before !== null) refuseInapplicable(paths.name, before, definition, ledger);
  // A `.loop.ts` file that is as it was has changed through something that it imports.
  const inFile = definition.code === null || codeHashOf({ definition }) !== ledger.codeHash;
  const isUsers = inFile && onlyUserChanged(paths, sourceFile);
  requireAccepted(paths.name, change, accept, isUsers ? (answersGate(options) ? 'gate' : null) : 'agent');
  return true;
}

/**
 * A goal that has no loop here is looked for among the branches of the repository. One that is done stays done, unless
 * it is retried or has a list, which may have grown. `seen` is the loop as the caller has read it.
 */
export async function resumeGoal(
  root: string,
  callerEnv: NodeJS.ProcessEnv,
  target: string | GoalRequest,
  options: ResumeOptions = {},
  seen: Loop | null = null,
): Promise<Loop> {
  const given = typeof target === 'string' ? null : target;
  const paths = typeof target === 'string' ? loopPaths(root, target) : goalPaths(root, target);
  // This is read at once, because an agent that is still running could change the file again.
  const fileRecord = fileRecordOf(given?.sourceFile ?? null);
  const { request, ledger, found } = await findGoal(paths, given, withoutParentMarkers(callerEnv));
  const loop = earlierSpec(paths, 'goal') === null ? null : openLoop(root, paths.name);
  refuseOwnCommand(paths, loop, callerEnv);
  if (ledger.tasks.some(({ item, discarded }) => item === null && discarded))
    throw new LoopError(
      `The work of ${paths.name} has been discarded. Bring it back first with: claude-loop restore ${paths.name}`,
    );
  const running = loop !== null && isRunning(loop);
  // A kernel that waits for a credential or a login is given this caller's.
  const last = loop?.spec.kind === 'goal' ? loop.spec : null;
  const wanting =
    loop?.status.state === 'needs-you' && loop.status.held?.reason !== 'gate' && last?.session === null;
  const earlierEnv =
    loop === null || running ? null : lastRunEnvironment(loop, withoutParentMarkers(callerEnv));
  const env = withoutParentMarkers(
    (running && !wanting ? await loopEnvironment(loop, callerEnv) : earlierEnv) ?? callerEnv,
  );
  if (answersGate(options) && ledger.tasks.every(({ gate }) => gate === null))
    throw new LoopError(
      `Nothing of ${paths.name} waits for approval. Resume it without --approve or --reject.`,
    );
  const edited = options.verify !== undefined || Object.keys(options.edits ?? {}).length > 0;
  if (options.edits?.schedule !== undefined && request.schedule === undefined)
    throw new UsageError(`${paths.name} has no schedule to change.`);
  const grants =
    edited ||
    answersGate(options) ||
    Object.keys(options.workspace ?? {}).length > 0 ||
    (options.maxTokens ?? options.maxWallSeconds) !== undefined ||
    (options.budgetUsd ??
      options.maxIterations ??
      options.model ??
      options.allowTools?.[0] ??
      options.protect?.[0]) !== undefined;
  const healthy =
    running && !wanting && ledger.conclusion === null && loop.status.held?.reason !== 'no-kernel';
  const before =
    last?.definition ?? goalDefinitionSchema.safeParse(found?.checkpoint.definition).data ?? null;
  const changed = given !== null && acceptsChange(paths, before, given, ledger, options);
  const hasList = backlogOf(request.definition) !== null && request.schedule === undefined;
  const reopens = hasList || options.retrying === true;
  const done = ledger.conclusion?.outcome === 'done' && !reopens;
  const rereads = changed || (reopens && loop?.status.held?.reason === 'gate');
  if (hasList && healthy && options.retrying !== true) leaveRequest(paths, { type: 'read-list' });
  if (loop !== null && found === null && (done || (healthy && !grants && !rereads))) return loop;

  const spec = goalSpec(
    paths,
    {
      ...request,
      definition: withResumeFlags(request.definition, ledger, options),
      schedule: options.edits?.schedule ?? request.schedule,
    },
    env,
  );
  // A new check may pass with no more work, and `retry` has a refusal of its own.
  const checksAnew = before !== null && checkOf(before) !== checkOf(spec.definition);
  if (!checksAnew && options.retrying !== true && !answersGate(options))
    refuseNoRoom(paths.name, spec.definition, ledger, options);
  if (loop !== null) requireCredentials(loop.spec, env);
  const carryOn = async (): Promise<void> => {
    if (seen !== null) refuseIfStoppedSince(seen);
    // This is read again, because stopping has charged for the requests that were under way.
    const latest = found === null ? (readLedger(paths) ?? ledger) : ledger;
    if (found !== null) latest.repository = await restoreRepository(paths, found, spec.cwd, env);
    // The session's own total is of another machine.
    if (found !== null) latest.interactive.spendUsd = null;
    if (changed || edited)
      adoptDefinition(latest, before, spec.definition, latest.codeHash !== codeHashOf(spec));
    if (options.edits?.schedule !== undefined) latest.nextPollAtMs = null;
    if (given !== null) {
      latest.codeHash = codeHashOf(spec);
      latest.fileValues = fileValuesOf(given.definition);
      keepFileRecord(paths, fileRecord);
      keepCode(paths, spec);
    }
    if (changed || edited) latest.warnings = await startWarnings(paths, spec, latest.repository, env);
    if (latest.repository === null && before !== null) await keepCheckFiles(paths, spec, before);
    const answered =
      latest.conclusion?.outcome === 'done' && !reopens
        ? null
        : applyResume(latest, spec.definition, options);
    if (options.retrying === true && (!running || ledger.conclusion !== null)) latest.retryOnly = [];
    new GoalBudget(paths, spec.definition, latest).save();
    appendEvent(paths.journal, runBeganEvent(spec, latest, true));
    if (answered !== null) appendEvent(paths.journal, answered);
  };
  // Someone may be using the session, so Claude keeps running unless it needs other arguments.
  if (
    running &&
    last?.session != null &&
    isInteractive(spec) &&
    sameInteractiveArguments(last.definition, spec.definition)
  ) {
    return replaceKernel(paths, env, async () => {
      await carryOn();
      writeSpec(paths, { ...last, definition: spec.definition, sourceFile: spec.sourceFile });
    });
  }
  const interactive = isInteractive(spec)
    ? planInteractive(
        paths,
        spec,
        env,
        true,
        last === null ? undefined : lastInteractiveRequest(paths, last),
        options.fresh,
      )
    : null;
  const named = options.fresh === true ? [] : ledger.tasks.flatMap(({ sessionId }) => sessionId ?? []);
  refuseOpenConversation(paths, { named, newestIn: null }, env);
  if (running) await stopGoal(root, env, paths.name);
  return launchGoal(paths, spec, env, interactive, carryOn);
}
