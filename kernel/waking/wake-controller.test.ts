// The wake controller against a model of the pane, for faults that the real Claude Code cannot be made to show.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readSessionState } from '../claude/activity.ts';
import { readHook } from '../claude/hooks/read-payload.ts';
import { classifyScreen } from '../claude/screen/classify.ts';
import { recoveryMemorySchema } from '../contract/recovery.ts';
import { DEFAULT_CONFIG } from '../contract/settings.ts';
import { historySchema, wakeMemorySchema } from '../contract/snapshot.ts';
import { blankStatus } from '../loops/runtime/first-snapshot.ts';
import { noticesFor } from '../notifications/rules/notices.ts';
import { systemClock } from '../platform/waiting.ts';
import { Recovery } from '../recovery/rules/recovery.ts';
import { nextTimeMs } from '../sources/cron.ts';
import { ScheduleSource } from '../sources/schedule-source.ts';
import { DEFAULT_SCREEN_DELAYS } from './turn-tracker.ts';
import { WakeController } from './wake-controller.ts';

const RULE = '─'.repeat(60);
const DONE = '✻ Baked for 1s · done 9:00 AM';
const box = (above: string[] = [], input = '', footer = '  ⏸ manual mode on') =>
  [...above, RULE, `❯\u00a0${input}`, RULE, footer].join('\n');
const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);

beforeEach(() => void vi.useFakeTimers({ now: Date.parse('2026-04-15T00:45Z') }));
afterEach(() => void vi.useRealTimers());

function openPane({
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

test('an idle loop does not look at its pane, however much its status line paints', async () => {
  const pane = openPane();
  await pass(10_000);
  const { looks } = pane;
  for (let second = 0; second < 100; second++) {
    pane.paint(box());
    await pass(1000);
  }
  expect(pane.looks).toBe(looks);
});

test('a key between the look and the typing makes the proxy refuse, and the work stays', async () => {
  const pane = openPane();
  await pass(10);
  pane.afterLook = () => pane.counters.input++;
  pane.send('task');
  await pass(100);
  expect([pane.typed, pane.queue]).toEqual([[], ['task']]);
  expect(pane.events.map(({ type }) => type)).toEqual(['wake.typed', 'wake.withdrawn']);
});

test("a cap that only the wake's own reservation fills is not shown as holding it", async () => {
  const pane = openPane();
  await pass(10);
  pane.onKeys = () => (pane.limit = { reason: 'budget', text: 'No room', until: null });
  pane.send('task');
  await pass(100);
  expect(pane.typed).toHaveLength(1);
  expect(pane.wakeController.decision).toMatchObject({ state: 'idle', held: null, clear: false });

  pane.hook('UserPromptSubmit', { prompt: pane.typed[0] });
  pane.hook('Stop');
  await pass(10_000);
  expect(pane.wakeController.decision.held).toMatchObject({ reason: 'budget' });
});

/** Claude takes a prompt, and reports a clear as a moment's work, whose hook comes before it repaints. */
function obeyClears(pane: ReturnType<typeof openPane>) {
  const report = (state: string) =>
    pane.wakeController.fromProxy({
      type: 'proxy.report',
      report: { state, kind: null, message: null },
      counters: pane.counters,
    });
  pane.behave();
  const takePrompt = pane.onKeys;
  pane.onKeys = (paste) => {
    if (!paste.startsWith('/')) return takePrompt(paste);
    pane.capture = box([], paste);
    setTimeout(() => report('working'), 50);
    setTimeout(() => pane.hook('SessionStart', { source: 'clear' }), 100);
    setTimeout(() => report('idle'), 150);
    setTimeout(() => pane.paint(box()), 400);
  };
}

test('a full context is cleared only at an empty prompt, and the hand-over goes ahead of other work', async () => {
  const pane = openPane({ capture: box([], 'half a thought') });
  obeyClears(pane);
  pane.hook('StopFailure', { error: 'invalid_request', last_assistant_message: 'Prompt is too long' });
  pane.send('/clear the gutters');
  await pass(600_000);
  expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'draft']);

  pane.paint(box());
  const states = new Set();
  for (let step = 0; step < 500; step++) states.add((await pass(20), pane.wakeController.decision.state));
  expect(pane.typed).toEqual([
    '/clear [loop n1] \r',
    '[loop n2] Hand-over after context \r',
    '[loop n3] /clear the gutters \r',
  ]);
  expect(states).not.toContain('needs-you');
  expect(pane.events.filter(({ type }) => type === 'turn.began')).toHaveLength(2);
});

test.each(['its spooled hook', 'the transcript'])(
  'a clear that the last kernel typed is found by %s, and not typed again',
  async (sign) => {
    const pane = openPane({
      inFlight: { nonce: 'old', source: 'clear', ref: null, text: '', inputCount: 0 },
    });
    obeyClears(pane);
    pane.inbox.peek = async () => ({ source: 'inbox', ref: 'task', text: 'task', fresh: true });
    pane.send('task');
    if (sign === 'the transcript') pane.transcript.push('old');
    else pane.wakeController.fromSpool(readHook({ hook_event_name: 'SessionStart', source: 'clear' }));
    await pass(60_000);
    expect([pane.typed, pane.queue]).toEqual([['[loop n1] task \r'], []]);
  },
);

