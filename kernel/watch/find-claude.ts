import { readSessionFile } from '../claude/records.ts';
import { runProgram } from '../store/run-command.ts';

const PS_TIMEOUT_MS = 10_000;
const CLAUDE_COMMAND =
  /^(?:\S*\/)?(?:(?:node|bun|bash|sh) (?:-\S+ )*(?:\S*\/)?)?claude(?:\.exe|-code\/cli\.js)?(?: |$)/;

interface Process {
  pid: number;
  parent: number;
  command: string;
}

async function listProcesses(env: NodeJS.ProcessEnv): Promise<Process[]> {
  const options = { cwd: '/', env, timeoutMs: PS_TIMEOUT_MS, outputCharsMax: 64 * 1024 * 1024 };
  const { stdout, code, fault } = await runProgram(
    '/bin/ps',
    ['-A', '-ww', '-o', 'pid=,ppid=,args='],
    options,
  );
  if (code !== 0) throw new Error(`ps ${fault ?? 'failed'}`);
  return [...stdout.matchAll(/^\s*(\d+)\s+(\d+) (.*)$/gm)].map(([, pid, parent, command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    command: command.trim(),
  }));
}

/** The first of these panes that has Claude Code among its processes, and Claude's pid. */
export async function findClaude<Pane extends { pid: number }>(
  panes: Pane[],
  configDir: string,
  env: NodeJS.ProcessEnv,
): Promise<{ pane: Pane; pid: number } | null> {
  const all = await listProcesses(env);
  for (const pane of panes) {
    const family = all.filter(({ pid }) => pid === pane.pid);
    // The list grows as it is walked, so that it ends with every descendant.
    for (const { pid } of family) family.push(...all.filter(({ parent }) => parent === pid));
    const live = family.filter(({ command }) => !command.endsWith('<defunct>'));
    const claude =
      live.find(({ pid }) => readSessionFile(configDir, pid) !== null) ??
      live.findLast(({ command }) => CLAUDE_COMMAND.test(command));
    if (claude !== undefined) return { pane, pid: claude.pid };
  }
  return null;
}
