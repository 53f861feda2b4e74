import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DEFAULT_FLEET_CONFIG } from '../contract/fleet-settings.ts';
import { hold } from '../contract/holds.ts';
import { requestStatus } from '../contract/requests.ts';
import { historySchema } from '../contract/snapshot.ts';
import { blankStatus } from '../loops/runtime/first-snapshot.ts';
import { NoticeRecord } from './notice-record.ts';
import { Notifier } from './notifier.ts';
import { Outbox } from './outbox.ts';
import { noticesFor } from './rules/notices.ts';

const MINUTE = 60_000;
const clock = {
  now: () => Date.now(),
  setTimeout: (ring, delayMs) => setTimeout(ring, delayMs),
  clearTimeout: (timer) => clearTimeout(timer),
};

let dir: string;
let config;
beforeEach(() => {
  vi.useFakeTimers({ now: Date.parse('2026-01-01T00:00:00Z') });
  dir = mkdtempSync(join(tmpdir(), 'notifier-'));
  config = { ...DEFAULT_FLEET_CONFIG };
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(dir, { recursive: true });
});

const record = () => new NoticeRecord(join(dir, 'notified.json'));

function loop(
  name: string,
  changes = {},
  { ending = null, recovery = {}, account = null, autostart = false, restarts = false } = {},
) {
  const status = { ...blankStatus(name, '/', '2026-01-01T00:00:00Z'), state: 'idle', ...changes };
  const history = { ...historySchema.parse({ recovery }), account };
  return noticesFor(status, { runId: name, ending, history, status }, { autostart, restarts });
}

const needing = (name: string, reason: string, changes = {}, more = {}) =>
  loop(name, { state: 'needs-you', held: hold(reason, 'The cause'), ...changes }, more);

function troubled(
  name: string,
  cause: string,
  { account = null, ending = null, attempts = 0, ...more } = {},
) {
  const trouble = { cause, message: 'It said no', failedAtMs: Date.now(), resetsAtMs: null, ...more };
  if (cause === 'limit')
    return loop(name, { state: 'limited' }, { account, ending, recovery: { trouble, attempts } });
  const reason = cause === 'transient' ? 'outage' : cause;
  return needing(name, reason, {}, { account, recovery: { phase: 'halted', trouble, escalated: cause } });
}

function goal(changes = {}, { stuck = [], budgetUsd = 3, ending = null } = {}) {
  return loop(
    'fix',
    { kind: 'goal', goal: { goalId: 'g', budgetUsd, stuck, iteration: 2, flags: [], items: [] }, ...changes },
    { ending },
  );
}

/** What a new supervisor tells as it sees each of these states in turn. A number is time that passes. */
function told(...steps) {
  const notices = [];
  const notifier = new Notifier(record(), {
    clock,
    config: () => config,
    tell: (notice) => notices.push(notice),
  });
  for (const step of steps) {
    if (typeof step !== 'number') notifier.update(step);
    vi.advanceTimersByTime(typeof step === 'number' ? step : 1000);
  }
  notifier.close();
  return notices;
}

const types = (...steps) => told(...steps).map(({ type }) => type);

test('ten loops that lose their login give one notice, and another only after they have all had it back', () => {
  const fleet = Array.from({ length: 10 }, (_, index) => troubled(`loop${index}`, 'auth')).flat();
  expect(told(fleet.slice(0, 3), fleet, fleet.slice(9))).toEqual([
    {
      type: 'needs-you',
      loop: 'loop0',
      title: 'loop0 needs you to log in',
      body: 'It said no Also: loop1, loop2.',
    },
  ]);
  expect(told(fleet)).toEqual([]);
  expect(told([], fleet)).toHaveLength(1);
});

test.each([
  ['auth', 'needs-you'],
  ['billing', 'needs-you'],
  ['limit', 'limit'],
  ['transient', 'gave-up'],
])('%s is told once for each account', (cause, type) => {
  const fleet = Object.entries({ a: 'one', b: 'one', c: 'two' }).flatMap(([name, account]) =>
    troubled(name, cause, { account }),
  );
  expect(told(fleet)).toMatchObject([
    { type, loop: 'a' },
    { type, loop: 'c' },
  ]);
});

