import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { type SettingName, SETTINGS } from '../contract/config.ts';
import { LoopError, UsageError } from '../contract/errors.ts';
import { parseSetting } from '../fleet/config/resolve.ts';
import { startDemo } from '../fleet/demo/start.ts';
import { removeLoop } from '../fleet/lifecycle.ts';
import { isRunning, type Loop, openLoop, requireRunning } from '../fleet/loops.ts';
import { awaitBoot, startLoop } from '../fleet/start.ts';
import type { Variables } from '../store/env-file.ts';
import { attach, hasTerminal, terminalSize } from './attach.ts';
import { describeWakes } from './describe.ts';
import {
  currentFolder,
  examples,
  fleet,
  type JsonOption,
  nameOrHere,
  report,
  root,
  say,
  warn,
} from './output.ts';

interface AttachOptions extends JsonOption {
  attach: boolean;
  detach?: boolean;
}

interface StartOptions extends AttachOptions {
  name?: string;
  cwd?: string;
  force?: boolean;
}

/** The flags that are settings. A switch gives the value that it stands for. */
const SETTING_FLAGS: [flags: string, setting: SettingName, help: string, value?: string][] = [
  [
    '--check-cmd <shell>',
    'checkCommand',
    'a shell snippet whose exit 0 means that there is work; `true` is a pure timer',
  ],
  ['--interval <seconds>', 'intervalSeconds', 'time between checks, such as 30, 90s or 5m (default: 30)'],
  ['--check-timeout <seconds>', 'checkTimeoutSeconds', 'end a check that takes longer (default: 30)'],
  [
    '--on-change <glob>',
    'onChange',
    'ask the check when such a file changes; with no check, that is the work (repeatable)',
  ],
  ['--schedule <cron>', 'schedule', 'wake at these times, in local time (repeatable)'],
  ['--message <text>', 'message', "say this in place of a random phrase; {output} quotes the check's output"],
  ['--pings <file>', 'pingsFile', 'a YAML file with wake phrases under ping_messages'],
  ['--no-startup-ping', 'noStartupPing', 'do not ask the check at boot', '1'],
  ['--wait', 'wait', 'begin with the 10-minute presence hold (the default when attaching)', '1'],
  ['--no-wait', 'wait', 'begin working at once (the default otherwise)', '0'],
  ['--resume', 'resume', "continue this loop's last conversation (the default)", '1'],
  ['--no-resume', 'resume', 'begin a new conversation', '0'],
  [
    '--permission-mode <mode>',
    'permissionMode',
    "Claude's permission mode; auto suits a loop that is left alone",
  ],
  ['--restart <when>', 'restart', 'on-failure resumes a Claude that has crashed (default: never)'],
  ['--autostart', 'autostart', 'bring the loop back after a reboot', '1'],
  ['--no-probe', 'probe', 'halt after ten failed retries, in place of probing slowly', '0'],
  [
    '--escalate-cmd <command>',
    'escalateCommand',
    'run this, with a message as its last argument, when recovery gives up',
  ],
  ['--agent <id>', 'agent', 'the aiball identity'],
  ['--consumer <id>', 'agent', 'the same as --agent'],
  ['--project <name>', 'project', 'the aiball project'],
  ['--role <role>', 'role', 'the aiball role: lead or crew'],
  ['--aiball-url <url>', 'aiballUrl', 'an aiball daemon over TCP'],
];

/** Adds the flags, and gives the variables that fill as they are parsed. */
function addSettingFlags(command: Command): Variables {
  const variables: Variables = {};
  for (const [flags, setting, help, fixed] of SETTING_FLAGS) {
    const option = new Option(flags, help);
    command.addOption(option).on(`option:${option.name()}`, (given: string) => {
      const value = fixed ?? (setting === 'pingsFile' ? resolve(currentFolder(), given) : given);
      parseSetting(setting, { value, label: option.long ?? flags });
      const variable = SETTINGS[setting].variable ?? '';
      const earlier = Array.isArray(SETTINGS[setting].fallback) ? variables[variable] : undefined;
      variables[variable] = earlier === undefined ? value : `${earlier}\n${value}`;
    });
  }
  return variables;
}

function addAttachFlags(command: Command): Command {
  return command
    .option('--no-attach', 'leave it running in the background')
    .option('-d, --detach', 'the same as --no-attach')
    .option('--json', 'print its status as JSON, and do not attach');
}

