import { type Command, Option } from 'commander';
import {
  killCommand,
  reloadCommand,
  removeCommand,
  restartCommand,
  resumeCommand,
  stopCommand,
} from '../commands/lifecycle.ts';
import { pauseLoop } from '../commands/waking.ts';
import type { Variables } from '../config/env-file.ts';
import { isLoopVariable, withAbsolutePaths } from '../config/loop-config.ts';
import { LoopError, UsageError } from '../contract/errors.ts';
import { oneLine } from '../contract/text.ts';
import { TRASH_DAYS } from '../contract/trash.ts';
import { runDetached } from '../loops/lifecycle/kernels.ts';
import { isRunning, openLoop, peekLoop } from '../loops/lifecycle/stored-loops.ts';
import { resumeLoop } from '../loops/operations.ts';
import { removalRefusal } from '../loops/remove.ts';
import { awaitBoot } from '../loops/session/start.ts';
import { isLoopName, loopPaths } from '../platform/state/paths.ts';
import { confirm } from './confirm.ts';
import { execute, withRequestId } from './execute.ts';
import type { ResumeFlags } from './goal-actions.ts';
import { addRunFlags } from './goal-verbs.ts';
import { severalLoopsVerb } from './loop-verb.ts';
import { examples, root } from './output.ts';
import { prune } from './prune.ts';
import {
  type Done,
  forEachLoop,
  isOwnLoop,
  type LoopAction,
  onlyName,
  type SeveralOptions,
} from './several-loops.ts';
import { printBoot } from './start-verbs.ts';

/** Run from inside the loop that it ends, the command must outlive its terminal. */
function outliveTerminal(): void {
  process.on('SIGHUP', () => undefined);
}

/** Claude ends its tools as it exits, so a verb that goes on after that is handed to a process outside the loop. */
function handOff(name: string, verb: string, flags: string[]): Done | null {
  if (!isOwnLoop(name) || !isRunning(openLoop(root, name))) return null;
  runDetached(loopPaths(root, name), [verb, name, ...flags], process.env);
  return {
    data: { name, handedOff: true },
    lines: [`This is ${name}'s own Claude, so the ${verb} goes on outside it.`],
  };
}

const RUNNING: Pick<LoopAction, 'inAll' | 'none'> = {
  inAll: ({ state }) => state !== 'stopped',
  none: 'No loop is running.',
};

function collectChange(given: string, changes: Variables = {}): Variables {
  const [, name = '', value = ''] = /^([^=]*)=(.*)$/s.exec(given) ?? [];
  if (isLoopVariable(name)) return { ...changes, [name]: value };
  throw new UsageError(
    `--set takes a CL_ variable and its value, such as CL_INTERVAL=60, not "${oneLine(given.split('=')[0] ?? '', 60)}".`,
  );
}

function stop(names: string[], options: SeveralOptions): Promise<void> {
  outliveTerminal();
  return forEachLoop(names, options, {
    ...RUNNING,
    atOnce: true,
    act: async (name) => ({
      data: await execute(stopCommand, { name }),
      lines: [`Stopped ${name}. Start it again with: claude-loop resume ${name}`],
    }),
  });
}

function kill(names: string[], options: SeveralOptions): Promise<void> {
  outliveTerminal();
  return forEachLoop(names, options, {
    ...RUNNING,
    atOnce: true,
    async act(name): Promise<Done> {
      const wasRunning = isRunning(openLoop(root, name));
      const status = await execute(killCommand, { name });
      const again = status.outcome === 'done' ? '' : ` Start it again with: claude-loop resume ${name}`;
      return {
        data: status,
        lines: [`${wasRunning ? `Killed ${name}.` : `${name} had stopped already.`}${again}`],
      };
    },
  });
}

function zen(names: string[], options: SeveralOptions & { on?: boolean; off?: boolean }): Promise<void> {
  // Toggling each by itself would leave a mixed fleet mixed.
  const several = onlyName(names, options) === null;
  const on = options.off === true ? false : options.on === true || several ? true : null;
  return forEachLoop(names, options, {
    inAll: () => true,
    none: 'No loops.',
    atOnce: true,
    async act(name): Promise<Done> {
      const { zen } = await execute(pauseLoop, { name, on });
      return { data: { name, zen }, lines: [`${name}: zen is ${zen ? 'on, so nothing wakes it' : 'off'}`] };
    },
  });
}

