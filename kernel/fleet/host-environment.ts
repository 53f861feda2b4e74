import { userInfo } from 'node:os';
import { loginEnvironment } from '../claude/login-environment.ts';
import { findExecutable } from '../store/processes.ts';

const TOOLS = ['claude', 'tmux'];

function accountShell(): string | undefined {
  try {
    return userInfo().shell ?? undefined;
  } catch {
    // A container may have no entry for its user.
    return undefined;
  }
}

/**
 * The environment for the loops that a page or the tray starts. A dock or a service manager gives a bare
 * one, so the login shell is asked. A terminal's is the user's choice, and at most gains folders on its PATH.
 */
export async function hostEnvironment(root: string, env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  const fromTerminal = !['', 'dumb'].includes(env.TERM ?? '');
  const equipped = fromTerminal && TOOLS.every((tool) => findExecutable(tool, env) !== null);
  if (equipped || process.platform === 'win32') return env;
  const login = await loginEnvironment({ SHELL: accountShell(), ...env });
  return fromTerminal ? { ...env, PATH: login.PATH } : { ...login, CLAUDE_LOOP_STATE_ROOT: root };
}
