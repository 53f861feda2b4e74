import type { Command } from 'commander';
import { startDaemon, stopDaemon } from '../fleet/daemon.ts';
import { isRunning, openLoop } from '../fleet/loops.ts';
import { askSupervisor, type SupervisorInfo } from '../fleet/supervisor-link.ts';
import { describeSupervisor } from './describe.ts';
import { examples, fleet, type JsonOption, nameOrHere, report, root } from './output.ts';
import { reportBoot } from './start-verbs.ts';

function reportSupervisor(
  options: JsonOption,
  supervisor: SupervisorInfo | null,
  line = describeSupervisor(supervisor),
): void {
  report(
    options,
    { running: supervisor !== null, host: supervisor?.host ?? null, pid: supervisor?.pid ?? null },
    line,
  );
}

function addDaemonVerbs(program: Command): void {
  const daemon = program
    .command('daemon')
    .summary('control the supervisor that runs when the app does not')
    .addHelpText('after', examples('claude-loop daemon status'));
  const verb = (name: string, summary: string): Command =>
    daemon.command(name).summary(summary).option('--json', 'print the result as JSON');
  verb('start', 'start it in the background').action(async (options: JsonOption) => {
    reportSupervisor(options, await startDaemon(root, process.env));
  });
  verb('stop', 'stop it; loops keep running').action(async (options: JsonOption) => {
    const was = await stopDaemon(root);
    if (was?.host === 'app')
      reportSupervisor(options, was, 'The app is supervising, and goes on until you quit it.');
    else
      reportSupervisor(
        options,
        null,
        'The daemon is stopped until claude-loop daemon start. Loops keep running.',
      );
  });
  verb('status', 'say who is supervising').action(async (options: JsonOption) => {
    reportSupervisor(options, await askSupervisor(root, 'status'));
  });
}

export function loopVerb(program: Command, name: string, summary: string): Command {
  return program
    .command(name)
    .summary(summary)
    .argument('[name]', "default: this folder's loop")
    .option('--json', 'print the result as JSON')
    .addHelpText('after', examples(`claude-loop ${name} api`));
}

export function addLifecycleVerbs(program: Command): void {
  loopVerb(program, 'stop', 'end Claude and its tmux session, and keep the state').action(
    async (name: string | undefined, options: JsonOption) => {
      const status = await fleet.stop(nameOrHere(name));
      report(
        options,
        status,
        `Stopped ${status.name}. Start it again with: claude-loop resume ${status.name}`,
      );
    },
  );

  loopVerb(program, 'resume', 'start a stopped loop again, with its conversation').action(
    async (named: string | undefined, options: JsonOption) => {
      const before = openLoop(root, nameOrHere(named));
      const { name } = await fleet.resume(before.plate.name);
      await reportBoot(openLoop(root, name), options, isRunning(before) ? 'Already running:' : 'Resumed');
    },
  );

  loopVerb(program, 'rm', 'stop a loop and delete its state')
    .option('-f, --force', 'even with undelivered messages')
    .action(async (named: string | undefined, options: JsonOption & { force?: boolean }) => {
      const name = nameOrHere(named);
      await fleet.remove(name, options.force === true);
      report(options, { name, removed: true }, `Removed ${name}.`);
    });

  addDaemonVerbs(program);
}
