import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findClaude } from '../claude/command.ts';
import { prepareSandbox, scratchPath } from '../claude/scratch-home.ts';
import { LoopError } from '../contract/errors.ts';
import { isRunning, type Loop, ourLoops, peekLoop } from '../loops/lifecycle/stored-loops.ts';
import { removeLoop } from '../loops/remove.ts';
import { startLoop, type StartRequest } from '../loops/session/start.ts';
import { readIfPresent } from '../platform/files/files.ts';
import { INSTALL_ROOT } from '../platform/install.ts';
import { isAlive, signal, spawnDetached } from '../platform/processes/processes.ts';
import { demoHome, loopPaths } from '../platform/state/paths.ts';
import { ensureSupervisor } from '../platform/state/supervisor-files.ts';
import { findMux } from '../platform/tmux/tmux.ts';
import { pollFor } from '../platform/waiting.ts';

const API_START_MS = 20_000;
/** Short, so that the hold can be watched running out. */
export const DEMO_HOLD_SECONDS = 12;

type DemoPath = 'dir' | 'home' | 'project' | 'todo' | 'repository' | 'url' | 'log';

export function demoPaths(root: string): Record<DemoPath, string> {
  const home = demoHome(root);
  const dir = dirname(home);
  const project = join(dir, 'project');
  return {
    dir,
    project,
    home,
    todo: join(project, 'todo'),
    repository: join(dir, 'greetings'),
    url: join(dir, 'url'),
    log: join(dir, 'log'),
  };
}

/** The Claude Code that a checkout is tested with, or else the user's own. */
function claudeForDemo(env: NodeJS.ProcessEnv): string {
  const ofCheckout = join(INSTALL_ROOT, 'node_modules', '.bin', 'claude');
  return existsSync(ofCheckout) ? ofCheckout : findClaude(env);
}

function isDemo({ spec }: Loop): boolean {
  return spec.kind === 'session' && spec.demo;
}

export function freeName(root: string, stem: string): string {
  for (let attempt = 1; ; attempt++) {
    const name = attempt === 1 ? stem : `${stem}-${attempt}`;
    if (peekLoop(loopPaths(root, name)) === null) return name;
  }
}

export async function removeDemoBacklog(root: string, env: NodeJS.ProcessEnv): Promise<void> {
  const { repository } = demoPaths(root);
  const folder = existsSync(repository) ? realpathSync(repository) : null;
  for (const { spec } of ourLoops(root).filter((loop) => loop.spec.cwd === folder))
    await removeLoop(root, env, spec.name, true);
}

/** Starts the real Claude Code against a scripted API, in a scratch project and with none of the user's settings. */
export async function startDemo(
  root: string,
  env: NodeJS.ProcessEnv,
  size: StartRequest['size'] = null,
): Promise<Loop> {
  const earlier = ourLoops(root).find(isDemo);
  if (earlier !== undefined && isRunning(earlier)) return earlier;
  const mux = findMux(env);
  const path = scratchPath(claudeForDemo(env), mux, env);
  if (earlier !== undefined) await removeLoop(root, env, earlier.paths.name, true);
  await removeDemoBacklog(root, env);

  const demo = demoPaths(root);
  rmSync(demo.dir, { recursive: true, force: true });
  mkdirSync(demo.todo, { recursive: true, mode: 0o700 });
  // The nearest config file wins, so none of the user's applies.
  writeFileSync(join(demo.project, '.claude-loop.yaml'), '');
  const name = freeName(root, 'demo');
  const director = spawnDetached('demo.js', [root, name], { PATH: path, HOME: demo.home }, demo.log);
  try {
    const apiUrl = await pollFor(
      API_START_MS,
      () => readIfPresent(demo.url) ?? (isAlive(director) ? null : ''),
    );
    if (apiUrl === null || apiUrl === '')
      throw new LoopError(`The demo's scripted API did not start. See why in ${demo.log}`);
    const cwd = realpathSync(demo.project);
    // The daemon is started here so that it gets the user's desktop environment, and not the demo's.
    ensureSupervisor(root, env);
    const sandbox = { ...prepareSandbox({ home: demo.home, apiUrl, trusted: [cwd], path }), MUX_CMD: mux };
    const flags = {
      CL_CHECK_CMD: 'ls todo/*.txt',
      CL_INTERVAL: '2',
      CL_WAIT: '0',
      CL_PRESENCE_HOLD_SEC: String(DEMO_HOLD_SECONDS),
      CL_PERMISSION_MODE: 'dontAsk',
    };
    return (
      await startLoop(root, sandbox, {
        name,
        cwd,
        flags,
        claudeArgs: ['--allowedTools', 'Bash(mv *)'],
        attaching: false,
        force: false,
        size,
        demo: true,
      })
    ).loop;
  } catch (error) {
    signal(director, 'SIGTERM');
    throw error;
  }
}