test('a compaction that Claude turns down is typed once, and holds nothing back', async () => {
  const pane = openPane();
  pane.onKeys = (paste) => {
    pane.capture = box([`❯ ${paste}`, '  ⎿  Error: Not enough messages to compact.']);
    pane.behave();
  };
  pane.wakeController.conversation.askCompact();
  pane.send('task');
  await pass(60_000);
  expect(pane.typed).toEqual(['/compact [loop n1] \r', '[loop n2] task \r']);
});

test('an Enter that Claude swallowed is pressed again, twice at most, and the text never', async () => {
  const pane = openPane();
  pane.onKeys = () => (pane.capture = box([], '[loop n1] task'));
  pane.send('task');
  await pass(600_000);
  expect(pane.typed).toEqual(['[loop n1] task \r', '\r', '\r']);
  expect(pane.wakeController.decision).toMatchObject({ state: 'needs-you', held: { reason: 'unsubmitted' } });
  expect(pane.queue).toEqual(['task']);
  pane.onKeys = () => pane.hook('UserPromptSubmit', { prompt: '[loop n1] task' });
  pane.wakeController.askWake();
  await pass(3000);
  expect([pane.typed.slice(3), pane.queue]).toEqual([['\r'], []]);
});

test('work sent during boot waits for the prompt, and arrives once though its first Enter is lost', async () => {
  const pane = openPane({ booted: false, capture: '' });
  pane.send('task');
  await pass(3000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'boot']);
  pane.onKeys = (paste) => {
    pane.capture = box([], paste);
    pane.onKeys = () => {
      pane.behave();
      pane.onKeys(paste);
    };
  };
  pane.paint(box());
  await pass(600_000);
  expect([pane.typed, pane.queue]).toEqual([['[loop n1] task \r', '\r'], []]);
  expect(pane.events.filter(({ type }) => type === 'wake.delivered')).toHaveLength(1);
});

test('a draft that is a day old still gets no key, and the user is told that it holds work back', async () => {
  const pane = openPane({ capture: box([], 'half a sent') });
  pane.wakeController.presenceTracker.typed(0, true);
  pane.send('task');
  await pass(60_000);
  expect([pane.wakeController.decision.held.reason, pane.notices()]).toEqual(['draft', []]);
  await pass(86_400_000);
  expect([pane.typed, pane.notices()]).toEqual([[], ['needs-you: A draft is in the prompt']]);
});

test.each(['\x1b[2m', '\x1b[90m', '\x1b[38;5;8m'])(
  'a suggestion in %j holds no wake back, and is no part of it',
  async (style) => {
    const pane = openPane({ capture: box([DONE], `${style}commit the fix\x1b[0m`) });
    pane.behave();
    pane.send('task');
    await pass(60_000);
    expect([pane.typed, pane.queue]).toEqual([['[loop n1] task \r'], []]);
  },
);

test('the trust dialog gets no key, however long it stands, and the user is told which it is', async () => {
  const capture = [RULE, '  ❯ No, exit', '    Yes, I trust this folder', '  Enter to confirm'].join('\n');
  const pane = openPane({ booted: false, capture });
  pane.send('task');
  await pass(86_400_000);
  expect([pane.typed, pane.notices()]).toEqual([
    [],
    ['needs-you: The folder trust dialog is waiting for you'],
  ]);
});

test('a question under a spinner needs you in the middle of a turn, and gets no key', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'by hand' });
  pane.send('task');
  pane.paint(['✻ Thinking…', RULE, '  Which port?', '  ❯ 1. 8080', '    2. Type something else'].join('\n'));
  await pass(3_600_000);
  expect([pane.typed, pane.notices()]).toEqual([
    [],
    ['needs-you: A question from Claude is waiting for you'],
  ]);
});

