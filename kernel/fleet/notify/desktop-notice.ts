import { isUrgent } from '../../contract/notice-types.ts';
import type { Notice } from '../../contract/notice.ts';
import { oneLine } from '../../core/text.ts';
import { findExecutable } from '../../store/processes.ts';
import { runProgram } from '../../store/run-command.ts';
import type { Refusal } from './post.ts';

const TIMEOUT_MS = 10_000;
const APPLESCRIPT = 'on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run';
const SERVICE = 'org.freedesktop.Notifications';

/** Each tool that can show it, best first. */
function commandsFor(notice: Notice): [tool: string, args: string[]][] {
  const [title, body] = [oneLine(notice.title, 80), oneLine(notice.body, 240)];
  if (process.platform === 'darwin') return [['osascript', ['-e', APPLESCRIPT, '--', title, body]]];
  const markup = body.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const expiry = isUrgent(notice.type) ? '0' : '-1';
  // gdbus reads each argument as a GVariant, whose strings are written as JSON's are.
  const texts = ['', title, markup].map((text) => JSON.stringify(text));
  const call = [
    'call',
    '--session',
    '-d',
    SERVICE,
    '-o',
    '/org/freedesktop/Notifications',
    '-m',
    `${SERVICE}.Notify`,
  ];
  return [
    [
      'notify-send',
      ['--app-name=claude-loop', `--expire-time=${expiry}`, '--', title, markup.replaceAll('\\', '\\\\')],
    ],
    ['gdbus', [...call, '"claude-loop"', 'uint32 0', ...texts, '@as []', '@a{sv} {}', `int32 ${expiry}`]],
  ];
}

/** Shows a notice with the system's own tool, for when the app is not running. */
export async function showDesktopNotice(notice: Notice, env: NodeJS.ProcessEnv): Promise<Refusal | null> {
  for (const [tool, args] of commandsFor(notice)) {
    const file = findExecutable(tool, env);
    if (file === null) continue;
    const { code, fault, stderr } = await runProgram(file, args, { cwd: '/', env, timeoutMs: TIMEOUT_MS });
    if (code === 0) return null;
    if (process.platform === 'linux' && (env.DBUS_SESSION_BUS_ADDRESS ?? env.DISPLAY ?? '') === '')
      return { text: 'There is no desktop session here.', final: true };
    // One that timed out may have shown it.
    return { text: `${tool} ${fault ?? `failed: ${oneLine(stderr)}`}`, final: fault !== null };
  }
  return { text: 'Nothing here can show it. Run the app, or install notify-send.', final: true };
}