/** One line on how a start went, for a loop among several. */
async function booted(name: string, verb: string): Promise<Done> {
  const started = openLoop(root, name);
  const { status, spec } = started.spec.kind === 'goal' ? started : await awaitBoot(started);
  if (status.state === 'stopped' && spec.kind !== 'goal')
    throw new LoopError(`${name} has stopped: ${status.detail ?? 'Claude exited'}.`);
  if (status.outcome === 'done') return { data: status, lines: [`${name} is done.`] };
  const need = status.state === 'needs-you' ? ` It needs you first. ${status.held?.text ?? ''}.` : '';
  return { data: status, lines: [`${verb} ${name}.${need}`] };
}

const GOAL_FLAGS = [
  'verify',
  ...['approve', 'reject', 'budget', 'maxIterations', 'maxTokens', 'maxTime'],
  ...['model', 'allowTool', 'protect', 'yes'],
];

async function resumeOne(target: string, options: ResumeFlags): Promise<void> {
  const found = isLoopName(target) ? peekLoop(loopPaths(root, target)) : null;
  if (found === null || found.status.kind === 'goal')
    return (await import('./goal-actions.ts')).resume(target, found !== null, options);
  const before = openLoop(root, target);
  if (GOAL_FLAGS.some((flag) => flag in options))
    throw new UsageError(
      `${target} is no goal, so it has no gate, caps or tool list. Resume it with no flags.`,
    );
  const { name } = await execute(resumeCommand, { name: target });
  await printBoot(openLoop(root, name), options, isRunning(before) ? 'Already running:' : 'Resumed');
}

/** For `restart: on-failure`. The user may have stopped the loop since its kernel asked for this. */
async function resumeAfterCrash(name: string): Promise<void> {
  const loop = openLoop(root, name);
  if (loop.snapshot.ending?.cause === 'crashed') await resumeLoop(loop, process.env);
}

function resume(
  names: string[],
  options: ResumeFlags & SeveralOptions & { afterCrash?: boolean },
): Promise<void> {
  const only = onlyName(names, options);
  if (only !== null && options.afterCrash === true) return resumeAfterCrash(only);
  if (only !== null) return resumeOne(only, options);
  const forOneGoal = [...GOAL_FLAGS, 'setup', 'copy', 'allowDomain', 'allowRead'];
  if (options.attach === true || forOneGoal.some((flag) => flag in options))
    throw new UsageError(
      'Several loops are resumed as they were, in the background. To change, answer or sit in on a goal, resume it alone.',
    );
  return forEachLoop(names, options, {
    inAll: (status) => resumeCommand.available?.(status) === true,
    none: 'No stopped loop has anything to resume.',
    async act(name): Promise<Done> {
      const wasRunning = isRunning(openLoop(root, name));
      await execute(resumeCommand, { name });
      return booted(name, wasRunning ? 'Already running:' : 'Resumed');
    },
  });
}

async function restart(names: string[], options: SeveralOptions & { fresh?: boolean }): Promise<void> {
  const { fresh = false } = options;
  const only = onlyName(names, options);
  if (only !== null && !(isOwnLoop(only) && isRunning(openLoop(root, only)))) {
    const status = await execute(restartCommand, { name: only, fresh });
    return printBoot(openLoop(root, status.name), options, 'Restarted');
  }
  await forEachLoop(names, options, {
    ...RUNNING,
    inAll: (status) =>
      RUNNING.inAll(status) && status.outcome !== 'done' && !(fresh && status.kind === 'watch'),
    act: async (name) =>
      handOff(name, 'restart', fresh ? ['--fresh'] : []) ??
      booted((await execute(restartCommand, { name, fresh })).name, 'Restarted'),
  });
}

function reload(names: string[], options: SeveralOptions & { set?: Variables }): Promise<void> {
  const set = withAbsolutePaths(options.set ?? {}, process.env);
  return forEachLoop(names, options, {
    ...RUNNING,
    ...(options.set !== undefined && {
      inAll: (status) => RUNNING.inAll(status) && status.kind === 'session',
      none: 'No session loop is running.',
    }),
    act: async (name) => ({
      data: await execute(reloadCommand, { name, set }),
      lines: [`Reloaded ${name}.`],
    }),
  });
}