test.each([
  ['Upgrade your plan', 'Stop and wait for limit to reset', ['\x1b'], 'limited'],
  ['Stop and wait for limit to reset', 'Upgrade your plan', ['\x1b'], 'limited'],
  ['Upgrade your plan', 'Words of a later version', [], 'needs-you'],
])('a limit menu with %j over %j gets the keys %j', async (first, second, keys, state) => {
  const pane = openPane();
  const menu = ['▔'.repeat(60), '  What do you want to do?', `  ❯ 1. ${first}`, `    2. ${second}`];
  pane.capture = menu.join('\n');
  pane.send('task');
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe(state);
  await pass(3_600_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([keys, 'needs-you']);
});

test('a scheduled wake that starts no turn is kept, and the user is told before the next is due', async () => {
  const kept = new Map();
  const schedule = new ScheduleSource({
    ...{ expressions: ['*/25 * * * *'], clock: systemClock, log: () => undefined, message: () => 'Go' },
    changed: () => pane.wakeController.evaluate(),
    recall: (name) => kept.get(name),
    remember: (name, memory) => kept.set(name, structuredClone(memory)),
  });
  const pane = openPane({ sources: [schedule] });
  await pass(nextTimeMs(['*/25 * * * *'], Date.now()) - Date.now() + 5 * 60_000);
  expect(pane.notices()).toEqual([expect.stringMatching(/^needs-you: .*none arrived/)]);
  expect(kept.get('schedule').dueMs).toEqual(expect.any(Number));
});

test('no second Enter is pressed once a human has touched the prompt', async () => {
  const pane = openPane();
  pane.onKeys = () => {
    pane.capture = box([], '[loop n1] task and my words');
    pane.counters.input++;
    pane.wakeController.fromProxy({ type: 'proxy.input', kind: 'key', counters: { ...pane.counters } });
  };
  pane.send('task');
  await pass(3_600_000);
  expect([pane.typed.length, pane.wakeController.decision.held.reason]).toEqual([1, 'draft']);
});

test('wakes that vanish are typed three times, then it says so until the user asks again', async () => {
  const pane = openPane();
  pane.send('task');
  await pass(3_600_000);
  expect(pane.typed).toHaveLength(3);
  expect(pane.wakeController.decision).toMatchObject({ state: 'needs-you', held: { reason: 'undelivered' } });
  pane.behave();
  pane.wakeController.askWake();
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test('a Claude that begins a turn after all gets the work that was given up on', async () => {
  const pane = openPane();
  pane.send('task');
  await pass(3_600_000);
  pane.behave();
  pane.onKeys('by hand');
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test('a frozen Claude is typed to once, and takes that wake when it thaws', async () => {
  const pane = openPane();
  const hello = { report: null, inputAgeMs: null, typingAgeMs: null, afkPresses: 0 };
  pane.wakeController.fromProxy({ type: 'proxy.hello', counters: pane.counters, ...hello });
  pane.send('task');
  await pass(3_600_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unresponsive' },
  });
  pane.paint(box());
  await pass(1000);
  pane.hook('UserPromptSubmit', { prompt: pane.typed[0] });
  pane.hook('Stop');
  await pass(60_000);
  expect([pane.typed.length, pane.queue, pane.wakeController.decision.held]).toEqual([1, [], null]);
});

test('a pane that cannot be read is asked ever more slowly, with a reason, until it can', async () => {
  const pane = openPane();
  await pass(10);
  pane.capture = null;
  pane.send('task');
  await pass(600_000);
  expect(pane.wakeController.decision).toMatchObject({ state: 'needs-you', held: { reason: 'no-pane' } });
  expect(pane.looks).toBeLessThan(40);
  pane.behave();
  pane.capture = box();
  await pass(40_000);
  expect(pane.queue).toEqual([]);
});

/** A Claude whose turn has left these tasks in the background, and whose every later turn lists them again. */
function besideBackground(tasks: string[], options = {}) {
  const pane = openPane(options);
  const stop = () => {
    pane.hook('Stop', { background_tasks: tasks.map((id) => ({ id })) });
    pane.session = { status: 'shell' };
    pane.paint(box([`${DONE} · 1 shell still running`]));
  };
  const turn = (prompt: string) => {
    pane.hook('UserPromptSubmit', { prompt });
    pane.session = { status: 'busy' };
    pane.paint(box(['✻ Thinking…']));
    setTimeout(stop, 5000);
  };
  pane.report('working');
  pane.onKeys = turn;
  turn('start the server');
  return Object.assign(pane, { turn });
}

test('a server in the background holds the queue for ten minutes, and only once', async () => {
  const pane = besideBackground(['server']);
  pane.send('first');
  pane.send('second');
  await pass(600_000);
  const held = { reason: 'background', until: new Date(Date.now() + 5000).toISOString() };
  expect([pane.typed, pane.wakeController.decision]).toMatchObject([[], { state: 'busy', held }]);
  await pass(30_000);
  expect([pane.typed.length, pane.queue, pane.outcomes()]).toEqual([2, [], Array(3).fill('finished')]);
  await pass(3_600_000);
  expect([pane.wakeController.decision.state, pane.outcomes().length]).toEqual(['idle', 3]);
});

test('new work beside an old server is waited for, until wake lifts that', async () => {
  const tasks = ['server'];
  const pane = besideBackground(tasks, { config: { backgroundWaitSeconds: 60 } });
  await pass(70_000);
  tasks.push('build');
  pane.turn('build');
  pane.send('task');
  await pass(50_000);
  expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'background']);
  pane.wakeController.askWake();
  await pass(3000);
  expect(pane.queue).toEqual([]);
});

test("a monitor's notices do not start the wait again", async () => {
  const pane = besideBackground(['monitor']);
  pane.send('task');
  for (let minute = 0; minute < 11; minute++) {
    await pass(60_000);
    pane.turn('<task-notification>');
  }
  expect(pane.queue).toEqual([]);
});

test('a turn that a Stop hook carries on is not ended over its background work', async () => {
  const pane = besideBackground(['server'], { config: { backgroundWaitSeconds: 10 } });
  pane.send('task');
  await pass(6000);
  pane.paint(box(['✻ Thinking…']));
  await pass(3_600_000);
  expect([pane.typed, pane.outcomes(), pane.wakeController.decision.state]).toEqual([[], [], 'busy']);
});

test.each(['shell', 'busy'])(
  'a new kernel finds background work in a session that says %s',
  async (status) => {
    const pane = openPane({ capture: box([`${DONE} · 1 shell still running`]) });
    pane.session = { status };
    pane.report('working');
    pane.behave();
    pane.send('task');
    await pass(590_000);
    expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'background']);
    await pass(20_000);
    expect([pane.queue, pane.outcomes()[0]]).toEqual([[], 'finished']);
  },
);

