// What a new conversation is told of the work so far. It is made from the journal, and costs no request.
import type { DiffSize } from '../../contract/changes.ts';
import { isCommandSource, type Leaving } from '../../contract/context.ts';
import type { JournalLine } from '../../contract/events.ts';
import { clip, oneLine, plural, quoted } from '../../contract/text.ts';

const EVENTS_READ_MAX = 5000;
const MESSAGES_MAX = 3;
const COMMITS_MAX = 5;
const LAST_MESSAGE_CHARS_MAX = 16_000;
const EARLIER_MESSAGE_CHARS_MAX = 1000;
const SAID_CHARS_MAX = 2000;
/** These wakes only say to carry on. */
const CONTINUES = ['recovery', 'limits'];

const OPENINGS: Record<Leaving, string> = {
  context:
    'This is a new conversation, because the last one ran out of context. Keep large files and outputs out of this one.',
  history: 'This is a new conversation, because the API refused the history of the last one.',
  asked: 'This is a new conversation.',
};

export interface Message {
  at: string;
  text: string;
  /** A goal's prompt holds all that the agent needs, so it is given whole and alone. */
  isGoal?: boolean;
}

export interface WorkSoFar {
  /** What Claude was asked, in any order. */
  messages: Message[];
  said: string | null;
  /** Their subjects, oldest first. */
  commits: string[];
  uncommitted: DiffSize | null;
  /** The conversations that recovery has left on the way. */
  sessionIds: string[];
}

/** Takes the journal's events from the newest back. A goal's task is one piece of work, whatever its conversations. */
export function workSoFar(newestFirst: Iterable<JournalLine>, goal?: { item: string | null }): WorkSoFar {
  const work: WorkSoFar = { messages: [], said: null, commits: [], uncommitted: null, sessionIds: [] };
  const delivered = new Set<string>();
  let read = 0;
  for (const event of newestFirst) {
    if (++read > EVENTS_READ_MAX || (event.type === 'run.began' && !event.resumed)) break;
    if ('item' in event && (event.item ?? null) !== (goal?.item ?? null)) continue;
    if (event.type === 'conversation.left') {
      if (event.why !== 'asked' || event.handedOver === true) work.sessionIds.push(event.sessionId);
      // What the user has cleared away is not brought back.
      else if (goal === undefined) break;
    } else if (event.type === 'wake.delivered') delivered.add(event.nonce);
    else if (event.type === 'wake.typed') {
      const { at, text, source, nonce } = event;
      if (delivered.has(nonce) && !CONTINUES.includes(source) && !isCommandSource(source))
        work.messages.push({ at, text, isGoal: source === 'goal' });
    } else if (event.type === 'turn.ended' || event.type === 'agent.said') {
      if (event.said !== '') work.said ??= event.said;
    } else if (event.type === 'git.uncommitted') work.uncommitted ??= event;
    else if (event.type === 'git.commit' && !event.checkpoint && work.commits.length < COMMITS_MAX)
      work.commits.unshift(event.subject);
  }
  return work;
}

function excerpt(text: string, charsMax: number): string {
  const rest = text.length > charsMax ? `\n(It went on for ${text.length - charsMax} more characters.)` : '';
  return `${quoted(clip(text, charsMax))}${rest}`;
}

function treeWords({ commits, uncommitted }: WorkSoFar): string {
  const size =
    uncommitted === null || uncommitted.files === 0
      ? []
      : `${plural(uncommitted.files, 'file')} had uncommitted changes (+${uncommitted.added} -${uncommitted.removed}).`;
  const made =
    commits.length === 0
      ? []
      : `Your last commits:\n${quoted(commits.map((subject) => oneLine(subject)).join('\n'))}`;
  return ['The files are as you left them, so look at them before you change anything.', size, made]
    .flat()
    .join(' ');
}

/** The part of a hand-over that a goal's own prompt lacks. */
export function stateOfWork(why: Leaving, work: WorkSoFar): string {
  const said = work.said === null ? [] : `Your last words there:\n${excerpt(work.said, SAID_CHARS_MAX)}`;
  return [OPENINGS[why], said, treeWords(work)].flat().join('\n\n');
}

function askedWords({ messages }: WorkSoFar): string[] {
  const inOrder = messages.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const goal = inOrder.findLast(({ isGoal }) => isGoal);
  const kept = inOrder.slice(goal === undefined ? -MESSAGES_MAX : inOrder.indexOf(goal));
  return kept.map((message, place) => {
    if (message === goal) return `You were working on this:\n${quoted(message.text)}`;
    return place === kept.length - 1
      ? `The last that you were asked:\n${excerpt(message.text, LAST_MESSAGE_CHARS_MAX)}`
      : `Earlier you were asked, and have answered:\n${excerpt(message.text, EARLIER_MESSAGE_CHARS_MAX)}`;
  });
}

export function isHandOver(text: string): boolean {
  return Object.values(OPENINGS).some((opening) => text.startsWith(`Continue. ${opening}`));
}

/** The continue that opens a session's new conversation. */
export function handOverText(why: Leaving, work: WorkSoFar): string {
  return [
    `Continue. ${stateOfWork(why, work)}`,
    ...askedWords(work),
    'Carry on where you left off, and do not repeat what is done.',
  ].join('\n\n');
}