function remove(
  names: string[],
  options: SeveralOptions & { force?: boolean; yes?: boolean },
): Promise<void> {
  const { force = false } = options;
  if (force && options.all === true)
    throw new UsageError(
      '--all leaves every loop that holds work. To remove one of those, name it with --force.',
    );
  return forEachLoop(names, options, {
    inAll: () => true,
    none: 'No loops.',
    async confirmAll(loops): Promise<void> {
      const listed = loops.map(({ name, state }) => (state === 'stopped' ? name : `${name} (running)`));
      const question = `Stop ${listed.join(', ')}, and move ${loops.length === 1 ? 'it' : `all ${loops.length}`} to the trash?`;
      if (options.yes !== true && !(await confirm(question)))
        throw new LoopError('Nothing was removed. To remove all without being asked, add --yes.');
    },
    async act(name): Promise<Done> {
      const mayGo =
        isOwnLoop(name) && (force || (await removalRefusal(openLoop(root, name), process.env)) === null);
      const handed = mayGo ? handOff(name, 'rm', force ? ['--force'] : []) : null;
      if (handed !== null) return handed;
      const result = await execute(removeCommand, { name, force });
      const wayBack = `For ${TRASH_DAYS} days you can bring it back with: claude-loop restore ${name}`;
      return { data: result, lines: [`Removed ${name}.`, ...(result.inTrash ? [wayBack] : [])] };
    },
  });
}

export function addLifecycleVerbs(program: Command): void {
  const changing = (name: string, summary: string, all: string, ...moreExamples: string[]): Command =>
    withRequestId(severalLoopsVerb(program, name, { summary, all }, ...moreExamples));
  const running = 'every running loop';

  changing('stop', 'end a loop cleanly, and keep its state', running).action(stop);
  changing('kill', 'end a loop at once, and keep its state', running).action(kill);

  addRunFlags(
    severalLoopsVerb(
      program,
      'resume',
      {
        summary: 'start a stopped loop again, or continue and follow a goal, by its name or its file',
        all: 'every stopped loop, but for goals that are done or have met a cap',
      },
      'claude-loop resume loops/pr-babysitter.yaml --approve',
      'claude-loop resume fix-tests --budget 10',
    )
      .option('--verify <command>', "a command to use in place of the goal's verifier")
      .option('-y, --yes', 'accept what changed in the file during the run, without being asked')
      .option('--approve', 'let the action that waits at a gate happen')
      .addOption(new Option('--reject', 'refuse that action, and carry on without it').conflicts('approve'))
      .addOption(new Option('--after-crash').hideHelp()),
  ).action(resume);

  changing('restart', 'end Claude and start it again, with its conversation', running)
    .option('--fresh', 'begin a new conversation')
    .addOption(new Option('--resume').hideHelp())
    .action(restart);

  changing(
    'reload',
    'read the settings again in a new kernel; Claude carries on',
    `${running}; with --set, every running session`,
    'claude-loop reload api --set CL_INTERVAL=60',
  )
    .option(
      '--set <variable=value>',
      'pin a CL_ variable; an empty value clears it (repeatable)',
      collectChange,
    )
    .action(reload);

  changing(
    'zen',
    'pause a loop so that nothing is typed, or unpause it',
    'every loop',
    'claude-loop zen --all --off',
  )
    .option('--on', 'turn it on (the default for several loops; one loop is toggled)')
    .addOption(new Option('--off', 'turn it off').conflicts('on'))
    .action(zen);

  changing(
    'rm',
    'stop a loop, and move its state and its work to the trash',
    'every loop that holds no work, after asking',
  )
    .option('-f, --force', 'remove it even with undelivered messages or unmerged work')
    .option('-y, --yes', 'with --all, do not ask')
    .action(remove);

  withRequestId(program.command('prune'))
    .summary('delete the state of stopped loops, after asking')
    .option('-y, --yes', 'do not ask')
    .addOption(new Option('-f, --force').hideHelp())
    .option('--json', 'print the result as JSON')
    .addHelpText('after', examples('claude-loop prune --yes'))
    .action(prune);
}
