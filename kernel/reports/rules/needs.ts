// Lists what only the user can resolve now. The journal says when it began, and the status whether it still stands.
import { answerOpening } from '../../approvals/rules/answers.ts';
import { denialAdvice } from '../../contract/goal-events.ts';
import { holdCommand, holdTraits } from '../../contract/holds.ts';
import { currentStateWords, questionWords } from '../../contract/report-words.ts';
import type { DeflectedQuestion, LoopReport, UserNeed } from '../../contract/report.ts';
import { STUCK } from '../../contract/status-phrases.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { oneLine, plural } from '../../contract/text.ts';
import {
  nextCommand,
  onlyRetryHelps,
  resumeCommandOf,
  stoppedTasks,
  taskRetryCommand,
} from '../../contract/next-command.ts';
import type { ActivityTotals } from './activity-totals.ts';
import type { Phase } from './phases.ts';

const ENDED_BADLY = ['crashed', 'killed', 'lost', 'terminated', 'reboot', 'ended'];

type Need = Omit<UserNeed, 'loop'>;

function fixFor(status: LoopStatus, { reason, text }: Phase): string | null {
  const { name, state, kind, tmux } = status;
  if (text.includes('claude-loop ')) return null;
  if (state === 'stopped') return resumeCommandOf(status);
  // After a restart of the machine a goal is not stopped, and only lacks its kernel.
  if (reason === 'no-kernel' || ENDED_BADLY.includes(reason ?? '')) return `claude-loop reload ${name}`;
  if (reason === 'presence') return `claude-loop afk ${name}`;
  if (reason === 'zen') return `claude-loop zen ${name} --off`;
  if (reason === 'dialog' && status.request !== null) return `claude-loop requests ${name}`;
  if (reason === 'gate') return nextCommand(status);
  if (kind !== 'goal' || tmux !== null)
    return (status.held?.reason === reason ? holdCommand(status) : null) ?? `claude-loop attach ${name}`;
  return nextCommand(status) ?? `claude-loop trace ${name}`;
}

function stateNeeds(
  loop: LoopReport,
  status: LoopStatus,
  last: Phase,
  tally: ActivityTotals,
  heldForever: boolean,
): Need[] {
  const { outcome, now } = loop;
  if (outcome?.outcome === 'done' || outcome?.outcome === 'killed') return [];
  if (outcome !== null)
    return [
      { reason: outcome.outcome, text: currentStateWords(loop), since: outcome.at, fix: nextCommand(status) },
    ];
  if (status.state === 'stopped' && status.goal?.gate != null) {
    const text = `It was stopped while a call waited for approval: ${oneLine(status.goal.gate.summary)}`;
    return [{ reason: 'gate', text, since: now.since, fix: nextCommand(status) }];
  }
  const fix = fixFor(status, last);
  const standing = holdTraits(last.reason).lastsUntilLifted || (heldForever && last.reason === 'presence');
  if (last.needsYou || standing)
    return [{ reason: last.reason ?? 'needs-you', text: last.text, since: now.since, fix }];
  if (tally.stuck === null || last.kind !== 'working') return [];
  return [{ reason: 'stuck', text: `Looks stuck: ${tally.stuck.text}`, since: tally.stuck.at, fix }];
}

/** What is wrong without holding the loop, such as a check that cannot run. */
function problemNeeds({ name, problems, goal, since }: LoopStatus): Need[] {
  // Signs of being stuck and blocked tasks have needs of their own.
  const isListed = (text: string): boolean =>
    text.startsWith(STUCK) ||
    text.startsWith(`${name}/`) ||
    goal?.stuck.some((sign) => sign.text === text) === true;
  return problems
    .filter((text) => !isListed(text))
    .map((text) => ({
      reason: 'problem',
      text: oneLine(text, 600),
      since,
      fix: text.includes('claude-loop ') ? null : `claude-loop health ${name}`,
    }));
}

