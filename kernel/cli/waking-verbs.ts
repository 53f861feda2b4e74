import type { Command } from 'commander';
import { sendMessage } from '../commands/queue.ts';
import { setAfk, setEveryAfk, wakeLoop } from '../commands/waking.ts';
import { LoopError, UsageError } from '../contract/errors.ts';
import { qualifiedName, splitRef } from '../contract/hosts.ts';
import type { Stall } from '../contract/leaving.ts';
import { type AfkMode, afkModeSchema, type LoopStatus } from '../contract/status.ts';
import { oneLine } from '../contract/text.ts';
import { requireHost } from '../hosts/hosts-file.ts';
import { whatFollowsEnding } from '../loops/lifecycle/restart-policy.ts';
import { isRunning, openLoop } from '../loops/lifecycle/stored-loops.ts';
import { execute, withRequestId } from './execute.ts';
import { readStandardInput } from './input.ts';
import { examples, type JsonOption, nameOrHere, print, root } from './output.ts';
import { describeAfk, describeHold } from './status-text.ts';

type SendOptions = JsonOption & { fresh?: boolean };

/** Why a message will not be typed at once, or an empty text. */
function describeDelay(name: string, { outcome, held }: LoopStatus, running: boolean): string {
  if (outcome === 'done') return 'Its goal is done, so only a new run of that name will deliver it.';
  if (!running || outcome !== null)
    return `It ${running ? 'has ended' : 'is stopped'}; claude-loop resume ${name} will deliver it.`;
  return held === null ? '' : `Held: ${describeHold(held)}.`;
}

async function delayOf(name: string): Promise<string> {
  const { host, ref } = splitRef(name);
  if (host === null) {
    const loop = openLoop(root, name);
    if (whatFollowsEnding(loop.spec, loop.snapshot, Date.now())?.kind === 'restart')
      return 'Its Claude has crashed, and gets it after starting again.';
    return describeDelay(name, loop.status, isRunning(loop));
  }
  const { knownHost } = await import('../hosts/known-hosts.ts');
  const status = knownHost(root, requireHost(root, host)).loops.find((loop) => loop.name === ref);
  return status === undefined ? '' : describeDelay(name, status, status.state !== 'stopped');
}

async function send(name: string, words: string[], options: SendOptions): Promise<void> {
  const delay = await delayOf(name);
  if (words.length === 0)
    throw new UsageError(
      `send needs the text, or - to read it from standard input: claude-loop send ${name} "…"`,
    );
  const text = words.length === 1 && words[0] === '-' ? await readStandardInput() : words.join(' ');
  const { id } = await execute(sendMessage, { name, text, fresh: options.fresh });
  const { host, ref } = splitRef(name);
  print(
    options,
    { name: ref, id, ...(host !== null && { host }) },
    `Queued ${id} for ${name}. ${delay}`.trimEnd(),
  );
}

function stallLines(stalls: Stall[]): string[] {
  if (stalls.length === 0) return ['Nothing is in the way.'];
  const lines = stalls.flatMap(({ loop, text, fix, command }) => [
    `  ${loop === null ? '' : `${loop}: `}${text}`,
    `    ${fix}${command === null ? '' : `: ${command}`}`,
  ]);
  return ['', 'Before you go:', ...lines];
}

