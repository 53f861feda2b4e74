// The wake controller with a model of its pane, for faults that the real Claude Code cannot be made to show.
import { afterEach, beforeEach, vi } from 'vitest';
import { readSessionState } from '../../kernel/claude/activity.ts';
import { readHook } from '../../kernel/claude/hooks/read-payload.ts';
import { classifyScreen } from '../../kernel/claude/screen/classify.ts';
import { recoveryMemorySchema } from '../../kernel/contract/recovery.ts';
import { DEFAULT_CONFIG } from '../../kernel/contract/settings.ts';
import { historySchema, wakeMemorySchema } from '../../kernel/contract/snapshot.ts';
import { blankStatus } from '../../kernel/loops/runtime/first-snapshot.ts';
import { noticesFor } from '../../kernel/notifications/rules/notices.ts';
import { systemClock } from '../../kernel/platform/waiting.ts';
import { Recovery } from '../../kernel/recovery/rules/recovery.ts';
import { DEFAULT_SCREEN_DELAYS } from '../../kernel/waking/turn-tracker.ts';
import { WakeController } from '../../kernel/waking/wake-controller.ts';

export const RULE = '─'.repeat(60);
export const DONE = '✻ Baked for 1s · done 9:00 AM';
export const TOO_LONG = { error: 'invalid_request', last_assistant_message: 'Prompt is too long' };
export const box = (above: string[] = [], input = '', footer = '  ⏸ manual mode on') =>
  [...above, RULE, `❯\u00a0${input}`, RULE, footer].join('\n');
export const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers({ now: Date.parse('2026-04-15T00:45Z') }));
  afterEach(() => void vi.useRealTimers());
}

export function openPane({
  inFlight = null,
  lastWake = inFlight,
  booted = true,
  config = {},
  remembered = {},
  counted = true,
  sources = [],
  capture = box(),
} = {}) {
  const pane = {
    capture,
    session: null,
    transcript: [],
    counters: { input: 0, report: 0 },
    typed: [],
    events: [],
    queue: [],
    looks: 0,
    afterLook: () => undefined,
    onKeys: () => undefined,
  };
  let nonces = 0;
  const shared = { clock: systemClock, record: (event) => pane.events.push(event) };
  const recovery = new Recovery(
    {
      ...shared,
      random: () => 0,
      changed: () => wakeController.evaluate(),
      bookResume: () => Date.now(),
      escalated: () => undefined,
      recovered: () => undefined,
    },
    DEFAULT_CONFIG,
    recoveryMemorySchema.parse({}),
  );
  const inbox = {
    ...{
      name: 'inbox',
      wakesOn: null,
      standing: false,
      polled: false,
      ask: () => undefined,
      problem: () => null,
      close: () => undefined,
    },
    waiting: () => pane.queue.length > 0,
    peek: async () => ({ source: 'inbox', ref: pane.queue[0], text: pane.queue[0] }),
    restore: ({ ref }) => pane.queue.includes(ref) || pane.queue.unshift(ref),
    delivered: (ref) => (pane.queue = pane.queue.filter((item) => item !== ref)),
  };
  const ports = {
    ...shared,
    nonce: () => `n${++nonces}`,
    look: async () => {
      const sample =
        pane.capture === null
          ? null
          : { screen: classifyScreen(pane.capture), session: readSessionState(pane.session) };
      pane.looks++;
      await pane.afterLook();
      return sample;
    },
    type: async ({ paste, keys }, counters) => {
      if (counters.input !== pane.counters.input) return 'input';
      pane.typed.push(`${paste ?? ''}${keys}`);
      pane.onKeys(paste, keys);
      return null;
    },
    transcriptHas: async (nonce) => pane.transcript.includes(nonce),
    changed: () => undefined,
    sources: [inbox, ...sources],
    phrase: () => 'Wake up.',
    finishWording: async (work) => work,
    handOver: (why) => `Hand-over after ${why}`,
    outerHold: () => null,
    limitHold: () => pane.limit ?? null,
    demand: () => undefined,
    turnEnded: () => undefined,
  };
  const memory = wakeMemorySchema.parse({ booted, hooksSeen: true, ...remembered });
  const options = {
    config: { ...DEFAULT_CONFIG, ...config },
    afkMode: 'away',
    startedAtMs: Date.now(),
    lastWake,
    memory,
    inFlight,
    delays: DEFAULT_SCREEN_DELAYS,
  };
  const wakeController = new WakeController(ports, recovery, options);
  if (counted) wakeController.setCounters({ ...pane.counters });
  wakeController.start();
  const hook = (name: string, fields = {}) =>
    wakeController.fromHook(readHook({ hook_event_name: name, ...fields }));
  return Object.assign(pane, {
    wakeController,
    inbox,
    hook,
    /** What the supervisor would tell the user of the loop as it is now. */
    notices: () => {
      const status = { ...blankStatus('api', '/', '2026-04-15T00:00:00Z'), ...wakeController.decision };
      const history = historySchema.parse({ recovery: recovery.memory });
      return noticesFor(
        status,
        { runId: 'run', ending: null, history, status },
        { autostart: false, restarts: false },
      )
        .filter(({ follows }) => follows === undefined)
        .map(({ type, body }) => `${type}: ${body}`);
    },
    report: (state: string) =>
      wakeController.fromProxy({ type: 'proxy.report', report: { state }, counters: pane.counters }),
    outcomes: () => pane.events.filter(({ type }) => type === 'turn.ended').map(({ outcome }) => outcome),
    paint: (capture: string) => {
      pane.capture = capture;
      wakeController.fromProxy({ type: 'proxy.output' });
    },
    send: (text: string) => {
      pane.queue.push(text);
      wakeController.evaluate();
    },
    /** From now on Claude takes what is typed, and finishes the turn a second later. */
    behave: () => {
      pane.onKeys = (paste) => {
        pane.capture = box();
        hook('UserPromptSubmit', { prompt: paste ?? '' });
        setTimeout(() => hook('Stop'), 1000);
      };
    },
  });
}