function willAttach(options: AttachOptions): boolean {
  return options.attach && options.detach !== true && options.json !== true && hasTerminal();
}

function failure({ snapshot, status }: Loop): LoopError {
  const output = snapshot.ending?.output ?? '';
  if (output !== '') process.stderr.write(`${output}\n`);
  return new LoopError(`${status.name} has stopped: ${status.detail ?? 'Claude exited'}.`);
}

async function sitIn(loop: Loop): Promise<void> {
  const after = isRunning(loop) ? await attach(loop) : loop;
  const { name, detail } = after.status;
  if (after.snapshot.ending?.cause === 'crashed') throw failure(after);
  if (isRunning(after))
    say(
      `${name} keeps running. ${describeWakes(after.status)}`,
      `Attach again with: claude-loop attach ${name}`,
    );
  else say(`${name} has stopped: ${detail ?? ''}. Start it again with: claude-loop resume ${name}`);
}

/** Waits for boot, and says how it went. */
export async function reportBoot(started: Loop, options: JsonOption, verb: string): Promise<void> {
  const loop = await awaitBoot(started);
  if (!isRunning(loop)) throw failure(loop);
  const status = await fleet.status(loop.plate.name);
  const { name, state, held } = status;
  const blocked = state === 'needs-you' || state === 'boot';
  report(
    options,
    status,
    `${verb} ${name} in ${status.cwd}. ${describeWakes(status)}`,
    blocked ? `It needs you first. ${held?.text ?? ''}.` : null,
    `Attach with: claude-loop attach ${name}`,
  );
  for (const problem of status.problems) warn(problem);
}

async function start(
  named: string | undefined,
  options: StartOptions,
  flags: Variables,
  claudeArgs: string[],
): Promise<void> {
  if (named !== undefined && options.name !== undefined && named !== options.name) {
    throw new UsageError('The loop is named twice. Give one name, and put arguments for Claude after --.');
  }
  const attaching = willAttach(options);
  const cwd = options.cwd ?? currentFolder();
  const size = attaching ? terminalSize() : null;
  const request = {
    name: named ?? options.name ?? null,
    cwd,
    flags,
    claudeArgs,
    attaching,
    force: options.force === true,
    size,
  };
  const { loop, resumed, created } = await startLoop(root, process.env, request);
  const verb = resumed ? 'Resumed' : 'Started';
  try {
    if (!attaching) await reportBoot(loop, options, verb);
    else {
      say(`${verb} ${loop.plate.name}. ${describeWakes(loop.status)}`);
      await sitIn(loop);
    }
  } catch (error) {
    const { snapshot, status } = openLoop(root, loop.plate.name);
    const stillborn = snapshot.ending !== null && !snapshot.pilot.sealed && status.queued === 0;
    if (created && stillborn) await removeLoop(root, process.env, status.name, false);
    throw error;
  }
}

export function addStartVerbs(program: Command, claudeArgs: string[]): void {
  const command = program
    .command('start')
    .summary('start a loop in this folder (the default verb)')
    .usage('[options] [name] [-- arguments for claude]')
    .argument('[name]', "the loop's name (default: made from the folder)")
    .option('--name <name>', 'the same as [name]')
    .option('--cwd <folder>', 'the folder to work in')
    .option('--force', 'start even though this folder has a loop');
  const flags = addSettingFlags(command);
  addAttachFlags(command)
    .addHelpText(
      'after',
      examples(
        'claude-loop --name play',
        "claude-loop --check-cmd 'test -s TODO.md' --interval 5m",
        'claude-loop --check-cmd true --no-attach --no-startup-ping',
        'claude-loop -- --model opus --permission-mode auto',
      ),
    )
    .action((name: string | undefined, options: StartOptions) => start(name, options, flags, claudeArgs));

  program
    .command('attach')
    .summary("show a loop's pane in this terminal")
    .argument('[name]', "default: this folder's loop")
    .addHelpText('after', examples('claude-loop attach api'))
    .action((name: string | undefined) => sitIn(requireRunning(openLoop(root, nameOrHere(name)))));

  addAttachFlags(program.command('demo').summary('watch a loop work, with no account and no spend'))
    .addHelpText('after', examples('claude-loop demo'))
    .action(async (options: AttachOptions) => {
      const loop = await startDemo(root, process.env, terminalSize());
      await (willAttach(options) ? sitIn(loop) : reportBoot(loop, options, 'Started'));
      if (options.json !== true) say(`End the demo with: claude-loop rm ${loop.plate.name}`);
    });
}
