import { oneLine } from '../text.ts';
import { type DialogKind, dialogTitle, findDialog, findDialogUnderBox } from './dialogs.ts';
import { findPromptBox, type PromptBox } from './prompt-box.ts';
import { parseRows } from './rows.ts';

export type ScreenClass = 'ready' | 'draft' | 'busy' | 'dialog' | 'error' | 'limit' | 'unknown';

export interface ScreenReading {
  screen: ScreenClass;
  /** What on the screen led to the verdict. */
  evidence: string[];
  /** The unsent text in the prompt, whatever the verdict; null when there is none. */
  draft: string | null;
  dialog: DialogKind | null;
  /** The error or limit that ended the last turn. */
  failure: string | null;
  /** Whether shells or agents are still running after the turn. */
  background: boolean;
}

/** Far more than any terminal shows; a longer capture is read from its end. */
const ROWS_MAX = 1000;

const SPINNER = /^[·✢✳✶✻✽*] (?:\S.*…|.*\bretrying in\b)/;
const TURN_DONE = /^[✻*] .*(?:· done\b| for \d+[smh]|Waiting for \d+ background)/;
const BACKGROUND = /\d+ (?:shells?|monitors?|tasks?) still running|Waiting for \d+ background/;
const ERROR_GHOST = /^(?:Send a message to try|Once fixed, send)/;
const ERROR_START =
  /^(?:[∷●⏺]|\s+⎿)\s+(?=API Error|Invalid API key|Not logged in|Login expired|OAuth token|Credit balance|Context limit reached|Prompt is too long|Request timed out|Unable to connect)/;
const LIMIT_START =
  /^(?:∷|\s+⎿)\s+(?=You['’]ve hit your|You['’]re out of|(?:[\w-]+ ){1,3}limit reached(?! · \/compact))/i;
const LIMIT_FOOTER = /^\s*⚠ Usage limit reached/;
// Hints are drawn against the right edge, or cut short with an ellipsis, just above the box.
const HINT = /^\s{7,}\S|^\s{2}tmux /;

/** The rows of the newest turn: those after the last prompt, and after any closing line. */
function openTurn(above: string[]): string[] {
  const start = above.findLastIndex(
    (line) => /^[❯>] /.test(line) || TURN_DONE.test(line) || /^∷ Usage limit reset/.test(line),
  );
  return above.slice(start + 1).filter((line) => !HINT.test(line));
}

/** The message that `start` marks, with its wrapped lines, unless Claude went on to say more. */
function lastMessage(turn: string[], start: RegExp): string | null {
  const first = turn.findLastIndex((line) => start.test(line));
  const later = turn.slice(first + 1);
  if (first < 0 || later.some((line) => /^[●⏺] |Interrupted ·/.test(line))) return null;
  const end = later.findIndex((line) => !/^\s{2}/.test(line) || /^\s+⎿/.test(line));
  const wrapped = end < 0 ? later : later.slice(0, end);
  return oneLine([(turn[first] ?? '').replace(start, ''), ...wrapped].join(' '), 500);
}

function limitIn(turn: string[]): string | null {
  // The line that names the limit says more than the notices under it.
  const named = turn.findLastIndex((line) => /^\s+⎿/.test(line) && LIMIT_START.test(line));
  const notices = (line: string, index: number): boolean =>
    named >= 0 && index > named && LIMIT_START.test(line);
  return lastMessage(
    turn.map((line, index) => (notices(line, index) ? '∷' : line)),
    LIMIT_START,
  );
}

function busyEvidence(box: PromptBox): string[] {
  // Claude's own words are indented under a bullet, so only its chrome starts in the first column.
  const newest = box.above.findLast((line) => /^\S/.test(line)) ?? '';
  return [
    box.below.some((line) => /(?:^\s*|· )esc to inte?r?r?u?p?t?(?:\s*$|\s*·|…|\s{2})/.test(line)) &&
      'the footer offers esc to interrupt',
    SPINNER.test(newest) && !TURN_DONE.test(newest) && `a spinner: ${oneLine(newest)}`,
    box.ghost.startsWith('Press up to edit') && 'a prompt is queued',
  ].filter((found) => found !== false);
}

function readBox(box: PromptBox): ScreenReading {
  const newest = box.above.slice(box.above.findLastIndex((line) => /^\S/.test(line))).join(' ');
  const base = {
    draft: box.draft,
    dialog: null,
    failure: null,
    background: /^[✻*]/.test(newest) && BACKGROUND.test(newest.replace(/\s+/g, ' ')),
  };
  const busy = busyEvidence(box);
  if (busy.length > 0) return { ...base, screen: 'busy', evidence: busy };

  const turn = openTurn(box.above);
  const limit =
    limitIn(turn) ??
    box.below
      .find((line) => LIMIT_FOOTER.test(line))
      ?.replace('⚠', '')
      .trim() ??
    null;
  const error =
    lastMessage(turn, ERROR_START) ??
    (ERROR_GHOST.test(box.ghost) ? (lastMessage(turn, /^(?:∷|\s+⎿)\s+/) ?? box.ghost) : null);
  const failure = limit ?? error;
  if (box.draft !== null)
    return { ...base, failure, screen: 'draft', evidence: ['the prompt holds typed text'] };
  if (limit !== null)
    return { ...base, failure, screen: 'limit', evidence: [`the turn ended on a limit: ${limit}`] };
  if (error !== null)
    return { ...base, failure, screen: 'error', evidence: [`the turn ended on an error: ${error}`] };
  const evidence = [box.ghost === '' ? 'the prompt is empty' : 'the prompt holds only a dim suggestion'];
  return {
    ...base,
    screen: 'ready',
    evidence: base.background ? [...evidence, 'background work is running'] : evidence,
  };
}

/** Says what a `capture-pane -p -e` of Claude Code shows. */
export function classifyScreen(capture: string): ScreenReading {
  const rows = parseRows(capture).slice(-ROWS_MAX);
  const lines = rows.map((row) => row.text);
  const box = findPromptBox(rows);
  const dialog = box === null ? findDialog(lines) : findDialogUnderBox(box.below);
  const blank = { draft: null, dialog, failure: null, background: false };
  if (dialog !== null) {
    const failure = dialog === 'usage-limit' ? limitIn(openTurn(lines)) : null;
    return { ...blank, failure, screen: 'dialog', evidence: [`${dialogTitle(dialog)} is open`] };
  }
  if (box === null) return { ...blank, screen: 'unknown', evidence: ['no input box and no known dialog'] };
  // Claude indents its footer. Anything else under the box, such as a shell prompt, means that it has gone.
  if (box.below.some((line) => /^\S/.test(line))) {
    return {
      ...blank,
      screen: 'unknown',
      evidence: ['something other than Claude is drawn under the input box'],
    };
  }
  return readBox(box);
}