test('a dialog is told once, by one supervisor, and not while you are typing in it', () => {
  expect(told(needing('api', 'dialog', { presence: 'stop' }), MINUTE)).toEqual([]);
  expect(told(needing('api', 'dialog'), needing('api', 'dialog'), MINUTE)).toEqual([
    { type: 'needs-you', loop: 'api', title: 'api needs you', body: 'The cause' },
  ]);
  expect(told(needing('api', 'dialog'), MINUTE)).toEqual([]);
  expect(told(needing('api', 'dialog', { since: 'later' }), MINUTE)).toHaveLength(1);
});

test('each request is told once, whatever becomes of it, and its dialog is not told as well', () => {
  const request = (id: string, kind: string, state = 'waiting') => ({
    id,
    kind,
    state,
    summary: `About ${id}`,
  });
  const [first, second] = [request('a', 'permission'), request('b', 'question')];
  const asking = (...requests) => needing('api', 'dialog', requestStatus(requests));
  expect(
    told(asking(), 2000, asking(first), asking(first, second), asking(second), asking(), MINUTE),
  ).toEqual([
    { type: 'needs-you', loop: 'api', title: 'api asks for permission', body: 'About a', request: 'a' },
    { type: 'needs-you', loop: 'api', title: 'api has a question', body: 'About b', request: 'b' },
  ]);
  const kept = [
    { ...second, state: 'denied' },
    request('c', 'plan', 'denied'),
    request('d', 'question', 'deflected'),
  ];
  expect(told(loop('api', requestStatus(kept)))).toMatchObject([{ type: 'question', request: 'd' }]);
});

test('a limit is lifted at its reset, or else by a turn that succeeds, and can then come again', () => {
  const limited = troubled('api', 'limit', { resetsAtMs: Date.now() + 60 * MINUTE });
  const problemOnlySource = loop('web');
  expect(types([...limited, ...problemOnlySource], 58 * MINUTE)).toEqual(['limit']);
  expect(told([...limited, ...problemOnlySource], 3 * MINUTE, loop('api'), MINUTE)).toMatchObject([
    { type: 'limit-lifted', loop: 'api', body: expect.not.stringContaining('web') },
  ]);
  expect(types(troubled('api', 'limit'), 600 * MINUTE)).toEqual(['limit']);
  expect(types(loop('api'), loop('api'))).toEqual(['limit-lifted']);
});

test.each([
  ['a known reset', 60 * MINUTE],
  ['no known reset', null],
])('a limit with %s is told once, and lifted once, over a restart of the loop', (_, inMs) => {
  const resetsAtMs = inMs && Date.now() + inMs;
  const limited = troubled('api', 'limit', { resetsAtMs });
  const restarting = troubled('api', 'limit', { resetsAtMs, ending: { cause: 'stopped' } });
  expect(types(limited, restarting, limited, 61 * MINUTE, loop('api'))).toEqual(['limit', 'limit-lifted']);
});

test('a reset that is known only to the minute is not lifted early, to be told again when its seconds are known', () => {
  const minuteMs = Date.now() + MINUTE;
  const rough = troubled('api', 'limit', { resetsAtMs: minuteMs, toTheMinute: true });
  const exact = troubled('api', 'limit', { resetsAtMs: minuteMs + 50_000 });
  expect(types(rough, MINUTE + 10_000, exact, MINUTE, loop('api'))).toEqual(['limit', 'limit-lifted']);
});

test('the old error after a reset is no new limit, unless it persists', () => {
  const resetsAtMs = Date.now() + MINUTE;
  const again = (attempts: number) => troubled('api', 'limit', { resetsAtMs, attempts });
  expect(types(again(0), 2 * MINUTE)).toEqual(['limit', 'limit-lifted']);
  expect(types(again(1), MINUTE, loop('api'), MINUTE)).toEqual([]);
  expect(types(again(3), MINUTE, loop('api'))).toEqual(['limit', 'limit-lifted']);
});

