// Stopping and removing loops of any kind.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { LoopError } from '../../contract/errors.ts';
import type { Conclusion } from '../../contract/goal-ledger.ts';
import type { Ending } from '../../contract/snapshot.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { plural } from '../../core/text.ts';
import { remainsOf } from '../../goal/at-rest.ts';
import type { Vault } from '../../goal/vault/vault.ts';
import { endedSnapshot, STOPPED } from '../../loop/ending.ts';
import { askKernel } from '../../loop/socket-client.ts';
import { writeAtomic } from '../../store/files.ts';
import { appendEvent } from '../../store/journal.ts';
import { inspectPlate, writeSnapshot } from '../../store/loop-files.ts';
import { loopPaths } from '../../store/paths.ts';
import { awaitExit, isAlive } from '../../store/processes.ts';
import { forgetEnvironment, seizeLoop } from './kernels.ts';
import { sweepLoop } from './kinds.ts';
import { isRunning, type Loop, openLoop, ourLoops } from '../loops.ts';
import { discardFolder } from './start.ts';

const STOP_ANSWER_MS = 8000;

/** Ends whatever the loop has running, and keeps its folder. */
export async function stopLoop(root: string, env: NodeJS.ProcessEnv, name: string): Promise<Loop> {
  const { paths, snapshot } = openLoop(root, name);
  const { kernel } = snapshot.processes;
  const obeyed =
    isAlive(kernel) && (await askKernel(paths.socket, { verb: 'stop' }, STOP_ANSWER_MS)) !== null;
  if (obeyed) await awaitExit([kernel], STOP_ANSWER_MS);
  return endLoop(root, env, name, STOPPED, null);
}

/** Ends a loop of any kind at once. A goal can still be resumed. */
export async function killLoop(root: string, env: NodeJS.ProcessEnv, name: string): Promise<Loop> {
  const text = 'Killed on request';
  if (openLoop(root, name).plate.kind !== 'goal') return endLoop(root, env, name, { ...STOPPED, text }, null);
  return endLoop(root, env, name, { cause: 'finished', text, output: null }, { outcome: 'killed', text });
}

async function endLoop(
  root: string,
  env: NodeJS.ProcessEnv,
  name: string,
  ending: Ending,
  conclusion: Conclusion | null,
): Promise<Loop> {
  // Any other ending is written over, so that nothing brings the loop back by itself.
  const hasEnded = ({ snapshot }: Loop): boolean =>
    ['finished', ending.cause].includes(snapshot.ending?.cause ?? '');
  const loop = openLoop(root, name);
  const { paths } = loop;
  if (hasEnded(loop)) return loop;
  const lock = await seizeLoop(paths, 0);
  try {
    const last = openLoop(root, name);
    if (hasEnded(last)) return last;
    const swept = await sweepLoop(paths, last.plate, last.snapshot, env, conclusion);
    for (const path of [paths.pid, paths.socket]) rmSync(path, { force: true });
    if (last.snapshot.ending === null)
      appendEvent(paths.journal, { type: 'loop.ended', cause: ending.cause });
    writeSnapshot(paths, endedSnapshot(swept, ending));
  } finally {
    lock.release();
  }
  return openLoop(root, name);
}

/** Stops a loop, and takes a goal's worktrees and branches out of the user's repository. */
async function dismantle({ paths, plate }: Loop, env: NodeJS.ProcessEnv, force: boolean): Promise<void> {
  const vault = (): Vault | undefined =>
    plate.kind === 'goal' ? remainsOf(paths, plate, env)?.vault : undefined;
  const unmerged = force ? [] : ((await vault()?.unmerged()) ?? []);
  if (unmerged.length > 0) {
    throw new LoopError(
      `${plate.name} has unmerged work on ${unmerged.join(', ')}. To delete it all the same: claude-loop rm ${plate.name} --force`,
    );
  }
  await stopLoop(paths.root, env, plate.name);
  await vault()?.removeWorktrees();
  await vault()?.removeBranches();
}

export async function removeLoop(
  root: string,
  env: NodeJS.ProcessEnv,
  name: string,
  force: boolean,
): Promise<void> {
  const paths = loopPaths(root, name);
  const { kind } = inspectPlate(paths);
  if (force && !existsSync(paths.dir)) return;
  const debris = kind === 'unreadable' || (kind === 'absent' && existsSync(paths.lock));
  if (!(debris && force)) {
    const { queued } = openLoop(root, name).status;
    if (queued > 0 && !force) {
      throw new LoopError(
        `${name} has ${plural(queued, 'undelivered item')}. To delete it all the same: claude-loop rm ${name} --force`,
      );
    }
    await dismantle(openLoop(root, name), env, force);
  }
  forgetEnvironment(paths);
  // They live outside the folder when its path is too long for them.
  for (const socket of [paths.socket, paths.tmuxSocket]) rmSync(socket, { force: true });
  discardFolder(paths);
}

/** A goal that could be resumed, or whose work is in a worktree. */
export function hasGoalLeft({ goal, outcome }: LoopStatus): boolean {
  return (
    goal !== null && goal.sim === null && (outcome !== 'done' || goal.work.some(({ isolated }) => isolated))
  );
}

/** Stopped loops, less those that hold work or are due to come back. */
export function prunable(root: string): { removable: Loop[]; kept: Loop[] } {
  const stopped = ourLoops(root).filter((loop) => !isRunning(loop));
  const wanted = ({ status, plate, snapshot }: Loop): boolean =>
    status.queued > 0 ||
    hasGoalLeft(status) ||
    (plate.config.autostart && snapshot.ending?.cause !== 'stopped');
  return { removable: stopped.filter((loop) => !wanted(loop)), kept: stopped.filter(wanted) };
}

/** Deletes what a removal that was cut short left behind. */
export function emptyTrash(root: string): void {
  const names = existsSync(root) ? readdirSync(root) : [];
  for (const name of names.filter((entry) => entry.startsWith('.removed-')))
    rmSync(join(root, name), { recursive: true, force: true });
}

/** Zen is a file, so that it holds across restarts and works with `touch`. Null toggles it. Gives whether it is on. */
export async function setZen(root: string, name: string, on: boolean | null): Promise<boolean> {
  const { paths } = openLoop(root, name);
  const wanted = on ?? !existsSync(paths.zen);
  if (wanted) writeAtomic(paths.zen, '');
  else rmSync(paths.zen, { force: true });
  // So that the hold is in force by the time that this returns.
  await askKernel(paths.socket, { verb: 'status' });
  return wanted;
}
