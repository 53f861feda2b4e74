// The steps that starting a loop of any kind has in common.
import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Environment } from '../../claude/environment.ts';
import { hasCode, LoopError, messageOf, UsageError } from '../../contract/errors.ts';
import type { LoopSpec } from '../../contract/loop-spec.ts';
import { oneLine } from '../../contract/text.ts';
import { isAlive } from '../../platform/processes/processes.ts';
import { awaitLock } from '../../platform/sqlite/lock.ts';
import { readSpec } from '../../platform/state/loop-files.ts';
import type { LoopPaths } from '../../platform/state/paths.ts';
import { pollFor } from '../../platform/waiting.ts';
import { spawnKernel, takeKernelLock } from './kernels.ts';
import {
  awaitsFirstKernel,
  FIRST_KERNEL_MS,
  isOurs,
  isRunning,
  type Loop,
  openLoop,
  ourLoops,
  outlivesKernel,
  peekLoop,
} from './stored-loops.ts';
import { type Sweep, sweepProcesses } from './sweep.ts';

const START_LOCK_WAIT_MS = 120_000;
/** The last run's kernel may still be clearing up. */
const LAST_KERNEL_MS = 3000;

export interface Started {
  loop: Loop;
  /** The loop's folder did not exist before. */
  created: boolean;
}

export function realFolder(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync(path);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR'))
      throw new UsageError(`The folder ${oneLine(path)} cannot be opened: ${messageOf(error)}`);
    throw new UsageError(
      `The folder ${oneLine(resolve(path))} does not exist. Create it, or name another with --cwd.`,
    );
  }
  throw new UsageError(`${oneLine(path)} is a file. Name a folder with --cwd.`);
}

/** Text cut down to what a loop's name may hold. */
export function nameFrom(text: string): string {
  return (
    text
      .replace(/[^\w-]+/g, '-')
      .replace(/^-+|-+$/g, '')
      .slice(0, 40) || 'loop'
  );
}

/** Takes a folder away in one step, so that nothing finds it half deleted. */
export function discardFolder(paths: LoopPaths): void {
  const trash = join(paths.root, `.removed-${paths.name}-${process.pid}`);
  renameSync(paths.dir, trash);
  rmSync(trash, { recursive: true, force: true, maxRetries: 5 });
}

/** Why a loop with this spec cannot run beside `other`; null if it can. */
function conflictBetween(other: LoopSpec, spec: LoopSpec): string | null {
  const attach = `Attach with: claude-loop attach ${other.name}`;
  if (other.name === spec.name)
    return spec.kind === 'watch'
      ? `${other.name} is already running. End it with: claude-loop stop ${other.name}`
      : `${other.name} is already running. ${attach}, or give the new loop another --name.`;
  if (other.kind === 'watch' && spec.kind === 'watch') {
    const same = other.tmux.socket === spec.tmux.socket && other.tmux.session === spec.tmux.session;
    return same
      ? `${other.name} already watches that session. End it with: claude-loop stop ${other.name}`
      : null;
  }
  if (other.kind !== 'session' || spec.kind !== 'session' || spec.forced) return null;
  const same = other.cwd === spec.cwd && other.config.agent === spec.config.agent;
  return same
    ? `${other.name} is already running in this folder. ${attach}, or add --force for a second loop.`
    : null;
}

function refuseConflicts(root: string, spec: LoopSpec): void {
  for (const loop of ourLoops(root)) {
    // A kernel that is still alive after its pane has gone does not block a new loop.
    const live = isRunning(loop) && (awaitsFirstKernel(loop) || outlivesKernel(loop.spec, loop.snapshot));
    const refusal = live ? conflictBetween(loop.spec, spec) : null;
    if (refusal !== null) throw new LoopError(refusal);
  }
}

/** Call in `prepare`, with the loop as a resume first saw it. A stop or a removal that has come since then wins. */
export function refuseIfStoppedSince({ paths, snapshot: { ending } }: Loop): void {
  if (ending === null) return;
  const now = peekLoop(paths);
  if (!isOurs(now) || (now.snapshot.ending ?? ending).cause !== ending.cause)
    throw new LoopError(`${paths.name} was stopped or removed while it was starting, so it was not started.`);
}

async function prepareFolder(
  paths: LoopPaths,
  env: Environment,
  prepare: () => Promise<void> | void,
  sweep: Sweep,
): Promise<void> {
  mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
  const kernelLock = await takeKernelLock(paths, LAST_KERNEL_MS);
  try {
    const earlier = peekLoop(paths);
    if (isOurs(earlier)) await sweep(earlier, env);
    await prepare();
  } finally {
    kernelLock.release();
  }
}

/**
 * Starts a loop of any kind: `prepare` writes its spec and starts whatever its kernel needs. One start
 * runs at a time, so that two can never both find a name or a folder free.
 */
export async function launchLoop(
  paths: LoopPaths,
  spec: LoopSpec,
  env: Environment,
  prepare: () => Promise<void> | void,
  sweep = sweepProcesses,
): Promise<Started> {
  try {
    mkdirSync(paths.root, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new LoopError(
      `The state root cannot be made (${messageOf(error)}). Set CLAUDE_LOOP_STATE_ROOT to a folder that you can write.`,
    );
  }
  const lock = await awaitLock(join(paths.root, '.start-lock'), START_LOCK_WAIT_MS);
  if (lock === null)
    throw new LoopError('Another claude-loop start has been running for two minutes. End it and try again.');
  const created = !existsSync(paths.dir);
  try {
    refuseConflicts(paths.root, spec);
    await prepareFolder(paths, env, prepare, sweep).catch((error: unknown) => {
      if (created) discardFolder(paths);
      throw error;
    });
  } finally {
    lock.release();
  }
  const kernel = spawnKernel(paths, env);
  await pollFor(
    FIRST_KERNEL_MS,
    () => !isAlive(kernel) || openLoop(paths.root, paths.name).snapshot.writtenAtMs > 0,
  );
  const loop = openLoop(paths.root, paths.name);
  if (loop.snapshot.writtenAtMs === 0 && !isAlive(kernel)) {
    await sweep(loop, env);
    throw new LoopError(`${paths.name} did not start. See why in ${paths.log}`);
  }
  return { loop, created };
}

/** The loop that had this name before, if it is of this kind. Any other folder of that name is refused. */
export function earlierSpec<Kind extends LoopSpec['kind']>(
  paths: LoopPaths,
  kind: Kind,
): Extract<LoopSpec, { kind: Kind }> | null {
  if (peekLoop(paths) === null) return null;
  const spec = readSpec(paths);
  if (spec.kind === kind) return spec as Extract<LoopSpec, { kind: Kind }>;
  throw new LoopError(
    `${paths.name} is the name of a ${spec.kind} loop. Choose another, or remove it with: claude-loop rm ${paths.name}`,
  );
}
