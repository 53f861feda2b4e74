import { loginEnvironment } from '../claude/login-environment.ts';
import { findExecutable } from '../store/processes.ts';

const TOOLS = ['claude', 'tmux'];
/** The environments that this has made, which need no second shell. */
const completed = new WeakSet<NodeJS.ProcessEnv>();

/**
 * The environment for the loops that a page or the tray starts. A dock or a service manager gives a bare
 * one, so the login shell is asked. A terminal's is the user's choice, and at most gains folders on its PATH.
 */
export async function hostEnvironment(root: string, env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  const fromTerminal = !['', 'dumb'].includes(env.TERM ?? '');
  const equipped = fromTerminal && TOOLS.every((tool) => findExecutable(tool, env) !== null);
  if (equipped || completed.has(env) || process.platform === 'win32') return env;
  const login = await loginEnvironment(env);
  const whole = fromTerminal ? { ...env, PATH: login.PATH } : { ...login, CLAUDE_LOOP_STATE_ROOT: root };
  completed.add(whole);
  return whole;
}
