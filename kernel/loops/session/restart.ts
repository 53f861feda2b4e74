// Starting a session again from its spec, with its own conversation or a new one.
import { permissionModeIn } from '../../claude/arguments.ts';
import type { Environment } from '../../claude/environment.ts';
import { configure, storedOverrides } from '../../config/loop-config.ts';
import type { SessionSpec } from '../../contract/loop-spec.ts';
import { projectOf } from '../../contract/workspace-settings.ts';
import { requireCredentials } from '../lifecycle/kernels.ts';
import { realFolder, refuseIfStoppedSince } from '../lifecycle/launch.ts';
import { stopLoop } from '../lifecycle/stop.ts';
import { isRunning, type Loop } from '../lifecycle/stored-loops.ts';
import { type Launch, planLaunch } from './plan-launch.ts';
import { launchSession } from './start.ts';
import { enterWorktree } from './worktree.ts';

export async function restartSession(
  loop: Loop,
  spec: SessionSpec,
  env: Environment,
  fresh: boolean,
): Promise<Loop> {
  const { paths } = loop;
  const cwd = realFolder(projectOf(spec));
  const settings = configure(paths, cwd, storedOverrides(paths, spec), env);
  const running = isRunning(loop);
  // What was asked in one folder is not carried on in another.
  const moves = spec.cwd !== loop.spec.cwd;
  const place =
    spec.worktree === null
      ? { cwd, env }
      : await enterWorktree(paths, { ...spec, cwd, config: settings.config }, env);
  const launched = spec.launchedWith ?? { ...spec, permissionMode: spec.config.permissionMode };
  const hadPermissionMode =
    spec.hadPermissionMode === true ||
    launched.permissionMode !== '' ||
    permissionModeIn(launched.claudeArgs) !== null;
  const plan = (): Launch =>
    planLaunch(paths, {
      ...{ ...settings, ...place, size: null },
      claudeArgs: spec.claudeArgs,
      credentialNames: spec.credentialNames,
      budgetFromUsd: spec.budgetFromUsd,
      hadPermissionMode,
      demo: spec.demo,
      forced: spec.forced || running,
      afkMode: loop.snapshot.waking.afkMode,
      conversation: fresh ? 'new' : 'own',
      continuesTurn:
        !moves && (running || !['stopped', 'exited'].includes(loop.snapshot.ending?.cause ?? '')),
    });
  requireCredentials(spec, plan().env);
  if (running) await stopLoop(paths.root, env, paths.name);
  // Planned again, as the conversation may have moved on while it stopped.
  const launch = plan();
  const run = (): Promise<void> => {
    refuseIfStoppedSince(loop);
    return launch.run();
  };
  return (await launchSession(paths, { ...launch, run }, settings)).loop;
}
