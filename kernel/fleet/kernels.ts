// Starting a loop's kernel, and the environment to start it with.
import { type Environment, withoutParentMarkers } from '../claude/environment.ts';
import type { Plate } from '../contract/plate.ts';
import type { ProcessId } from '../contract/snapshot.ts';
import { Tmux } from '../mux/tmux.ts';
import type { LoopPaths } from '../store/paths.ts';
import { spawnDetached } from '../store/processes.ts';

/** Environments that this process has seen, by loop folder. They are never written to disk. */
const remembered = new Map<string, Environment>();

export function tmuxOf(plate: Plate, env: NodeJS.ProcessEnv): Tmux {
  return new Tmux(plate.mux, plate.tmux.socket, env);
}

/** The environment that a loop was started with: from its tmux server, else from memory; null if both are gone. */
export async function loopEnvironment(
  paths: LoopPaths,
  plate: Plate,
  env: NodeJS.ProcessEnv,
): Promise<Environment | null> {
  const live = await tmuxOf(plate, env)
    .environment()
    .catch(() => null);
  if (live !== null) remembered.set(paths.dir, live);
  return remembered.get(paths.dir) ?? null;
}

export function forgetEnvironment(paths: LoopPaths): void {
  remembered.delete(paths.dir);
}

export function spawnKernel(paths: LoopPaths, env: Environment): ProcessId | null {
  return spawnDetached('kernel.js', [paths.root, paths.name], env, paths.log);
}

/** Starts a kernel for a loop that has lost its own. If the pane has gone too, that kernel records so and exits. */
export async function reviveKernel(
  paths: LoopPaths,
  plate: Plate,
  env: NodeJS.ProcessEnv,
): Promise<ProcessId | null> {
  return spawnKernel(paths, (await loopEnvironment(paths, plate, env)) ?? withoutParentMarkers(env));
}
