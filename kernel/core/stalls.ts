// What would stall the night, from what can be seen as the user leaves.
import type { Awake, KeepAwakeMode } from '../contract/awake.ts';
import type { Stall } from '../contract/leaving.ts';
import type { ChannelState } from '../contract/notice.ts';
import { usdWords } from '../contract/report-words.ts';
import type { LoopStatus } from '../contract/status.ts';
import { formatDuration } from './clock.ts';
import { oneLine, plural } from './text.ts';

/** The share of a budget or a quota from which it counts as nearly spent. */
const NEARLY = 0.8;
/** Holds that end by themselves in a moment, or that have an entry of their own. */
const PASSING = ['boot', 'busy', 'typing', 'presence', 'draft', 'retry', 'backoff', 'turn'];

export interface LoopFacts {
  status: LoopStatus;
  /** From the pane, as a status names a draft only when nothing else holds the loop. */
  hasDraft: boolean;
  /** Its permission mode stops to ask. */
  prompts: boolean;
}

export interface MachineFacts {
  onBattery: boolean;
  keepAwake: KeepAwakeMode;
  awake: Awake;
  supervised: boolean;
  channels: ChannelState[];
}

type Finding = [reason: string, text: string, fix: string, command?: string];

const nearlySpent = (used: number, cap: number): boolean =>
  Math.round(used * 1e6) >= Math.round(cap * NEARLY * 1e6);

function holdFinding({ name, kind, state, held }: LoopStatus, nowMs: number): Finding[] {
  if (held === null || PASSING.includes(held.reason)) return [];
  const { reason, until } = held;
  const text = oneLine(held.text, 400);
  if (reason === 'dialog') return [[reason, text, 'Answer it', `claude-loop attach ${name}`]];
  if (reason === 'zen')
    return [[reason, 'Zen is on, so nothing wakes it', 'Lift it', `claude-loop zen ${name} --off`]];
  if (until !== null && state !== 'needs-you') {
    const wait = `It goes on by itself in ${formatDuration(Date.parse(until) - nowMs)}`;
    return [[reason, text, wait]];
  }
  return [[reason, text, 'See to it', `claude-loop ${kind === 'goal' ? 'status' : 'attach'} ${name}`]];
}

function budgetFindings({ name, goal, spendUsd }: LoopStatus): Finding[] {
  if (goal === null || !nearlySpent(spendUsd, goal.budgetUsd)) return [];
  const text = `It has spent ${usdWords(spendUsd)} of its ${usdWords(goal.budgetUsd)}`;
  return [
    ['budget', text, 'Raise it', `claude-loop stop ${name} && claude-loop resume ${name} --budget USD`],
  ];
}

function loopFindings({ status, hasDraft, prompts }: LoopFacts, nowMs: number): Finding[] {
  const { name, kind, state, held, goal, wakesOn, queued, workWaiting, problems } = status;
  if (state === 'stopped')
    return queued === 0
      ? []
      : [
          [
            'stopped',
            `It is stopped, with ${plural(queued, 'item')} queued`,
            'Start it',
            `claude-loop resume ${name}`,
          ],
        ];
  const findings = [...holdFinding(status, nowMs), ...budgetFindings(status)];
  if (hasDraft || held?.reason === 'draft')
    findings.push([
      'draft',
      'A draft is in the prompt, and nothing is typed over it',
      'Send it or clear it',
      `claude-loop attach ${name}`,
    ]);
  if (prompts)
    findings.push([
      'permission-mode',
      'In its permission mode Claude stops to ask, and nobody will answer',
      'Press Shift+Tab there until the footer says auto mode',
      `claude-loop attach ${name}`,
    ]);
  if (kind === 'session' && goal === null && wakesOn.length === 0 && queued === 0 && !workWaiting)
    findings.push([
      'no-work',
      state === 'busy' ? 'Once this turn ends, nothing will wake it' : 'Nothing will wake it',
      'Give it a check or a schedule, or queue some work',
      `claude-loop send ${name} TEXT`,
    ]);
  for (const problem of problems)
    findings.push(['problem', oneLine(problem, 400), 'Look into it', `claude-loop health ${name}`]);
  return findings;
}

export function loopStalls(facts: LoopFacts, nowMs: number): Stall[] {
  return loopFindings(facts, nowMs).map(([reason, text, fix, command = null]) => ({
    loop: facts.status.name,
    reason,
    text,
    fix,
    command,
  }));
}

function phoneFindings(channels: ChannelState[]): Finding[] {
  const remote = channels.filter(({ channel, on }) => on && channel !== 'desktop');
  const [first] = remote;
  if (first === undefined)
    return [
      [
        'no-phone',
        'No notification can reach your phone',
        'Add a channel',
        'claude-loop settings set notifications.ntfy.topic TOPIC',
      ],
    ];
  if (remote.some(({ failure }) => failure === null)) return [];
  return [
    [
      'no-phone',
      `The last notice to ${first.channel} failed: ${oneLine(first.failure ?? '')}`,
      'Mend it, and test it',
      'claude-loop notify test',
    ],
  ];
}

export function machineStalls({ onBattery, keepAwake, awake, supervised, channels }: MachineFacts): Stall[] {
  const findings: Finding[] = [];
  if (onBattery)
    findings.push([
      'battery',
      `The machine is on battery, and will ${keepAwake === 'always' ? 'run it down' : 'go to sleep'}`,
      'Plug it in, and leave the lid open',
    ]);
  if (!supervised)
    findings.push([
      'no-supervisor',
      'No supervisor is running to keep the machine awake or to notify you',
      'Start one',
      'claude-loop daemon start',
    ]);
  else if (keepAwake === 'never')
    findings.push([
      'sleep',
      'The machine may sleep, as keep_awake is never',
      'Change it',
      'claude-loop settings set keep_awake mains',
    ]);
  else if (awake.state === 'failed')
    findings.push(['sleep', awake.text, "Turn off automatic sleep in the system's power settings"]);
  return [...findings, ...phoneFindings(channels)].map(([reason, text, fix, command = null]) => ({
    loop: null,
    reason,
    text,
    fix,
    command,
  }));
}