function denialNeeds(status: LoopStatus, { denials }: ActivityTotals): Need[] {
  const { name, state, outcome, goal } = status;
  if (goal === null || outcome === 'done') return [];
  const hasEnded = state === 'stopped' || outcome !== null;
  // `resume` leaves these tasks as they are, and a `retry` of any other would pay for work that lacked nothing.
  const stopped = goal.backlog !== null && hasEnded ? stoppedTasks(goal) : [];
  return goal.denied.flatMap(({ tool, rule, flag }): Need[] => {
    const calls = denials.filter((call) => call.rule === rule);
    const call = calls.find(({ item }) => stopped.some((task) => task.item === item)) ?? calls[0];
    const task = stopped.find(({ item }) => item === call?.item);
    if (call === undefined || (task === undefined && onlyRetryHelps(status))) return [];
    const text = `A call to ${oneLine(tool)} was denied: ${oneLine(call.summary)}${flag === '' ? `. ${denialAdvice(flag)}` : ''}`;
    const command = task === undefined ? resumeCommandOf(status) : taskRetryCommand(status, task);
    const fix = flag === '' ? null : `${command} ${oneLine(flag, 1200)}`;
    return [{ reason: 'denied', text, since: call.at, fix, ...(task && { ref: `${name}/${task.id}` }) }];
  });
}

function questionNeeds({ questions }: LoopReport, status: LoopStatus, tally: ActivityTotals): Need[] {
  const { name, state, outcome } = status;
  const answer = ({ question, requestId }: DeflectedQuestion): string | null => {
    if (outcome === 'done') return null;
    // The answer has to go to the task that asked, with `retry`.
    if (onlyRetryHelps(status)) return `claude-loop review ${name}`;
    const kept = status.requests.find(({ id }) => id === requestId);
    const more = questions.filter((each) => each.requestId === requestId).length - 1;
    if (kept !== undefined)
      return `claude-loop answer ${name} ${kept.id} "your answer"${' --next "your next answer"'.repeat(more)}`;
    const send = `claude-loop send ${name} "${answerOpening(question)} your answer"`;
    return state === 'stopped' || outcome !== null ? `${send} && ${resumeCommandOf(status)}` : send;
  };
  const needs: Need[] = questions
    .filter(({ answered }) => !answered)
    .map((each) => ({
      ...{ reason: 'questions', text: 'Claude had a question for you, and was told to decide by itself' },
      ...{ since: each.at, quote: questionWords(each), fix: answer(each) },
    }));
  const { unlisted } = tally.questions;
  if (unlisted === null) return needs;
  const text = `Claude had ${plural(unlisted.count, needs.length === 0 ? 'question' : 'other question')} for you, and was told to decide by itself`;
  const fix = status.tmux === null ? null : `claude-loop attach ${name}`;
  return [...needs, { reason: 'questions', text, since: unlisted.at, fix }];
}

function deniedRequestNeeds({ deniedRequests }: LoopReport, { name, requests }: LoopStatus): Need[] {
  return deniedRequests.map(({ id, kind, summary, at }) => ({
    reason: 'unanswered',
    text: `Nobody answered, so ${kind === 'plan' ? 'a plan' : 'a call'} was denied: ${oneLine(summary, 300)}`,
    since: at,
    fix: requests.some((kept) => kept.id === id) ? `claude-loop requests ${name}` : null,
  }));
}

export function needsOf(
  loop: LoopReport,
  status: LoopStatus,
  last: Phase,
  tally: ActivityTotals,
  heldForever: boolean,
): UserNeed[] {
  return [
    ...stateNeeds(loop, status, last, tally, heldForever),
    ...problemNeeds(status),
    ...denialNeeds(status, tally),
    ...deniedRequestNeeds(loop, status),
    ...questionNeeds(loop, status, tally),
  ].map((need) => ({ loop: loop.name, ...need }));
}
