// What the fleet must know about each kind of loop when its kernel cannot be asked.
import { existsSync } from 'node:fs';
import type { PanePlate, Plate } from '../contract/plate.ts';
import type { Snapshot } from '../contract/snapshot.ts';
import { tearDown } from '../loop/ending.ts';
import { Tmux } from '../mux/tmux.ts';
import { sweepChildren } from '../store/children.ts';
import type { LoopPaths } from '../store/paths.ts';
import { isAlive } from '../store/processes.ts';

export function tmuxOf(plate: PanePlate, env: NodeJS.ProcessEnv): Tmux {
  return new Tmux(plate.mux, plate.tmux.socket, env);
}

/** Whether a new kernel would find anything to carry on with. */
export function outlivesKernel(plate: Plate, { processes: { proxy, claude } }: Snapshot): boolean {
  switch (plate.kind) {
    case 'session':
      return proxy === null && claude === null
        ? existsSync(plate.tmux.socket)
        : isAlive(proxy) || isAlive(claude);
    case 'watch':
      return plate.watch.owner === null || isAlive(plate.watch.owner);
  }
}

/** Ends every process on the loop's record that is its own. The caller holds the kernel's lock. */
export async function sweepLoop(
  paths: LoopPaths,
  plate: Plate,
  snapshot: Snapshot,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  sweepChildren(paths.children);
  if (plate.kind === 'session') await tearDown(tmuxOf(plate, env), paths, snapshot.processes);
}
