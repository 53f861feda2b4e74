// Starts and stops the daemon, which supervises loops when the app is not running.
import { mkdirSync, rmSync } from 'node:fs';
import { withoutParentMarkers } from '../claude/environment.ts';
import { LoopError } from '../contract/errors.ts';
import { writeAtomic } from '../platform/files/files.ts';
import { awaitExit, identify } from '../platform/processes/processes.ts';
import {
  askSupervisor,
  killHungSupervisor,
  type SupervisorInfo,
} from '../platform/state/supervisor-client.ts';
import { spawnDaemon, supervisorPaths } from '../platform/state/supervisor-files.ts';
import { pollFor } from '../platform/waiting.ts';

const DAEMON_WAIT_MS = 20_000;

/** Starts the daemon unless a supervisor is running already, and returns the supervisor. */
export async function startDaemon(root: string, env: NodeJS.ProcessEnv): Promise<SupervisorInfo> {
  rmSync(supervisorPaths(root).stopped, { force: true });
  const running = await askSupervisor(root, 'stay');
  if (running !== null) return running;
  await killHungSupervisor(root);
  spawnDaemon(root, withoutParentMarkers(env), true);
  const started = await pollFor(DAEMON_WAIT_MS, () => askSupervisor(root, 'stay'));
  if (started === null)
    throw new LoopError(`The daemon did not start. See why in ${supervisorPaths(root).log}`);
  return started;
}

/** Stops the daemon, and keeps it from starting again until the user asks. Returns who was supervising. */
export async function stopDaemon(root: string): Promise<SupervisorInfo | null> {
  const paths = supervisorPaths(root);
  mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
  writeAtomic(paths.stopped, '');
  const running = await askSupervisor(root, 'yield');
  if (running === null) await killHungSupervisor(root);
  else if (running.host === 'daemon') await awaitExit([identify(running.pid)], DAEMON_WAIT_MS);
  return running;
}

/** False if the app was not running. */
export async function quitApp(root: string): Promise<boolean> {
  const running = await askSupervisor(root, 'quit');
  if (running?.host !== 'app') return false;
  await awaitExit([identify(running.pid)], DAEMON_WAIT_MS);
  return true;
}
