/** Splits Claude's arguments into the values of one option and everything else. */
export function takeOption(
  args: string[],
  ...names: string[]
): { values: string[]; rest: string[]; found: boolean } {
  const result = { values: [] as string[], rest: [] as string[], found: false };
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    if (arg === '--') return { ...result, rest: [...result.rest, ...args.slice(index)] };
    const name = names.find((candidate) => arg === candidate || arg.startsWith(`${candidate}=`));
    if (name === undefined) {
      result.rest.push(arg);
      continue;
    }
    result.found = true;
    const next = args[index + 1];
    if (arg !== name) result.values.push(arg.slice(name.length + 1));
    else if (next !== undefined && !next.startsWith('-')) result.values.push(args[++index] ?? '');
  }
  return result;
}

const CONVERSATION_SWITCHES = ['-c', '--continue', '--fork-session'];
const CONVERSATION_OPTIONS = ['-r', '--resume', '--session-id', '--from-pr'];

export function choosesConversation(args: string[]): boolean {
  return withoutConversation(args).length !== args.length;
}

export function withoutConversation(args: string[]): string[] {
  return takeOption(args, ...CONVERSATION_OPTIONS).rest.filter((arg) => !CONVERSATION_SWITCHES.includes(arg));
}