test("a daily cap is told once a day and once for each amount, and the fleet's once for all loops", () => {
  const capped = (name: string, reason: string, cap: string, days = 1) =>
    loop(name, {
      held: hold(reason, `It has spent $${name.length}.00 of its ${cap} for today`, days * 86_400_000),
    });
  const fleet = [...capped('api', 'fleet-budget', '$5.00'), ...capped('site', 'fleet-budget', '$5.00')];
  expect(told(fleet, loop('api'), fleet)).toMatchObject([
    {
      type: 'daily-cap',
      title: "api has reached the fleet's daily cap",
      body: expect.stringContaining('Also: site'),
    },
  ]);
  expect(
    types(capped('api', 'fleet-budget', '$9.00'), capped('api', 'fleet-budget', '$9.00', 2)),
  ).toHaveLength(2);
  expect(
    told([...capped('api', 'daily-budget', '$5.00'), ...capped('site', 'daily-budget', '$5.00')]),
  ).toHaveLength(2);
  expect(told(loop('api', { held: hold('fleet-budget', 'The rest is reserved') }))).toEqual([]);
});

test('stopping a limited loop lifts nothing', () => {
  const stopped = loop('api', { state: 'stopped' }, { ending: { cause: 'stopped' } });
  expect(types(troubled('api', 'limit'), [...stopped, ...loop('web')], loop('api'))).toEqual(['limit']);
});

test.each([
  ['zen', { held: hold('zen', 'Zen is on') }],
  ['an indefinite hold', { afk: { mode: 'forever', until: null } }],
])('work behind %s is told after 30 minutes, counted across supervisors', (_, changes) => {
  const waiting = loop('api', { workWaiting: true, ...changes });
  expect(types(loop('api', changes), 60 * MINUTE, waiting, 20 * MINUTE)).toEqual([]);
  expect(types(waiting, 9 * MINUTE)).toEqual([]);
  expect(types(waiting, MINUTE, 600 * MINUTE)).toEqual(['waiting']);
  expect(types(loop('api'), waiting, 29 * MINUTE)).toEqual([]);
  expect(types(waiting, MINUTE)).toEqual(['waiting']);
});

test('work behind a hold that ends by itself is not told', () => {
  expect(types(loop('api', { workWaiting: true, afk: { mode: 'hold' } }), 60 * MINUTE)).toEqual([]);
});

test('a goal tells of 80% of each budget, of being stuck, of its gate and of its end', () => {
  const stuck = [{ detector: 'thrash', text: 'The same call' }];
  expect(types(goal({ spendUsd: 2.39 }))).toEqual([]);
  expect(told(goal({ spendUsd: 2.4 }), goal({ spendUsd: 2.9 }))).toMatchObject([
    { type: 'budget', body: '$2.40 of $3.00 spent in 2 iterations.' },
  ]);
  expect(types(goal({ spendUsd: 3 }, { budgetUsd: 5 }), goal({ spendUsd: 4 }, { budgetUsd: 5 }))).toEqual([
    'budget',
  ]);
  expect(types(goal({ state: 'needs-you', held: hold('gate', 'It holds') }))).toEqual(['gate']);
  expect(types(goal({ problems: ['The same call'] }, { stuck, budgetUsd: 9 }))).toEqual(['stuck']);
  rmSync(join(dir, 'notified.json'));
  const ended = goal(
    { state: 'stopped', outcome: 'stuck' },
    { stuck, ending: { cause: 'finished', text: 'Stuck' } },
  );
  expect(told(ended, ended)).toMatchObject([
    { type: 'stuck', body: 'The same call' },
    { type: 'finished', title: 'fix was stopped for being stuck' },
  ]);
});

test('an ending is told once however many notices follow it, and not when it is old', () => {
  const done = goal({ state: 'stopped', outcome: 'done' }, { ending: { cause: 'finished', text: 'Passed' } });
  const many = Array.from({ length: 600 }, (_, index) => needing(`loop${index}`, 'draft')).flat();
  expect(types([...done, ...many], done, done).filter((type) => type === 'finished')).toHaveLength(1);
  rmSync(join(dir, 'notified.json'));
  expect(types(25 * 60 * MINUTE, done)).toEqual([]);
});