const MANAGE = '  ⏸ manual mode on · 1 shell · ↓ to manage';
const TOO_LONG = { error: 'invalid_request', last_assistant_message: 'Prompt is too long' };

test('a server whose turn was interrupted is known by the footer, and holds the queue no longer', async () => {
  const pane = openPane({ capture: box(['  ⎿  Interrupted · What should Claude do instead?'], '', MANAGE) });
  pane.report('working');
  pane.behave();
  pane.send('task');
  await pass(10_000);
  expect(pane.wakeController.decision.held.reason).toBe('background');
  await pass(600_000);
  expect(pane.queue).toEqual([]);
});

test('a turn beside an old server is seen, though the report stays at working and no hook comes', async () => {
  const pane = besideBackground(['server'], { config: { backgroundWaitSeconds: 10 } });
  await pass(30_000);
  pane.session = { status: 'busy' };
  pane.capture = box(['✻ Thinking…']);
  for (let looks = 0; looks < 2; looks++)
    await Promise.all([pane.wakeController.turnTracker.sampler.look(), pass(2000)]);
  expect(pane.wakeController.turnTracker.activity).toBe('working');
});

test('the wait for background work ends at its time, also after a sleep', async () => {
  const pane = besideBackground(['server']);
  pane.send('task');
  await pass(10_000);
  vi.setSystemTime(Date.now() + 3_600_000);
  pane.wakeController.clockStepped(3_600_000);
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test("with no hooks, a background task's turn does not pass for a wake that was dropped", async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  pane.capture = box([DONE], '', MANAGE);
  pane.session = { status: 'idle' };
  pane.send('task');
  await pass(1000);
  pane.paint(box(['❯ <task-notification>', '✻ Thinking…']));
  await pass(3000);
  expect([pane.typed.length, pane.wakeController.turnTracker.busy, pane.queue]).toEqual([1, true, ['task']]);
});

test('a hand-over is still owed after work that no prompt began', async () => {
  const pane = openPane();
  obeyClears(pane);
  const obey = pane.onKeys;
  // Claude drops the first hand-over, while a subagent's work comes and goes.
  pane.onKeys = (paste) => {
    if (!paste.startsWith('[loop n2]')) return obey(paste);
    setTimeout(() => pane.report('working'), 100);
    setTimeout(() => pane.report('idle'), 500);
    setTimeout(() => pane.paint(box()), 600);
  };
  pane.hook('StopFailure', TOO_LONG);
  await pass(60_000);
  expect(pane.typed.at(-1)).toBe('[loop n3] Hand-over after context \r');
});

test('a continue whose hooks are all lost, and which fails, is followed by another', async () => {
  const failed = box(['❯ go', '∷ API Error: 529 Overloaded']);
  const pane = openPane({ capture: failed });
  pane.onKeys = () => pane.transcript.push(`n${pane.typed.length}`);
  pane.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 529 Overloaded' });
  await pass(60_000);
  expect(pane.typed.length).toBeGreaterThan(1);
});

test('a wake whose hooks are all lost, and which meets a limit, is followed by no other', async () => {
  const pane = openPane();
  pane.hook('Stop');
  pane.onKeys = () => {
    pane.transcript.push('n1');
    pane.paint(box(['❯ first', "  ⎿  You've hit your 5-hour limit · resets 1:20am (UTC)"]));
  };
  pane.send('first');
  pane.send('second');
  await pass(60_000);
  expect([pane.typed.length, pane.wakeController.decision.state]).toEqual([1, 'limited']);
});

test("the last turn's late Stop hook does not end the recovery of a wake whose own hook was lost", async () => {
  const pane = openPane();
  pane.hook('Stop');
  pane.onKeys = () => {
    pane.onKeys = () => undefined;
    pane.transcript.push('n1');
    pane.paint(box(['❯ first', '∷ API Error: 529 Overloaded']));
    pane.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 529 Overloaded' });
  };
  pane.send('first');
  while (!pane.events.some(({ type }) => type === 'wake.delivered')) await pass(50);
  pane.hook('Stop');
  await pass(60_000);
  expect(pane.typed[1]).toContain('Continue');
});

test('a failure that was spooled needs you while a screen that is not understood hides it', async () => {
  const pane = openPane({ capture: '  A later view' });
  pane.wakeController.fromSpool(readHook({ hook_event_name: 'StopFailure', ...TOO_LONG }));
  await pass(10_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unknown-screen' },
  });
});

test("Claude's own continue is owed again when its hook has refused it", () => {
  const { wakeController } = openPane();
  const prompts = ['Continue after the reset', '[loop ab12] A message'];
  expect(prompts.map((prompt) => wakeController.fromUnansweredPrompt(prompt))).toEqual([true, false]);
});

test('a refused notice does not bring back the wake before it', async () => {
  const pane = openPane();
  pane.onKeys = (prompt) => pane.hook('UserPromptSubmit', { prompt });
  pane.send('task');
  await pass(100);
  pane.report('working');
  pane.wakeController.fromRefusedPrompt('<task-notification>');
  pane.report('idle');
  await pass(10_000);
  expect([pane.typed.length, pane.queue]).toEqual([1, []]);
});

