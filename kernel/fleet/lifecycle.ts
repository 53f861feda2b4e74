import { existsSync, rmSync } from 'node:fs';
import { withoutParentMarkers } from '../claude/environment.ts';
import { LoopError } from '../contract/errors.ts';
import { plural } from '../core/text.ts';
import { endedSnapshot, STOPPED, tearDown } from '../loop/ending.ts';
import { askKernel } from '../loop/socket-client.ts';
import { type Launch, planLaunch } from '../session/launch.ts';
import { appendEvent } from '../store/journal.ts';
import { type Lock, tryLock } from '../store/lock.ts';
import { inspectPlate, writeSnapshot } from '../store/loop-files.ts';
import { type LoopPaths, loopPaths } from '../store/paths.ts';
import { awaitExit, isAlive, signal } from '../store/processes.ts';
import { ensureSupervisor } from '../store/supervisor-files.ts';
import { pollFor } from '../store/waiting.ts';
import { configure, storedOverrides } from './config/loop-config.ts';
import { forgetEnvironment, loopEnvironment, tmuxOf } from './kernels.ts';
import { isRunning, type Loop, openLoop } from './loops.ts';
import { discardFolder, launchLoop, realFolder, type Started } from './start.ts';

const STOP_ANSWER_MS = 8000;
const SEIZE_MS = 20_000;

/** Takes the place of a loop's kernel, killing one that will not give way. */
export async function seizeLoop(paths: LoopPaths): Promise<Lock> {
  const lock = await pollFor(SEIZE_MS, () => {
    signal(openLoop(paths.root, paths.name).snapshot.processes.kernel, 'SIGKILL');
    return tryLock(paths.lock);
  });
  if (lock === null)
    throw new LoopError(`Another command is working on ${paths.name}. Try again in a moment.`);
  return lock;
}

/** Ends Claude, tmux and the kernel, and keeps the loop's folder. */
export async function stopLoop(root: string, env: NodeJS.ProcessEnv, name: string): Promise<Loop> {
  const { paths, snapshot } = openLoop(root, name);
  const { kernel } = snapshot.processes;
  const obeyed =
    isAlive(kernel) && (await askKernel(paths.socket, { verb: 'stop' }, STOP_ANSWER_MS)) !== null;
  if (obeyed) await awaitExit([kernel], STOP_ANSWER_MS);
  if (openLoop(root, name).snapshot.ending !== null) return openLoop(root, name);

  const lock = await seizeLoop(paths);
  try {
    const last = openLoop(root, name);
    await tearDown(tmuxOf(last.plate, env), paths, last.snapshot.processes);
    for (const path of [paths.pid, paths.socket]) rmSync(path, { force: true });
    appendEvent(paths.journal, { type: 'loop.ended', cause: STOPPED.cause });
    writeSnapshot(paths, endedSnapshot(last.snapshot, STOPPED));
  } finally {
    lock.release();
  }
  return openLoop(root, name);
}

export async function removeLoop(
  root: string,
  env: NodeJS.ProcessEnv,
  name: string,
  force: boolean,
): Promise<void> {
  const paths = loopPaths(root, name);
  const { kind } = inspectPlate(paths);
  const debris = kind === 'unreadable' || (kind === 'absent' && existsSync(paths.lock));
  if (!(debris && force)) {
    const { queued } = openLoop(root, name).status;
    if (queued > 0 && !force) {
      throw new LoopError(
        `${name} has ${plural(queued, 'undelivered item')}. To delete it all the same: claude-loop rm ${name} --force`,
      );
    }
    await stopLoop(root, env, name);
  }
  forgetEnvironment(paths);
  discardFolder(paths);
}

/** Starts a loop again from its plate, with its conversation. A running one is stopped first, once all has been checked. */
export async function relaunchLoop(
  root: string,
  callerEnv: NodeJS.ProcessEnv,
  name: string,
): Promise<Started> {
  const loop = openLoop(root, name);
  const { paths, plate } = loop;
  const cwd = realFolder(plate.cwd);
  const env = withoutParentMarkers((await loopEnvironment(paths, plate, callerEnv)) ?? callerEnv);
  const settings = configure(paths, cwd, storedOverrides(paths, plate));
  const { config, variables } = settings;
  const spec = {
    cwd,
    config,
    variables,
    claudeArgs: plate.claudeArgs,
    env,
    continuing: true,
    size: null,
    demo: plate.demo,
  };
  const forced = plate.forced || isRunning(loop);
  const plan = (): Launch => planLaunch(paths, { ...spec, forced, wait: config.wait ?? false });
  const planned = plan().env;
  const missing = plate.credentialNames.filter((variable) => (planned[variable] ?? '') === '');
  if (missing.length > 0) {
    throw new LoopError(
      `${name} ran with ${missing.join(' and ')}, not set here, so it might spend another account. Resume it from a shell that has ${missing.length > 1 ? 'them' : 'it'}.`,
    );
  }
  await stopLoop(root, callerEnv, name);
  // Planned again, as the conversation may have moved on while it stopped.
  const started = await launchLoop(paths, plan(), settings);
  ensureSupervisor(root, env);
  return started;
}
