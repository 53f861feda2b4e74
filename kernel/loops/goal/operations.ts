import { UsageError } from '../../contract/errors.ts';
import { requireCredentials } from '../lifecycle/kernels.ts';
import type { KindOperations } from '../lifecycle/kind.ts';
import { isRunning, type Loop } from '../lifecycle/stored-loops.ts';
import { resumeGoal } from './resume.ts';
import { killGoal, stopGoal } from './stop.ts';

export const goalOperations: KindOperations = {
  stop: ({ paths }, env) => stopGoal(paths.root, env, paths.name),
  kill: ({ paths }, env) => killGoal(paths.root, env, paths.name),
  resume: (loop, env) => resumeGoal(loop.paths.root, env, loop.paths.name, {}, loop),

  async restart(loop, env, fresh): Promise<Loop> {
    const { root, name } = loop.paths;
    if (loop.status.outcome === 'done')
      throw new UsageError(`${name} is done, so there is nothing to restart.`);
    requireCredentials(loop.spec, env);
    if (isRunning(loop)) await stopGoal(root, env, name);
    return resumeGoal(root, env, name, { fresh }, loop);
  },
};
