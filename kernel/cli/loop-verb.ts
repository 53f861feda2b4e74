import type { Command } from 'commander';
import { examples } from './output.ts';

export function loopVerb(
  program: Command,
  name: string,
  summary: string,
  ...moreExamples: string[]
): Command {
  return program
    .command(name)
    .summary(summary)
    .argument('[name]', "default: this folder's loop")
    .option('--json', 'print the result as JSON')
    .addHelpText('after', examples(`claude-loop ${name} api`, ...moreExamples));
}