test('work that waits for a proxy that does not connect needs you, until it does', async () => {
  const pane = openPane({ counted: false });
  pane.behave();
  pane.send('task');
  await pass(31_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unresponsive' },
  });
  pane.report('idle');
  await pass(1000);
  expect(pane.queue).toEqual([]);
});

test('a tmux that hangs is named within seconds, and soon needs you', async () => {
  const pane = openPane();
  await pass(10);
  pane.afterLook = () => new Promise(() => undefined);
  pane.send('task');
  await pass(6000);
  expect(pane.wakeController.decision).toMatchObject({ state: 'idle', held: { reason: 'no-pane' } });
  await pass(30_000);
  expect(pane.notices()).toEqual([expect.stringMatching(/^needs-you: tmux does not answer/)]);
});

test('a hold that should have ended by itself, and has not, needs you', async () => {
  const overlay = [
    '● How is Claude doing this session? (optional)',
    '  1: Bad  2: Fine  3: Good  0: Dismiss',
  ];
  const pane = openPane({ capture: box([DONE, ...overlay]) });
  pane.send('task');
  await pass(10_000);
  expect([pane.typed, pane.notices()]).toEqual([['0'], []]);
  await pass(20_000);
  expect([pane.typed, pane.notices()]).toEqual([['0'], [expect.stringMatching(/^needs-you: /)]]);
});

test.each([
  ['in the transcript is not typed again', ['old'], 0],
  ['nowhere is typed again', [], 1],
])("the last kernel's wake that is %s", async (_what, transcript, typed) => {
  const pane = openPane({
    inFlight: { nonce: 'old', source: 'inbox', ref: 'task', text: 'task', inputCount: 0 },
  });
  pane.transcript = transcript;
  pane.behave();
  pane.send('task');
  await pass(60_000);
  expect([pane.typed.length, pane.queue]).toEqual([typed, []]);
});

test.each(['a draft of mine', '[loop old] task and my words', '[Pasted text #1 +9 lines]'])(
  "%j is not taken for the last kernel's wake, though the counts agree",
  async (draft) => {
    const pane = openPane({
      inFlight: { nonce: 'old', source: 'inbox', ref: 'task', text: 'task', inputCount: 0 },
    });
    pane.capture = box([], draft);
    pane.send('task');
    await pass(60_000);
    expect([pane.typed, pane.wakeController.decision.held.reason]).toEqual([[], 'draft']);
  },
);

test('an empty box never proves idle while the session file says busy, and a lost Stop heals', async () => {
  const pane = openPane();
  pane.session = { status: 'busy' };
  pane.hook('UserPromptSubmit', { prompt: 'by hand' });
  pane.send('task');
  pane.paint(box([], '', '  -- INSERT --'));
  await pass(600_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'busy']);
  pane.session = { status: 'idle' };
  pane.behave();
  pane.paint(box([DONE]));
  await pass(5000);
  expect(pane.queue).toEqual([]);
});

test('a screen that is not understood holds, and says so', async () => {
  const pane = openPane();
  pane.capture = 'something new';
  pane.send('task');
  await pass(60_000);
  expect([pane.typed, pane.wakeController.decision.state, pane.wakeController.decision.held.reason]).toEqual([
    [],
    'needs-you',
    'unknown-screen',
  ]);
});

test('with no report, boot ends once the prompt has settled and the floor has passed', async () => {
  const pane = openPane({ booted: false, config: { bootMinSeconds: 30 } });
  await pass(29_000);
  expect(pane.wakeController.decision.presence).toBe('boot');
  await pass(1100);
  expect(pane.wakeController.decision.presence).toBe('loop');
});

test("a subagent's failure is not the turn's", async () => {
  const pane = openPane();
  pane.hook('StopFailure', {
    agent_id: 'a1',
    error: 'billing_error',
    last_assistant_message: 'Credit balance is too low',
  });
  await pass(10);
  expect(pane.wakeController.decision).toMatchObject({ state: 'idle', held: null });
});

test('an old banner on the screen of a working Claude gets nothing', async () => {
  const pane = openPane();
  pane.capture = box(['❯ task', "  ⎿  You've hit your 5-hour limit · resets 1am (UTC)", '✻ Thinking…']);
  await pane.wakeController.turnTracker.sampler.look();
  await pass(3 * 3_600_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'busy']);
});

test('a banner that stays on the screen gets one continue, not one for each look', async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  const banner = ['❯ task', "  ⎿  You've hit your 5-hour limit · resets 1am (UTC)"];
  pane.capture = box(banner);
  pane.onKeys = (paste) => {
    pane.paint(box([...banner, `❯ ${paste}`, '✻ Thinking…']));
    setTimeout(() => pane.paint(box([...banner, `❯ ${paste}`, '● Carried on.', DONE])), 5000);
  };
  for (let minute = 0; minute < 180; minute++) {
    await pane.wakeController.turnTracker.sampler.look();
    await pass(60_000);
  }
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([
    [expect.stringContaining('Continue.')],
    'idle',
  ]);
});