test('a crash is told only if the restart that should follow it does not come', () => {
  const ending = { cause: 'crashed', text: 'Gone' };
  const crashed = loop('api', { state: 'stopped' }, { ending, restarts: true });
  expect(types(crashed, 20_000, loop('api'), 200_000)).toEqual([]);
  expect(types(crashed, 200_000)).toEqual(['stopped']);
});

test.each([
  ['killed', true, false, ['stopped']],
  ['lost', true, false, ['stopped']],
  ['lost', true, true, []],
  ['lost', false, false, []],
  ['stopped', true, false, []],
  ['crashed', false, false, ['stopped']],
])('an ending by %s, unfinished %s, autostart %s', (cause, unfinished, autostart, expected) => {
  const ending = { cause, text: 'Gone', unfinished };
  expect(types(loop('api', { state: 'stopped' }, { ending, autostart }))).toEqual(expected);
});

test('a problem that was mended and comes back is told again', () => {
  const broken = loop('api', { problems: ['The check cannot run'] });
  expect(types(broken, broken, loop('api'), MINUTE, broken)).toEqual(['problem', 'problem']);
});

test('a muted type is not sent, and not kept for later', () => {
  const fleet = [...needing('api', 'draft'), ...loop('web', { problems: ['Looks stuck since 10:00'] })];
  config['notifications.mute'] = ['needs-you'];
  expect(types(fleet)).toEqual(['stuck']);
  config['notifications.mute'] = [];
  expect(types(fleet)).toEqual([]);
});

function openOutbox(answer) {
  config['notifications.webhook.url'] = 'http://127.0.0.1/';
  const tried = [];
  const deliver = async (queued) => {
    if (queued.channel === 'desktop') return null;
    tried.push({ title: queued.notice.title, id: queued.id, atMs: Date.now() });
    return answer(queued);
  };
  const outbox = new Outbox(record(), { clock, log: () => undefined, config: () => config, deliver });
  outbox.retryNow();
  return { outbox, tried, add: (title) => outbox.add({ type: 'stuck', loop: 'api', title, body: '' }) };
}

test('a letter is retried ever more slowly, by the next supervisor too, and keeps its id and its place', async () => {
  const first = openOutbox(() => ({ text: 'Down', final: false }));
  first.add('one');
  first.add('two');
  await vi.advanceTimersByTimeAsync(8000);
  await first.outbox.close();
  expect(first.tried.map(({ atMs }) => atMs - first.tried[0].atMs)).toEqual([0, 1000, 3000, 7000]);

  const second = openOutbox(() => null);
  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(second.tried).toMatchObject([{ title: 'one', id: first.tried[0].id }, { title: 'two' }]);
  expect(record().data).toMatchObject({ outbox: [], failures: { webhook: null } });
});

test('a refusal is not retried, Retry-After is obeyed, and a day is the most', async () => {
  const { add, tried, outbox } = openOutbox(({ notice }) => ({
    text: 'No',
    final: notice.title === 'refused',
    retryAfterMs: 60 * MINUTE,
  }));
  add('refused');
  add('busy');
  await vi.advanceTimersByTimeAsync(48 * 60 * MINUTE);
  expect(tried.map(({ title }) => title)).toEqual(['refused', ...Array(25).fill('busy')]);
  expect(outbox.isEmpty).toBe(true);
});

test('a supervisor that leaves waits for the answer on its way', async () => {
  const { add, outbox } = openOutbox(() => new Promise((resolve) => setTimeout(resolve, 500, null)));
  add('one');
  const closed = outbox.close().then(() => record().data.outbox);
  await vi.advanceTimersByTimeAsync(500);
  expect(await closed).toEqual([]);
});

test('the notice of a flagged pass says so, and names the files', () => {
  const flags = [{ kind: 'check-changed', text: 'The check has changed: sum.test.js (deleted).' }];
  const goal = { goalId: 'g', budgetUsd: 5, assumedUsd: 0, stuck: [], iteration: 2, flags, items: [] };
  const ending = { cause: 'finished', text: 'It passed' };
  expect(loop('api', { kind: 'goal', goal, state: 'stopped', outcome: 'done' }, { ending })).toMatchObject([
    { title: 'api is done, but flagged', body: expect.stringContaining('sum.test.js') },
  ]);
});