/** The JSON is a list of statuses. When leaving, each has the stalls that bear on it, the fleet's included. */
async function afkAll(mode: AfkMode | 'cycle', options: JsonOption): Promise<void> {
  const { loops, failures } = await execute(setEveryAfk, { mode });
  const stalls =
    mode === 'away' ? await execute((await import('../commands/report.ts')).listStalls, {}) : null;
  const others = new Set(stalls?.flatMap(({ loop }) => loop ?? []));
  for (const status of loops) others.delete(qualifiedName(status));
  const elsewhere = (await import('../hosts/known-hosts.ts')).knownHosts(root).flatMap((host) => host.loops);
  const stopped = [...others]
    .flatMap((name) =>
      splitRef(name).host === null
        ? openLoop(root, name).status
        : elsewhere.filter((loop) => qualifiedName(loop) === name),
    )
    .filter(({ state }) => state === 'stopped');
  const data = [...loops, ...stopped].map((status) => ({
    ...status,
    ...(stalls && { stalls: stalls.filter(({ loop }) => loop === null || loop === qualifiedName(status)) }),
  }));
  const lines = loops.map(
    (status) =>
      `${qualifiedName(status)}: ${status.kind === 'goal' && status.tmux === null ? 'a goal, which works by itself' : describeAfk(status)}`,
  );
  const advice =
    stalls === null || (stalls.length === 0 && (loops.length === 0 || failures.length > 0))
      ? []
      : stallLines(stalls);
  print(
    options,
    data,
    ...(loops.length + failures.length === 0 ? ['No loop is running.'] : lines),
    ...advice,
  );
  if (failures.length > 0) throw new LoopError(failures.join(' '));
}

async function afk(
  first: string | undefined,
  second: string | undefined,
  options: JsonOption & { all?: boolean },
): Promise<void> {
  const modeOnly = second === undefined && (options.all === true || afkModeSchema.safeParse(first).success);
  const word = (modeOnly ? first : second) ?? 'away';
  const mode = word === 'cycle' ? word : afkModeSchema.safeParse(word).data;
  if (mode === undefined)
    throw new UsageError(
      `"${oneLine(word, 40)}" is no mode of presence. Use away, hold (Here for now) or forever (Here to stay).`,
    );
  if (options.all === true && !modeOnly) throw new UsageError('Give a name or --all, not both.');
  if (options.all === true) return afkAll(mode, options);
  const status = await execute(setAfk, { name: nameOrHere(modeOnly ? undefined : first), mode });
  print(options, status, `${status.name}: ${describeAfk(status)}`);
}

export function addWakingVerbs(program: Command, afterDashes: string[]): void {
  withRequestId(program.command('send'))
    .summary('queue a message; it is typed when the way is clear')
    .argument('<name>')
    .argument('[text...]', 'the message, or - to read it from standard input')
    .option('--fresh', 'send it in a new conversation; the old one stays resumable')
    .option('--json', "print the item's id as JSON")
    // A message may well start with a dash.
    .allowUnknownOption()
    .addHelpText(
      'after',
      examples(
        'claude-loop send api "Run the tests and fix what fails"',
        'git diff | claude-loop send api -',
      ),
    )
    .action((name: string, words: string[], options: SendOptions) => {
      const stray = words.find((word) => /^--?[a-z][\w-]*$/.test(word));
      if (stray !== undefined)
        throw new UsageError(`send has no flag ${stray}. To send it as text, put -- before the message.`);
      return send(name, [...words, ...afterDashes], options);
    });

  withRequestId(program.command('wake'))
    .summary('wake a loop now, without asking its check')
    .argument('[name]', "default: this folder's loop")
    .option('--json', 'print its status as JSON')
    .addHelpText('after', examples('claude-loop wake api'))
    .action(async (name: string | undefined, options: JsonOption) => {
      const status = await execute(wakeLoop, { name: nameOrHere(name) });
      const line =
        status.held === null
          ? `Waking ${status.name}.`
          : `${status.name} will wake once the way is clear. ${describeHold(status.held)}.`;
      print(options, status, line);
    });

  withRequestId(program.command('afk'))
    .summary('say whether you are Away, Here for now or Here to stay')
    .argument('[name]', "default: this folder's loop")
    .argument(
      '[mode]',
      'one of away (the default), hold (Here for now, for 10 minutes) or forever (Here to stay)',
    )
    .option('--all', 'every running loop; with away, also list what would stall the night')
    .option('--json', 'print the status as JSON')
    .addHelpText('after', examples('claude-loop afk --all', 'claude-loop afk api forever'))
    .action(afk);
}