test('a spend limit that names no reset is told, and probed every quarter of an hour', async () => {
  const pane = openPane();
  const message = "You've hit your monthly spend limit";
  const fail = () => pane.hook('StopFailure', { error: 'billing_error', last_assistant_message: message });
  pane.onKeys = (paste) => {
    pane.hook('UserPromptSubmit', { prompt: paste });
    setTimeout(fail, 1000);
  };
  fail();
  await pass(10);
  expect(pane.notices()).toEqual([`limit: ${message}`]);
  await pass(65 * 60_000);
  expect(pane.typed).toEqual(Array(4).fill(expect.stringContaining('Continue.')));
});

test('a limit whose banner has gone, with no turn since, still gets its one continue', async () => {
  const pane = openPane();
  pane.behave();
  pane.hook('StopFailure', {
    error: 'rate_limit',
    last_assistant_message: "You've hit your 5-hour limit · resets 1:20am (UTC)",
  });
  pane.send('task');
  pane.paint(box());
  await pass(36 * 60_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'limited']);
  await pass(3_600_000);
  expect(pane.typed).toEqual([
    expect.stringContaining('Continue. A usage limit'),
    expect.stringContaining('task'),
  ]);
});

test('a turn that Claude wraps up ahead of a limit is paused, not done', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'task' });
  pane.capture = box([
    '❯ task',
    '⏺ Approaching your 5-hour usage limit — Claude will wrap up the current step.',
    DONE,
  ]);
  pane.hook('Stop');
  pane.behave();
  await pass(10);
  expect(pane.wakeController.decision.state).toBe('limited');
  await pass(3_600_000);
  expect(pane.typed).toEqual([expect.stringContaining('Continue. You paused')]);
});

test('a prompt stuck in the queue after an error gets a continue; without an error it is just busy', async () => {
  const queued = (above: string[]) => box(above, '\x1b[2mPress up to edit queued messages\x1b[0m');
  const healthy = openPane();
  healthy.capture = queued([]);
  healthy.send('task');
  await pass(600_000);
  expect([healthy.typed, healthy.wakeController.decision.state]).toEqual([[], 'busy']);

  const stalled = openPane();
  stalled.capture = queued([]);
  stalled.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 500' });
  stalled.paint(queued([]));
  stalled.behave();
  await pass(600_000);
  expect(stalled.typed).toEqual([expect.stringContaining('Continue.')]);
});

test('the feedback overlay gets one 0, and only while you are away', async () => {
  const pane = openPane();
  pane.wakeController.presenceTracker.choose('forever');
  pane.capture = box([
    DONE,
    '● How is Claude doing this session? (optional)',
    '  1: Bad  2: Fine  3: Good  0: Dismiss',
  ]);
  await pane.wakeController.turnTracker.sampler.look();
  await pass(600_000);
  expect(pane.typed).toEqual([]);
  pane.wakeController.presenceTracker.choose('away');
  await pass(600_000);
  expect(pane.typed).toEqual(['0']);
});

test('the limit menu gets no Esc while auto-continue is armed', async () => {
  const pane = openPane();
  const menu = [
    '▔'.repeat(60),
    '  What do you want to do?',
    '  ❯ 1. Upgrade your plan',
    '    2. Stop and wait for limit to reset',
  ];
  pane.capture = [...menu, '  Continuing automatically at 3pm · esc to cancel'].join('\n');
  await pane.wakeController.turnTracker.sampler.look();
  await pass(60_000);
  expect([pane.typed, pane.wakeController.decision.state]).toEqual([[], 'limited']);
  pane.paint(menu.join('\n'));
  await pass(60_000);
  expect(pane.typed).toEqual(['\x1b']);
});

test('a sleep ends the presence hold, and a setback does not stretch it', async () => {
  const pane = openPane();
  pane.wakeController.presenceTracker.choose('hold');
  vi.setSystemTime(Date.now() - 7_200_000);
  pane.wakeController.clockStepped(-7_200_000);
  expect(pane.wakeController.presenceTracker.untilMs).toBe(Date.now() + 600_000);
  vi.setSystemTime(Date.now() + 7_200_000);
  pane.wakeController.clockStepped(7_200_000);
  await pass(10);
  expect(pane.wakeController.decision.presence).toBe('loop');
});

test('a key between a setback and the news of it holds for its full time', async () => {
  const pane = openPane();
  pane.wakeController.presenceTracker.typed(0, true);
  await pass(60_000);
  vi.setSystemTime(Date.now() - 3_600_000);
  pane.wakeController.presenceTracker.typed(0, true);
  await pass(3000);
  pane.wakeController.clockStepped(-3_600_000);
  expect(pane.wakeController.presenceTracker.untilMs).toBe(Date.now() + 597_000);
});

test.each([
  [7, 'away'],
  [6, 'hold'],
])('after a kernel that saw %i of 7 keys, whatever the clock did, the mode is %s', (inputSeen, mode) => {
  const { wakeController } = openPane({ remembered: { inputSeen }, counted: false });
  const hello = { counters: { input: 7, report: 0 }, report: null, inputAgeMs: 9000, typingAgeMs: 9000 };
  wakeController.fromProxy({ type: 'proxy.hello', afkPresses: 0, ...hello });
  expect(wakeController.presenceTracker.mode).toBe(mode);
});

