import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { withoutParentMarkers } from '../claude/environment.ts';
import { hasCode, LoopError, messageOf, UsageError } from '../contract/errors.ts';
import { oneLine } from '../core/text.ts';
import { type Launch, planLaunch, type SessionSpec } from '../session/launch.ts';
import type { Variables } from '../store/env-file.ts';
import { awaitLock } from '../store/lock.ts';
import { readPlate } from '../store/loop-files.ts';
import { type LoopPaths, loopPaths, shortHash } from '../store/paths.ts';
import { isAlive } from '../store/processes.ts';
import { ensureSupervisor } from '../store/supervisor-files.ts';
import { pollFor } from '../store/waiting.ts';
import { configure, freshOverrides, type LoopConfig, storedOverrides } from './config/loop-config.ts';
import { spawnKernel, tmuxOf } from './kernels.ts';
import { FIRST_KERNEL_MS, isOurs, isRunning, type Loop, openLoop, ourLoops, peekLoop } from './loops.ts';

const START_LOCK_WAIT_MS = 120_000;

export interface StartRequest {
  name: string | null;
  cwd: string;
  /** The start's flags, each as the variable of its setting. */
  flags: Variables;
  claudeArgs: string[];
  attaching: boolean;
  /** Start even though this folder has a loop. */
  force: boolean;
  size: SessionSpec['size'];
  demo?: boolean;
}

export interface Started {
  loop: Loop;
  resumed: boolean;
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

function automaticName(cwd: string): string {
  const project = basename(cwd)
    .replace(/[^\w-]+/g, '-')
    .replace(/^-+|-+$/g, '')
    .slice(0, 40);
  return `cl-${project === '' ? 'loop' : project}-${shortHash(`${cwd}:${basename(cwd)}-claude`, 6)}`;
}

/** Takes a folder away in one step, so that nothing finds it half deleted. */
export function discardFolder(paths: LoopPaths): void {
  const trash = join(paths.root, `.removed-${paths.name}-${process.pid}`);
  renameSync(paths.dir, trash);
  rmSync(trash, { recursive: true, force: true, maxRetries: 5 });
}

function refuseRivals(paths: LoopPaths, launch: Launch): void {
  const force = launch.plate.forced;
  const running = ourLoops(paths.root).filter(isRunning);
  if (running.some((loop) => loop.paths.name === paths.name)) {
    const other = force ? ', or give the new one a --name' : '';
    throw new LoopError(
      `${paths.name} is already running. Attach with: claude-loop attach ${paths.name}${other}`,
    );
  }
  const rival = running.find(({ plate }) => plate.cwd === launch.plate.cwd)?.paths.name;
  if (rival === undefined || force) return;
  throw new LoopError(
    `${rival} is already running in this folder. Attach with: claude-loop attach ${rival}, or add --force for a second loop.`,
  );
}

async function runLaunch(paths: LoopPaths, launch: Launch, settings: LoopConfig): Promise<void> {
  mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
  // The last run's kernel may still be clearing up, and would take the new server with it.
  const kernelLock = await awaitLock(paths.lock, FIRST_KERNEL_MS);
  if (kernelLock === null)
    throw new LoopError(
      `The last kernel of ${paths.name} has not exited. Run: claude-loop stop ${paths.name}`,
    );
  try {
    if (existsSync(paths.tmuxSocket)) await tmuxOf(launch.plate, launch.env).killServer();
    rmSync(paths.tmuxSocket, { force: true });
    settings.save();
    await launch.run();
  } finally {
    kernelLock.release();
  }
}

/** Starts Claude and its kernel. One start runs at a time, so that two can never both find the folder free. */
export async function launchLoop(paths: LoopPaths, launch: Launch, settings: LoopConfig): Promise<Started> {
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
    refuseRivals(paths, launch);
    await runLaunch(paths, launch, settings).catch((error: unknown) => {
      if (created) discardFolder(paths);
      throw error;
    });
  } finally {
    lock.release();
  }
  const kernel = spawnKernel(paths, launch.env);
  await pollFor(
    FIRST_KERNEL_MS,
    () => !isAlive(kernel) || openLoop(paths.root, paths.name).snapshot.writtenAtMs > 0,
  );
  const loop = openLoop(paths.root, paths.name);
  if (loop.snapshot.writtenAtMs === 0 && !isAlive(kernel)) {
    await tmuxOf(launch.plate, launch.env).killServer();
    throw new LoopError(`The kernel of ${paths.name} did not start. See why in ${paths.log}`);
  }
  return { loop, resumed: launch.resumed, created };
}

export async function startLoop(
  root: string,
  callerEnv: NodeJS.ProcessEnv,
  request: StartRequest,
): Promise<Started> {
  const cwd = realFolder(request.cwd);
  const paths = loopPaths(root, request.name ?? automaticName(cwd));
  const earlier = peekLoop(paths);
  // For a folder that is not ours, this says why it cannot be used.
  if (earlier !== null && !isOurs(earlier)) readPlate(paths);
  const env = withoutParentMarkers(callerEnv);
  const pinned = isOurs(earlier) ? storedOverrides(paths, earlier.plate).pinned : {};
  const settings = configure(paths, cwd, freshOverrides(request.flags, env, pinned), process.cwd());
  const { config, variables } = settings;
  const { claudeArgs, size, force: forced, demo = false } = request;
  const wait = config.wait ?? request.attaching;
  const launch = planLaunch(paths, {
    cwd,
    config,
    variables,
    claudeArgs,
    env,
    wait,
    continuing: false,
    size,
    forced,
    demo,
  });
  const started = await launchLoop(paths, launch, settings);
  if (isRunning(started.loop)) ensureSupervisor(root, env);
  return started;
}

/** Waits until Claude's prompt is ready, something blocks it, or it has exited. */
export async function awaitBoot({ paths, plate }: Loop): Promise<Loop> {
  const waitMs = (Math.max(plate.config.bootGraceSeconds, plate.config.bootMinSeconds) + 10) * 1000;
  await pollFor(waitMs, () => openLoop(paths.root, paths.name).status.state !== 'boot');
  return openLoop(paths.root, paths.name);
}
