import type { Notice } from '../contract/fleet-api.ts';
import { findExecutable } from '../store/processes.ts';
import { runProgram } from '../store/run-command.ts';

const TIMEOUT_MS = 10_000;
const APPLESCRIPT = 'on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run';

/** Shows a notice with the system's own tool, for when the app is not running. With no such tool it does nothing. */
export async function showDesktopNotice({ title, body }: Notice, env: NodeJS.ProcessEnv): Promise<void> {
  const escaped = body
    .replaceAll('\\', '\\\\')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  const [tool, args] =
    process.platform === 'darwin'
      ? ['osascript', ['-e', APPLESCRIPT, '--', title, body]]
      : ['notify-send', ['--app-name=claude-loop', '--', title, escaped]];
  const file = findExecutable(tool, env);
  if (file !== null) await runProgram(file, args, { cwd: '/', env, timeoutMs: TIMEOUT_MS });
}
