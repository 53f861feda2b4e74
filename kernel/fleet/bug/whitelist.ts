// The fields that a bug report may copy. None of them can hold free text, and what is not named here stays out.
import * as z from 'zod';

/** Gives what may be copied of a value, or undefined for none of it. */
export type Filter = (value: unknown) => unknown;

const recordSchema = z.record(z.string(), z.unknown());
const timeSchema = z.iso.datetime();

const scalar: Filter = (value) =>
  value === null || typeof value === 'number' || typeof value === 'boolean' ? value : undefined;
const time: Filter = (value) => (value === null || timeSchema.safeParse(value).success ? value : undefined);
/** For text and lists: how long, and not what. */
const sizeOnly: Filter = (value) =>
  typeof value === 'string' || Array.isArray(value) ? { withheld: value.length } : scalar(value);

function word(...known: string[]): Filter {
  return (value) => (typeof value === 'string' ? (known.includes(value) ? value : 'other') : scalar(value));
}

function shaped(pattern: RegExp): Filter {
  return (value) => (typeof value === 'string' && pattern.test(value) ? value : undefined);
}

function fields(filters: Record<string, Filter>): Filter {
  return (value) => {
    const source = recordSchema.safeParse(value).data;
    if (source === undefined) return scalar(value);
    const kept = Object.entries(filters).map(([key, filter]) => [key, filter(source[key])] as const);
    return Object.fromEntries(kept.filter(([, copy]) => copy !== undefined));
  };
}

function each(filter: Filter, names: string): Record<string, Filter> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, filter]));
}

const runId = shaped(/^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
const nonce = shaped(/^[0-9a-f]{8}$/);
const kind = word('session', 'watch', 'goal');
const state = word('boot', 'idle', 'busy', 'needs-you', 'recovering', 'limited', 'stopped');
const afkMode = word('away', 'hold', 'forever');
const cause = word('stopped', 'exited', 'crashed', 'killed', 'lost', 'terminated', 'finished');
const trouble = word(
  'transient',
  'unknown',
  'limit',
  'paused',
  'crash',
  'auth',
  'billing',
  'context',
  'fatal',
);
const source = word(
  'inbox',
  'check',
  'timer',
  'wake',
  'aiball',
  'backlog',
  'reminder',
  'schedule',
  'change',
  'recovery',
);
const reason = word(
  ...['backoff', 'boot', 'busy', 'dialog', 'draft', 'error', 'no-kernel', 'presence', 'typing'],
  ...['undelivered', 'unknown-screen', 'zen', 'limit', 'retry', 'outage', 'no-claude'],
);

export const keepOfPlate = fields({
  ...each(scalar, 'version wait proxied forced demo'),
  ...each(sizeOnly, 'claudeArgs credentialNames'),
  kind,
  runId,
  startedAt: time,
  config: fields({
    ...each(
      scalar,
      `intervalSeconds checkTimeoutSeconds noStartupPing wakeTempoSeconds bootGraceSeconds bootMinSeconds
       presenceHoldSeconds wait escTakeover afkWindowMs paneProbeMs paneCacheFrames mouse gateTimeoutSeconds
       backlogCooldownSeconds noClaim resume autostart retryBaseMs retryFactor retryCapMs retryAttempts probe
       probeSeconds limitGraceSeconds`,
    ),
    ...each(sizeOnly, 'checkCommand claudeCommand escalateCommand message onChange schedule gates aiballUrl'),
    permissionMode: word(
      '',
      'default',
      'manual',
      'acceptEdits',
      'plan',
      'auto',
      'dontAsk',
      'bypassPermissions',
    ),
    proxy: word('rust', 'python', 'none'),
    restart: word('never', 'on-failure'),
  }),
});

export const keepOfSnapshot = fields({
  ...each(scalar, 'version writtenAtMs'),
  runId,
  status: fields({
    ...each(scalar, 'queued workWaiting wakes spendUsd'),
    ...each(time, 'since lastWakeAt nextCheckAt'),
    ...each(sizeOnly, 'problems wakesOn'),
    kind,
    state,
    presence: word('stop', 'boot', 'wait', 'loop'),
    afk: fields({ mode: afkMode, until: time }),
    held: fields({ reason, until: time }),
    guard: word('proxy', 'best-effort'),
    pids: fields(each(scalar, 'kernel proxy claude')),
    outcome: word('done', 'budget', 'iterations', 'no-progress', 'stuck', 'killed', 'error'),
    aiball: fields({
      ...each(scalar, 'reachable streaming'),
      connection: word('socket', 'tcp'),
      protocol: word('rest', 'bus'),
      lastEventAt: time,
    }),
  }),
  pilot: fields({
    ...each(scalar, 'sealed afkUntilMs wakeAsked emptyTurns backoffUntilMs hooksSeen'),
    afkMode,
  }),
  history: fields({
    recovery: fields({
      ...each(scalar, 'dueAtMs attempts'),
      phase: word('well', 'waiting', 'due', 'trying', 'halted'),
      trouble: fields({ cause: trouble, failedAtMs: scalar, resetsAtMs: scalar }),
    }),
  }),
  ending: fields({ cause }),
});

const EVENT_FIELDS: Record<string, Record<string, Filter>> = {
  'kernel.started': { pid: scalar, runId },
  state: { state, reason },
  presence: { mode: afkMode },
  problem: {},
  'turn.began': {},
  'turn.ended': { outcome: word('finished', 'interrupted', 'failed') },
  'question.denied': {},
  spend: { usd: scalar },
  'wake.typed': { nonce, source, text: sizeOnly, inputCount: scalar },
  'wake.delivered': { nonce, source },
  'wake.withdrawn': { nonce },
  'dialog.dismissed': {},
  'recovery.planned': { cause: trouble, attempts: scalar, until: time },
  'recovery.escalated': { cause: trouble },
  'recovery.ended': { cause: trouble },
  'clock.stepped': { deltaMs: scalar },
  'loop.ended': { cause },
};

export const EVENT_TYPES = Object.keys(EVENT_FIELDS);

export const keepOfEvent: Filter = (value) => {
  const { type } = recordSchema.safeParse(value).data ?? {};
  if (typeof type !== 'string' || !EVENT_TYPES.includes(type)) return undefined;
  return fields({ at: time, type: word(type), ...EVENT_FIELDS[type] })(value);
};
