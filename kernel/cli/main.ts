import { Command, CommanderError } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { hasCode, LoopError, messageOf, UsageError } from '../contract/errors.ts';
import { oneLine } from '../core/text.ts';
import { addDiagnosisVerbs } from './diagnosis-verbs.ts';
import { addConfigVerb } from './config-verb.ts';
import { addDaemonVerbs } from './daemon-verbs.ts';
import { addDashVerb } from './dash-verb.ts';
import { addGoalVerbs } from './goal-verbs.ts';
import { addWatchVerb } from './watch-verb.ts';
import { addLifecycleVerbs } from './lifecycle-verbs.ts';
import { addLimitVerbs } from './limit-verbs.ts';
import { addLookVerbs } from './look-verbs.ts';
import { examples, warn } from './output.ts';
import { addSettingsVerbs } from './settings-verbs.ts';
import { addReportVerb } from './report-verb.ts';
import { addSourceVerbs } from './source-verbs.ts';
import { addStartVerbs } from './start-verbs.ts';
import { addSteerVerbs } from './steer-verbs.ts';

const OWN_FLAGS = ['-h', '--help', '-v', '--version'];
const TAKE_WORDS_AFTER_DASHES = ['start', 'send'];

function buildProgram(afterDashes: string[]): Command {
  const program = new Command('claude-loop')
    .description('Keeps Claude Code working while you are away, and steps aside when you are back.')
    .version(packageJson.version, '-v, --version')
    .enablePositionalOptions()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride()
    .configureOutput({ outputError: () => undefined })
    .addHelpText(
      'after',
      examples(
        'claude-loop demo                           see it work, with no account',
        "claude-loop --check-cmd 'test -s TODO.md'  wake Claude while TODO.md has text",
        'claude-loop send api "Fix the build"       queue a message for the loop named api',
        'claude-loop errand "Fix the tests" --verify "npm test" --budget 5',
        'claude-loop help start                     the flags of a verb',
      ),
    );
  addStartVerbs(program, afterDashes);
  addGoalVerbs(program);
  addLookVerbs(program);
  addReportVerb(program);
  addSteerVerbs(program, afterDashes);
  addSourceVerbs(program);
  addLifecycleVerbs(program);
  addLimitVerbs(program);
  addDiagnosisVerbs(program);
  addWatchVerb(program);
  addConfigVerb(program);
  addSettingsVerbs(program);
  addDashVerb(program);
  addDaemonVerbs(program);
  return program;
}

/** No verb, or a flag first, means `start`, except for the few flags that stand for a verb. */
function withVerb(args: string[]): string[] {
  const [first = '--', ...rest] = args;
  if (!first.startsWith('-') || OWN_FLAGS.includes(first)) return args;
  if (first === '--tail' || first === '--reload') return [first.slice(2), ...rest];
  return [['--log', '--timer', '--stop-hook'].includes(first) ? 'tail' : 'start', ...args];
}

async function run(args: string[]): Promise<void> {
  const words = withVerb(args);
  const [verb = ''] = words;
  const dashes = TAKE_WORDS_AFTER_DASHES.includes(verb) ? words.indexOf('--') : -1;
  const program = buildProgram(dashes < 0 ? [] : words.slice(dashes + 1));
  try {
    await program.parseAsync(dashes < 0 ? words : words.slice(0, dashes), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    const topic = program.commands.some((command) => command.name() === verb) ? ` ${verb}` : '';
    const cause =
      error.code === 'commander.help' ? 'a verb is missing' : error.message.replace(/^error: /, '');
    throw new UsageError(`${cause.replace(/\.$/, '')}. See: claude-loop help${topic}`);
  }
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? 0 : 1));

try {
  await run(process.argv.slice(2));
} catch (error) {
  const full = hasCode(error, 'ENOSPC', 'EDQUOT', 'SQLITE_FULL');
  warn(
    full
      ? 'The disk is full, so nothing was stored. Free some space and try again.'
      : oneLine(messageOf(error), 1000),
  );
  process.exitCode = error instanceof LoopError ? error.exitCode : 1;
}
