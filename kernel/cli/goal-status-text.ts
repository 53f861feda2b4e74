// A goal's status in words. What a model or a verifier wrote goes through contract/text.ts.
import { denialAdvice } from '../contract/goal-events.ts';
import type { GoalStatus, Work } from '../contract/goal-status.ts';
import { dollars, spendSource, totalTokens } from '../contract/money.ts';
import { printedOutcome } from '../contract/status-words.ts';
import type { LoopStatus } from '../contract/status.ts';
import { oneLine, plural, visibleText } from '../contract/text.ts';
import { nextCommand, onlyRetryHelps, retryCommandFor, stoppedTasks } from '../contract/next-command.ts';
import { formatDuration } from '../platform/clock.ts';
import { verdictWords } from '../reports/rules/event-words.ts';

export type Fact = [label: string, value: string | null];

const TASKS_SHOWN_MAX = 10;

export function indented(text: string): string {
  return visibleText(text.replace(/\p{Cc}\[[\d;]*m/gu, ''))
    .trimEnd()
    .replace(/^(?=.)/gm, '  ');
}

/** The text for the NOTE column of `list`. */
export function goalNote(status: LoopStatus, goal: GoalStatus): string {
  const { detail, nextCheckAt } = status;
  const outcome = printedOutcome(status);
  if (goal.schedule !== null)
    return nextCheckAt === null ? (detail ?? '') : `next run: ${nextRunWords(status) ?? ''}`;
  if (goal.discarded === true) return 'Its work was discarded';
  if (goal.flags[0] !== undefined) return `${outcome ?? 'running'}, flagged: ${goal.flags[0].text}`;
  if (outcome !== null) return `${outcome}: ${detail ?? ''}`;
  const verdict = goal.lastVerdict === null ? '' : `; ${verdictWords(goal.lastVerdict)}`;
  return `iteration ${goal.iteration} of ${goal.maxIterations}${verdict}`;
}

const ITEM_STATE_WORDS: Record<string, string> = {
  done: 'passed',
  waiting: 'unfinished',
  working: 'unfinished',
};

function refOf({ item }: Work, name: string, { items }: GoalStatus): string {
  if (item === null) return name;
  const index = items.findIndex((each) => each.item === item);
  const { id = '' } = items[index] ?? {};
  // A snapshot of release 0.1.0 names no ids, and its items go by their numbers.
  return `${name}/${id === '' ? index + 1 : id}`;
}

function workFacts(work: Work, name: string, goal: GoalStatus): Fact[] {
  const { item, folder, isolated, branch, discard, landedOn, conflict } = work;
  const { state = 'waiting' } = goal.items.find((each) => each.item === item) ?? {};
  const place = `${isolated ? 'in the worktree' : 'in'} ${folder}${branch === null ? '' : `, and on the branch ${branch}`}`;
  const ref = refOf(work, name, goal);
  const command = (verb: string, applies: boolean): Fact => [
    `  ${verb}`,
    applies ? `claude-loop ${verb} ${ref}` : null,
  ];
  return [
    [
      'work',
      oneLine(
        item === null ? place : `${oneLine(item, 60)} (${ITEM_STATE_WORDS[state] ?? state}): ${place}`,
        2000,
      ),
    ],
    command('diff', branch !== null),
    ['  landed', landedOn === undefined ? null : `on ${oneLine(landedOn)}`],
    command('land', (landedOn ?? conflict) === undefined && isolated && (item === null || state === 'done')),
    command('discard', landedOn === undefined && discard !== null),
  ];
}

function conflictFacts(status: LoopStatus, goal: GoalStatus): Fact[] {
  return goal.work
    .filter(({ conflict }) => conflict !== undefined)
    .slice(0, TASKS_SHOWN_MAX)
    .flatMap((work): Fact[] => [
      ['conflict', oneLine(`${oneLine(work.item ?? 'It', 60)} could not land: ${work.conflict ?? ''}`, 600)],
      ['  try again', retryCommandFor(status, refOf(work, status.name, goal))],
    ]);
}

/** The tasks that need their user, those with a question first. `review` has them all. */
function taskFacts(status: LoopStatus, goal: GoalStatus): Fact[] {
  const { items, backlog } = goal;
  const { name } = status;
  const baseline = backlog?.baseline?.passed === false ? backlog.baseline.summary : null;
  const stopped = stoppedTasks(goal);
  return [
    ['at the start', baseline && `the verifier failed before any work: ${oneLine(baseline, 300)}`],
    ...stopped.slice(0, TASKS_SHOWN_MAX).flatMap(({ id, state, item, detail }): Fact[] => [
      [state, oneLine(`${oneLine(item, 60)}: ${detail}`, 600)],
      [
        state === 'blocked' ? '  answer' : '  try again',
        retryCommandFor(status, `${name}/${id}`, state === 'blocked' ? '"the answer"' : ''),
      ],
    ]),
    ...conflictFacts(status, goal),
    ['review', backlog && items.length > 0 ? `claude-loop review ${name}` : null],
  ];
}

function nextRunWords({ nextCheckAt }: LoopStatus): string | null {
  if (nextCheckAt === null) return null;
  const time = new Date(nextCheckAt).toLocaleString('en-GB', { dateStyle: 'full', timeStyle: 'short' });
  return `${time}, in ${formatDuration(Date.parse(nextCheckAt) - Date.now())}`;
}

function scheduleFacts(status: LoopStatus, goal: GoalStatus): Fact[] {
  return [
    ['goal', oneLine(goal.goal)],
    ['schedule', oneLine(goal.schedule ?? '')],
    ['next run', nextRunWords(status)],
    ['last run', goal.lastRun],
    ...goal.warnings.map((text): Fact => ['warning', oneLine(text, 2000)]),
    ['budget', `${dollars(goal.budgetUsd)} for each run`],
    status.state === 'stopped'
      ? ['continue', `claude-loop resume ${status.name}`]
      : ['end it', `claude-loop stop ${status.name}`],
  ];
}

const OUTPUT_LINES_SHOWN = 20;

/** The end of what a set-up or a verifier printed before it stopped the run. */
function outputFacts(output: string): Fact[] {
  const lines = output.split('\n').filter((line) => line.trim() !== '');
  return lines
    .slice(-OUTPUT_LINES_SHOWN)
    .map((line, index) => [index === 0 ? 'output' : '', oneLine(line, 300)]);
}

export function goalFacts(status: LoopStatus, goal: GoalStatus): Fact[] {
  if (goal.schedule !== null) return scheduleFacts(status, goal);
  const { iteration, maxIterations, stage, assumedUsd, lastVerdict, lastSaid, gate, items } = goal;
  const source = goal.sim !== null || goal.backend === 'mock' ? 'simulated' : spendSource(assumedUsd);
  const { discarded = false } = goal;
  const noun = goal.backlog === null ? 'item' : 'task';
  const kept = items.filter(({ discarded }) => discarded !== true);
  const open = kept.filter(({ state }) => state !== 'dropped').length;
  const done = kept.filter(({ state }) => state === 'done').length;
  const discardedWords = kept.length < items.length ? `, and ${items.length - kept.length} discarded` : '';
  return [
    ...goal.flags.map(({ text }): Fact => ['flagged', oneLine(text, 2000)]),
    ...goal.warnings.map((text): Fact => ['warning', oneLine(text, 2000)]),
    ['goal', oneLine(goal.goal)],
    ['iteration', `${iteration} of ${maxIterations}${stage === null ? '' : `, stage ${oneLine(stage)}`}`],
    ['spend', `${dollars(status.spendUsd)} of ${dollars(goal.budgetUsd)}, ${source}`],
    ['tokens', totalTokens(goal.tokens).toLocaleString('en-US')],
    ['verdict', lastVerdict && verdictWords(lastVerdict)],
    ...(status.outcome === 'error' && lastVerdict?.passed === false ? outputFacts(lastVerdict.output) : []),
    ['agent said', lastSaid === null || lastSaid === '' ? null : oneLine(lastSaid, 300)],
    [`${noun}s`, items.length === 0 ? null : `${done} of ${plural(open, noun)} done${discardedWords}`],
    ...goal.stuck.map(({ detector, text }): Fact => ['stuck', `${detector}: ${oneLine(text, 300)}`]),
    ...goal.denied.map(({ tool, summary, flag }): Fact => [
      'denied',
      `${oneLine(`${tool} ${summary}`, 100)}. ${denialAdvice(oneLine(flag, 1200))}`,
    ]),
    ['gate', gate && `${oneLine(gate.gate)}: ${oneLine(`${gate.tool} ${gate.summary}`, 2000)}`],
    ...taskFacts(status, goal),
    ...(goal.backlog === null ? goal.work.flatMap((work) => workFacts(work, status.name, goal)) : []),
    ['work', discarded ? `discarded. To bring it back: claude-loop restore ${status.name}` : null],
    [gate === null ? 'continue' : 'approve', onlyRetryHelps(status) ? null : nextCommand(status)],
    ['reject', gate && `claude-loop resume ${status.name} --reject`],
  ];
}