test.each(['this kernel', 'the last kernel'])(
  'a wake that %s took for delivered, and whose hook got no answer, is typed again',
  async (kernel) => {
    const wake = { nonce: 'n1', source: 'inbox', ref: 'task', text: 'task', inputCount: 0 };
    const pane = openPane({ lastWake: kernel === 'this kernel' ? null : wake });
    pane.behave();
    if (kernel === 'this kernel') pane.send('task');
    await pass(100);
    pane.typed = [];
    pane.wakeController.fromUnansweredPrompt('[loop n1] task');
    await pass(60_000);
    expect([pane.typed, pane.queue]).toEqual([[expect.stringContaining('task')], []]);
  },
);

test("with no hooks, a human's turn is no proof that a wake arrived", async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  pane.send('task');
  await pass(500);
  pane.wakeController.fromProxy({ type: 'proxy.input', kind: 'key', counters: { input: 1, report: 0 } });
  pane.paint(box(['❯ my own words', '✻ Thinking…']));
  await pass(1000);
  pane.paint(box(['❯ my own words', DONE]));
  await pass(60_000);
  expect(pane.queue).toEqual(['task']);
});

test('with no hooks, a continue that fails at once is counted before the next is planned', async () => {
  const pane = openPane({ remembered: { hooksSeen: false } });
  const error = '∷ API Error: 529 Overloaded';
  pane.capture = box(['❯ task', error]);
  pane.onKeys = (paste) => {
    const tag = `❯ ${paste}`;
    setTimeout(() => pane.paint(box([tag, '✻ Thinking…'])), 10);
    setTimeout(() => pane.paint(box([tag, error])), 200);
  };
  for (let poll = 0; poll < 300; poll++) {
    await pane.wakeController.turnTracker.sampler.look();
    await pass(100);
  }
  const planned = pane.events.filter(({ type }) => type === 'recovery.planned');
  expect(planned.slice(0, 4).map(({ attempts }) => attempts)).toEqual([0, 1, 2, 3]);
});

test.each([
  [3000, 'away'],
  [500, 'hold'],
])('going away 1 s before the news of keys that are %i ms old leaves the mode %s', async (ageMs, mode) => {
  const { wakeController } = openPane({ counted: false });
  wakeController.presenceTracker.choose('away');
  await pass(1000);
  const hello = { counters: { input: 7, report: 0 }, report: null, inputAgeMs: ageMs, typingAgeMs: ageMs };
  wakeController.fromProxy({ type: 'proxy.hello', afkPresses: 0, ...hello });
  expect(wakeController.presenceTracker.mode).toBe(mode);
});

test('a turn that is known only from a session file that lags is seen to end', async () => {
  const pane = openPane();
  await pass(10_000);
  pane.session = { status: 'busy' };
  await pane.wakeController.turnTracker.sampler.look();
  expect(pane.wakeController.decision.state).toBe('busy');
  pane.session = { status: 'idle' };
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test('a hook that comes after its turn has ended leaves the loop busy for only a moment', async () => {
  const pane = openPane();
  await pass(10_000);
  pane.hook('UserPromptSubmit', { prompt: 'long since answered' });
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test('a turn that ends with no hook is seen to end, though its session file changes after its last paint', async () => {
  const pane = openPane();
  pane.session = { status: 'busy' };
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  await pass(10_000);
  pane.paint(box([DONE]));
  await pass(200);
  pane.session = { status: 'idle' };
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test('a turn that ends behind a screen that is not understood is not called busy for ever', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  pane.session = { status: 'idle' };
  pane.paint('something new');
  pane.send('task');
  await pass(10_000);
  expect(pane.wakeController.decision).toMatchObject({
    state: 'needs-you',
    held: { reason: 'unknown-screen' },
  });
});

test('a check is not asked while background work runs, and is when that ends', async () => {
  const pane = openPane();
  const ask = vi.fn();
  Object.assign(pane.inbox, { polled: true, ask });
  pane.wakeController.scheduler.startTicking();
  pane.session = { status: 'shell' };
  pane.capture = box([`${DONE} · 1 shell still running`]);
  pane.hook('UserPromptSubmit', { prompt: 'build' });
  pane.hook('Stop', { background_tasks: [{}] });
  await pass(3 * DEFAULT_CONFIG.intervalSeconds * 1000);
  expect(ask).not.toHaveBeenCalled();
  pane.hook('Stop');
  expect(ask.mock.calls).toEqual([['turn-end']]);
});

test('a stale report of work gives way to an idle screen and session file', async () => {
  const pane = openPane();
  pane.session = { status: 'idle' };
  pane.wakeController.fromProxy({
    type: 'proxy.report',
    report: { state: 'working' },
    counters: pane.counters,
  });
  pane.paint(box([DONE]));
  await pass(10_000);
  expect(pane.wakeController.decision.state).toBe('idle');
});

test.each([
  ['an idle prompt', box(['❯ an old prompt', DONE]), 'idle', undefined],
  ['a screen that is not understood', 'something new', 'needs-you', 'unknown-screen'],
])(
  'a Claude resumed by hand in the middle of a turn, to %s, is not left busy',
  async (_, capture, state, reason) => {
    const pane = openPane();
    pane.hook('UserPromptSubmit', { prompt: 'work' });
    pane.session = { status: 'busy' };
    pane.paint(box(['✻ Thinking…']));
    await pass(60_000);
    expect(pane.wakeController.decision.state).toBe('busy');
    pane.session = { status: 'idle' };
    pane.paint(capture);
    if (reason !== undefined) pane.send('task');
    await pass(10_000);
    expect([pane.wakeController.decision.state, pane.wakeController.decision.held?.reason]).toEqual([
      state,
      reason,
    ]);
  },
);

test.each([
  ['nothing', []],
  ['the trust dialog', ['blocked']],
  ['an earlier turn', ['working', 'done']],
])(
  "a report of rest that a prompt's hook has overtaken, after %s, does not end its turn",
  async (_, before) => {
    const pane = openPane();
    for (const state of before) pane.report(state);
    pane.events.length = 0;
    pane.hook('UserPromptSubmit', { prompt: 'the opening prompt' });
    pane.report('idle');
    await pass(100);
    pane.report('working');
    pane.paint(box(['✻ Thinking…']));
    await pass(60_000);
    expect([pane.outcomes(), pane.wakeController.decision.state]).toEqual([[], 'busy']);
    pane.hook('Stop');
    pane.report('done');
    expect(pane.outcomes()).toEqual(['finished']);
  },
);

test('a turn that is interrupted before Claude reports it is still seen to end', async () => {
  const pane = openPane();
  pane.hook('UserPromptSubmit', { prompt: 'the opening prompt' });
  pane.report('idle');
  await pass(5000);
  expect([pane.outcomes(), pane.wakeController.decision.state]).toEqual([['interrupted'], 'idle']);
});

test.each([
  ['its session file lags', 'busy', box(), 10_000],
  ['its spinner lingers', 'idle', box(['✻ Thinking…']), 500],
  ['a shell runs on', 'shell', box(), 500],
])('a failure of a Claude that reports nothing is retried, though %s', async (_, status, capture, lagMs) => {
  const pane = openPane({ capture });
  pane.session = { status };
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  pane.hook('StopFailure', { error: 'server_error', last_assistant_message: 'API Error: 529 Overloaded' });
  pane.onKeys = (prompt) => pane.hook('UserPromptSubmit', { prompt });
  await pass(lagMs);
  if (status === 'busy') pane.session = { status: 'idle' };
  pane.paint(box());
  await pass(60_000);
  expect([pane.outcomes()[0], pane.typed[0]]).toEqual(['failed', expect.stringContaining('Continue.')]);
});

test('a session file that lags behind a Stop hook begins no second turn', async () => {
  const pane = openPane({ capture: box([DONE]) });
  pane.session = { status: 'busy' };
  pane.hook('UserPromptSubmit', { prompt: 'work' });
  pane.hook('Stop');
  await pass(500);
  pane.session = { status: 'idle' };
  await pass(60_000);
  expect(pane.outcomes()).toEqual(['finished']);
});

/** The user has typed a draft, and then asked for a wake. */
async function wakeOverDraft() {
  const pane = openPane({ capture: box([], 'my draft') });
  const press = () => {
    pane.counters.input++;
    pane.wakeController.fromProxy({ type: 'proxy.input', kind: 'key', counters: { ...pane.counters } });
  };
  pane.behave();
  press();
  await pass(10_000);
  pane.wakeController.askWake();
  await pass(1000);
  expect([pane.wakeController.memory.wakeAsked, pane.wakeController.hasDraft]).toEqual([true, true]);
  const clearDraft = async () => {
    press();
    pane.paint(box());
    await pass(60_000);
  };
  const cancelled = () => pane.events.filter(({ type }) => type === 'wake.cancelled').map(({ why }) => why);
  return Object.assign(pane, { press, clearDraft, cancelled });
}

test('a wake that a draft holds is typed once the draft is cleared', async () => {
  const pane = await wakeOverDraft();
  await pane.clearDraft();
  expect([pane.typed, pane.cancelled()]).toEqual([['[loop n1] Wake up. \r'], []]);
});

test.each([
  ['You cancelled it', (pane) => pane.wakeController.askedWake.cancel('You cancelled it')],
  ['You said that you are here', (pane) => pane.wakeController.presenceTracker.choose('forever')],
  [
    'You sent a prompt of your own',
    (pane) => {
      pane.press();
      pane.hook('UserPromptSubmit', { prompt: 'my draft' });
      pane.hook('Stop');
    },
  ],
  [
    'You went on working at the prompt',
    async (pane) => {
      for (let minute = 0; minute < 11; minute++) await pass(60_000).then(pane.press);
    },
  ],
])('a held wake is never typed after this: %s', async (why, act) => {
  const pane = await wakeOverDraft();
  await act(pane);
  await pane.clearDraft();
  expect([pane.typed, pane.cancelled(), pane.wakeController.memory.wakeAsked]).toEqual([[], [why], false]);
});

test('a held wake outlasts the user’s leaving, and a turn that Claude begins by itself', async () => {
  const pane = await wakeOverDraft();
  pane.wakeController.presenceTracker.choose('away');
  pane.hook('UserPromptSubmit', { prompt: 'A background task has ended' });
  pane.hook('Stop');
  await pass(3_600_000);
  expect([pane.wakeController.memory.wakeAsked, pane.cancelled()]).toEqual([true, []]);
});
