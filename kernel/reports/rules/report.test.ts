import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { JournalLine, LoopEvent } from '../../contract/events.ts';
import { timeSums } from '../../contract/report-words.ts';
import { TIME_KINDS } from '../../contract/report.ts';
import { type LoopState, loopStateSchema } from '../../contract/status.ts';
import { blankStatus } from '../../loops/runtime/first-snapshot.ts';
import { periodSince } from './period.ts';
import { reportMarkdown, reportText } from './print.ts';
import { LoopReportBuilder, reportOf, type ReportSubject } from './report.ts';

const MINUTE = 60_000;
const START = Date.parse('2026-03-01T20:00:00Z');
/** Minutes 0 to 600. */
const NIGHT = { fromMs: START, toMs: START + 600 * MINUTE };
const at = (minute: number) => new Date(START + minute * MINUTE).toISOString();

type Story = [minute: number, event: LoopEvent][];
const state = (name: LoopState, reason: string | null = null, text?: string): LoopEvent => ({
  ...{ type: 'state', state: name, reason },
  ...(text !== undefined && { text }),
});
const started = (heartbeat?: number, rebooted = false): LoopEvent => ({
  ...{ type: 'kernel.started', pid: 1, runId: 'r' },
  lastPulse: heartbeat === undefined ? null : { at: at(heartbeat), rebooted },
});
const ended = (cause: string): LoopEvent => ({ type: 'loop.ended', cause });
const stepped = (minutes: number): LoopEvent => ({ type: 'clock.stepped', deltaMs: minutes * MINUTE });
const said = (text: string): LoopEvent => ({ type: 'turn.ended', outcome: 'finished', said: text });
const typed = (nonce: string, text: string): LoopEvent => ({
  ...{ type: 'wake.typed', source: 'inbox', ref: null, inputCount: 0 },
  ...{ nonce, text },
});
const commit = (slot: string, subject: string, paths: string[], checkpoint = false): LoopEvent => ({
  ...{ type: 'git.commit', id: 'abcdef0123', files: paths.length, added: 10, removed: 1 },
  ...{ slot, subject, paths, checkpoint },
});
const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

function read(newestFirst: Iterable<Story[number]>, dead: ReportSubject['dead'] = null, now = {}, work = []) {
  const status = { ...blankStatus('api', '/p', at(0)), ...now };
  const builder = new LoopReportBuilder({ status, dead, work, workProblem: null }, NIGHT);
  let seen = 0;
  for (const [minute, event] of newestFirst) {
    builder.see({ v: 1, at: at(minute), ...event } as JournalLine);
    seen++;
    if (builder.hasEnough) break;
  }
  return { ...builder.close(), seen };
}
const account = (story: Story, dead?: ReportSubject['dead'], now?: object) =>
  read(story.toReversed(), dead, now);
const spans = (story: Story, dead?: ReportSubject['dead']) =>
  account(story, dead)
    .loop.timeline.map(({ to, kind, reason }) => `${reason ?? kind} ${(Date.parse(to) - START) / MINUTE}`)
    .join(', ');

// prettier-ignore
test.each<[string, Story, string]>([
  ['made and stopped in the period', [[100, started()], [101, state('idle')], [200, state('busy')], [300, ended('stopped')]],
    'not-started 100, boot 101, idle 200, working 300, stopped 600'],
  ['a state from long before', [[-9000, started()], [-8999, state('limited', 'limit')], [-5, started(-6)], [60, state('busy', 'presence')]],
    'limit 60, working 600'],
  ['a kernel that died with no last word', [[-1, state('busy')], [300, started(120)], [310, state('idle')]],
    'working 120, no-kernel 300, working 310, idle 600'],
  ['an event after its last pulse', [[-1, state('busy')], [121, said('')], [300, started(120)]],
    'working 121, no-kernel 300, working 600'],
  ['no pulse at all', [[-1, state('busy')], [50, said('')], [70, { type: 'spend', usd: 1 }], [300, started()]],
    'working 50, no-kernel 300, working 600'],
  ['a power cut', [[-1, state('busy')], [400, started(100, true)], [401, ended('lost')], [410, started(401)], [411, state('idle')]],
    'working 100, reboot 400, working 401, lost 410, boot 411, idle 600'],
  ['stopped by a command after its kernel died', [[-1, state('busy')], [200, ended('stopped')], [500, started(50)]],
    'working 50, no-kernel 200, stopped 500, boot 600'],
  ['a sleep', [[-1, state('busy')], [500, stepped(400)]], 'working 100, sleep 500, working 600'],
  ['a sleep from before the period', [[-100, state('idle')], [30, { type: 'kernel.paused', durationMs: 90 * MINUTE }]], 'sleep 30, idle 600'],
  ['a state between waking and noticing', [[-1, state('busy')], [499.95, state('recovering', 'retry')], [500, stepped(400)]],
    'working 100, sleep 500, retry 600'],
  ['a clock set back an hour', [[50, state('idle')], [260, state('busy')], [210, stepped(-60)], [220, state('idle')]],
    'idle 200, working 220, idle 600'],
])('the timeline of %s', (_, story, expected) => {
  expect(spans(story)).toBe(expected);
});

test('the time before a loop began is not said to be switched off', () => {
  const { loop } = account([
    [100, started()],
    [100, state('busy')],
    [400, ended('stopped')],
  ]);
  expect(timeSums(loop)).toEqual([
    { label: 'working', ms: 300 * MINUTE },
    { label: 'switched off', ms: 200 * MINUTE },
    { label: 'not started yet', ms: 100 * MINUTE },
  ]);
});

test('a kernel that is dead now is down since its pulse, and needs the user', () => {
  const dead = { heartbeat: { at: at(90), rebooted: false } };
  const { loop, needs } = account([[-1, state('busy')]], dead);
  expect(loop.timesMs).toEqual({ working: 90 * MINUTE, idle: 0, held: 0, limited: 0, down: 510 * MINUTE });
  expect(needs).toMatchObject([{ reason: 'no-kernel', since: at(90), fix: 'claude-loop reload api' }]);
  expect(account([[-1, ended('crashed')]], dead).dormant).toBe(true);
});

test('a crash is lost time, though the state that follows it is only `stopped`', () => {
  const { loop, needs, dormant } = account(
    [
      [-1, state('busy')],
      [100, ended('crashed')],
      [100.01, state('stopped')],
    ],
    null,
    { state: 'stopped' },
  );
  expect([loop.lostMs, dormant]).toEqual([500 * MINUTE, false]);
  expect(needs).toMatchObject([{ reason: 'crashed', fix: 'claude-loop resume api' }]);
});

test('whatever a journal holds, in whatever order, the times add up and the spans meet', () => {
  const minute = fc.integer({ min: -2000, max: 7000 }).map((tenths) => tenths / 10);
  const event = fc.oneof(
    fc
      .tuple(fc.constantFrom(...loopStateSchema.options), fc.constantFrom(null, 'zen'))
      .map((each) => state(...each)),
    fc.option(minute, { nil: undefined }).map((heartbeat) => started(heartbeat)),
    fc.constantFrom('stopped', 'crashed', 'new').map(ended),
    fc.double({ min: -300, max: 300, noNaN: true }).map(stepped),
  );
  const check = (story: Story, sorted: boolean, dead: boolean) => {
    const { loop } = account(
      sorted ? story.sort(([a], [b]) => a - b) : story,
      dead ? { heartbeat: null } : null,
    );
    const { timesMs, timeline, lost, lostMs } = loop;
    expect(TIME_KINDS.reduce((sum, kind) => sum + timesMs[kind], 0)).toBe(600 * MINUTE);
    expect([...timeline.map(({ from }) => from), at(600)]).toEqual([at(0), ...timeline.map(({ to }) => to)]);
    expect(timeline.every(({ from, to }) => from < to)).toBe(true);
    expect(lost.reduce((sum, { ms }) => sum + ms, 0)).toBe(lostMs);
  };
  fc.assert(fc.property(fc.array(fc.tuple(minute, event)), fc.boolean(), fc.boolean(), check), {
    seed: 7,
    numRuns: 500,
  });
});

test('a crowded period gives a small report, and what is before it is not read', () => {
  function* endless(): Generator<Story[number]> {
    for (let step = 5999; ; step--) {
      yield [step / 10, typed(String(step), 'x')];
      yield [step / 10, state(step % 4 === 0 ? 'idle' : 'busy')];
    }
  }
  const { loop, seen } = read(endless());
  expect(seen).toBe(12_000);
  expect(loop.timesMs).toMatchObject({ idle: 150 * MINUTE, working: 450 * MINUTE });
  expect(loop.timeline.length).toBeLessThanOrEqual(1000);
  expect([loop.timeline[0]?.from, loop.timeline.at(-1)?.to]).toEqual([at(0), at(600)]);
  expect([loop.typed.length, loop.typedCount]).toEqual([1000, 5999]);
});

test('a goal that has been busy for days is not read back to its last change of state', () => {
  const call: LoopEvent = { type: 'agent.said', iteration: 1, item: null, said: 'Still at it' };
  const story = Array.from({ length: 500 }, (_, index): Story[number] => [index - 499, call]);
  expect(account([[-9000, state('busy')], ...story])).toMatchObject({
    seen: 1,
    loop: { now: { kind: 'working' } },
  });
});

test('work is counted once, and only within the period', () => {
  const { loop, needs } = account([
    [-5, state('idle')],
    [-4, { type: 'spend', usd: 9 }],
    [10, typed('a', 'First')],
    [10, { type: 'wake.withdrawn', nonce: 'a', why: 'it never arrived' }],
    [11, { type: 'wake.delivered', nonce: 'a', source: 'inbox' }],
    [12, commit('one', 'Draft', ['a', 'b'])],
    [13, commit('one', 'Amended', ['a'])],
    [14, commit('two', 'More', ['a', 'c'])],
    [15, { type: 'spend', usd: 0.1 }],
    [15, said('Done.')],
    [16, { type: 'git.uncommitted', files: 1, added: 2, removed: 3 }],
    [20, typed('b', 'Second')],
    [21, { type: 'turn.began' }],
    [22, { type: 'spend', usd: 0.2 }],
    [100, state('needs-you', 'dialog', 'A permission prompt is waiting for you')],
  ]);
  expect(loop).toMatchObject({
    ...{ turns: 2, spendUsd: 0.3, lastMessage: { text: 'Done.' }, lostMs: 500 * MINUTE },
    changes: { commitCount: 2, files: 2, added: 20, commits: [{ subject: 'Amended' }, { subject: 'More' }] },
    typed: [
      { text: 'First', fate: 'delivered' },
      { text: 'Second', fate: 'unconfirmed' },
    ],
  });
  expect(needs).toMatchObject([{ reason: 'dialog', since: at(100), fix: 'claude-loop attach api' }]);
});

test.each(['auth', 'billing'])('the fix for the hold %s is the one that status gives', (reason) => {
  const now = { state: 'needs-you', held: { reason, text: 'Held', until: null } };
  const { needs } = account([[100, state('needs-you', reason, 'Held')]], null, now);
  expect(needs).toMatchObject([{ reason, fix: 'claude-loop wake api' }]);
});

test('an outcome stands until the goal is resumed', () => {
  const end: LoopEvent = {
    type: 'run.ended',
    goalId: 'g',
    outcome: 'budget',
    text: 'Spent',
    flags: [],
    iterations: 1,
    spendUsd: 1,
    tokens,
  };
  const story: Story = [
    [1, state('busy')],
    [2, end],
    [2, ended('finished')],
  ];
  expect(account(story).needs).toMatchObject([{ text: 'Out of budget: Spent' }]);
  const how = { goal: '', backend: '', strategy: '', sim: null, budgetUsd: 2, maxIterations: 2 };
  const resumed = account([
    ...story,
    [3, { type: 'run.began', goalId: 'g', resumed: true, ...how }],
    [3, started(2)],
  ]);
  expect([resumed.loop.outcome, resumed.needs]).toEqual([null, []]);
});

test('outside text stays text in a terminal and in Markdown', () => {
  const hostile = '\x1b]0;title\x07\x1b[31m<img src=x> ![a](http://e.test/a) @dev\r\n```\n# Needs you\u202e';
  const report = reportOf(NIGHT, [
    account([
      [1, typed('a', hostile)],
      [2, said(hostile)],
      [3, commit('one', hostile, ['a'])],
      [4, { type: 'problem', text: hostile }],
      [5, state('needs-you', 'dialog', hostile)],
    ]),
  ]);
  for (const output of [reportText(report), reportMarkdown(report), JSON.stringify(report)])
    expect(output).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]|\\u001b/u);
  expect(reportText(report).match(/^\S*\s?Needs you/gm)).toHaveLength(1);
  const prose = reportMarkdown(report)
    .replace(/^ {2}(`{4,})text\n.*?\n {2}\1$/gms, '')
    .replace(/\\./g, '')
    .replace(/`[^`\n]+`/g, '');
  expect(prose).not.toMatch(/[<>[\]`@]|http/);
  expect(prose.match(/^\s*#.*/gm)?.length).toBe(3);
});

test('a period is a duration, a time of day or a date', () => {
  const nowMs = new Date(2026, 2, 2, 8, 0).getTime();
  const hours = (since: string) => (nowMs - periodSince(since, nowMs).fromMs) / (60 * MINUTE);
  expect(
    ['12h', ' 1h30m ', '2 days ago', '22:30', '7:00', '2026-03-01', '2026-03-02 06:00'].map(hours),
  ).toEqual([12, 1.5, 48, 9.5, 1, 32, 2]);
  for (const bad of ['', '12', 'soon', '-1h', '25:00', '2026-02-30', '2026-13-01'])
    expect(() => hours(bad)).toThrow(/is no period/);
  for (const bad of ['0s', '2026-04-01']) expect(() => hours(bad)).toThrow(/not in the past/);
  expect(() => hours('9999999999999999999w')).toThrow(/at most 366 days/);
});

const row = (id: string, rowState: string, more = {}) => ({
  ...{ ref: `api/${id}`, loop: 'api', title: id, state: rowState, detail: '', flags: [], lastSaid: '' },
  ...{ canLand: true, pullRequest: null, neededCapUsd: null, ...more },
});

test('flags lead the report, then the words of blocked tasks, and what waits outlasts the period', () => {
  const flags = [{ kind: 'check-changed', text: 'It fails with sum.test.js as it was' }];
  const work = [
    row('slow', 'failed', { neededCapUsd: 4 }),
    row('keys', 'blocked', { detail: 'Which key?' }),
    row('sums', 'passed', { flags }),
    row('taken', 'landed', { flags, canLand: false }),
    row('sent', 'passed', { pullRequest: 'https://example.com/1' }),
  ];
  const dialog = account([[100, state('needs-you', 'dialog', 'A dialog')]]);
  const report = reportOf(NIGHT, [dialog, read([[5, state('busy')]], null, {}, work)]);
  expect(report.needsYou.map(({ fix }) => fix)).toEqual([
    'claude-loop diff api/sums',
    'claude-loop retry api/keys "your answer"',
    'claude-loop attach api',
    'claude-loop retry api/slow --each-budget 4',
  ]);
  expect(reportText(report)).toMatch(
    /Needs you\n.*flagged: It fails with sum.test.js.*\n.*\n.*blocked.*\n +> Which key\?/,
  );
  const later = reportOf(NIGHT, [read([[-5, ended('finished')]], null, {}, work)]);
  expect(later).toMatchObject({
    ...{ dormant: ['api'], toReview: [{ ref: 'api/sums', flagged: true }] },
    needsYou: [{ reason: 'flagged' }, { reason: 'blocked' }],
  });
});

test('assumed spend is marked until it is corrected, and simulated spend is marked too', () => {
  const spend = (usd: number, assumedUsd?: number): LoopEvent => ({ type: 'spend', usd, assumedUsd });
  const words = (story: Story) => reportText(reportOf(NIGHT, [account([[1, state('busy')], ...story])]));
  const cut: Story = [[2, spend(0.75, 0.5)]];
  expect(words(cut)).toContain('$0.75 ($0.50 assumed)');
  expect(words([...cut, [3, spend(-0.3, -0.5)]])).toMatch(/0 turns, \$0\.45\n/);
  const end = { type: 'iteration.ended', iteration: 1, item: null, said: null, assumedUsd: 0.5 } as LoopEvent;
  expect(
    words([
      [2, spend(0.75)],
      [2, end],
    ]),
  ).toContain('$0.75 ($0.50 assumed)');
  const began = (backend: string) => ({ type: 'run.began', resumed: false, backend }) as LoopEvent;
  expect(
    words([
      [2, began('mock')],
      [3, spend(0.15)],
      [4, began('cli')],
      [5, spend(1)],
    ]),
  ).toContain('$1.15 ($0.15 simulated)');
});

test('two items that commit on one base in the same second have two commits', () => {
  const story = ['ant', 'bee'].map((item): Story[number] => [
    2,
    { ...commit('one', item, [item]), item } as LoopEvent,
  ]);
  expect(account(story).loop.changes).toMatchObject({ commitCount: 2, files: 2 });
});

test('the tasks of an earlier run have nothing uncommitted', () => {
  const left = (item: string): LoopEvent => ({
    type: 'git.uncommitted',
    files: 1,
    added: 2,
    removed: 0,
    item,
  });
  const began = { type: 'run.began', resumed: false, backend: 'cli' } as LoopEvent;
  const story = [began, left('ant'), began, left('bee')].map((event, minute): Story[number] => [
    minute + 1,
    event,
  ]);
  expect(account(story).loop.changes.uncommitted).toEqual({ files: 1, added: 2, removed: 0 });
});

test('a question that is kept as a request is answered as one, and needs nobody once it is dismissed', () => {
  const questions = ['Which?', 'When?'].map((question) => ({ question, options: [] }));
  const request = { id: '3f9a01bc', kind: 'question', summary: 'Which?' } as const;
  const story: Story = [
    [1, state('busy')],
    [2, { type: 'question.denied', id: request.id, questions }],
  ];
  expect(account(story, null, { requests: [{ ...request, state: 'deflected' }] }).needs[0]?.fix).toBe(
    'claude-loop answer api 3f9a01bc "your answer" --next "your next answer"',
  );
  expect(account([...story, [3, { type: 'request.ended', ...request, how: 'denied' }]]).needs).toEqual([]);
});

test('the answer that is offered has none of the shell syntax of its question', () => {
  const questions = [{ question: 'Run "$(make)" or `make`\\, now!?', options: [] }];
  expect(
    account([
      [1, state('busy')],
      [2, { type: 'question.denied', questions }],
    ]).needs,
  ).toMatchObject([{ fix: 'claude-loop send api "About Run make or make , now ? - your answer"' }]);
});

test('a problem that still stands needs the user, although it began before the period', () => {
  const { needs } = account([[-5, state('idle')]], null, { problems: ['Its check cannot run'] });
  expect(needs).toMatchObject([{ reason: 'problem', text: 'Its check cannot run' }]);
});

test('the session of a goal that has ended loses no time', () => {
  expect(account([[-5, state('idle', 'finished', 'The goal has ended')]]).loop.lostMs).toBe(0);
});

test('a goal that ended short of done needs nothing once its work has been discarded', () => {
  const end = { type: 'run.ended', outcome: 'no-progress', text: 'Nothing moved', flags: [] } as LoopEvent;
  const reasons = (...states: string[]) =>
    read(
      [
        [2, end],
        [1, state('busy')],
      ],
      null,
      {},
      states.map((each) => row(each, each)),
    ).needs.map(({ reason }) => reason);
  expect([
    reasons('queued'),
    reasons('discarded'),
    reasons('passed', 'discarded'),
    reasons('failed', 'queued'),
  ]).toEqual([['no-progress'], [], [], ['task-failed']]);
});

test('a denied call is tried again in the task that made it, and in no other', () => {
  const denial = (rule: string) => ({ tool: 'Bash', summary: rule, rule, flag: `--allow-tool ${rule}` });
  const items = Object.entries({ alpha: 'failed', beta: 'failed', gamma: 'done' }).map(([id, stands]) => ({
    ...{ id, item: id.toUpperCase(), state: stands, detail: '' },
  }));
  const goal = {
    ...{ items, backlog: {}, denied: ['a', 'b', 'c'].map(denial), gate: null, flags: [], stuck: [], tokens },
    ...{ budgetUsd: 5, headroomUsd: 0, maxTokens: null },
  };
  const calls = ['ALPHA a', 'BETA b', 'GAMMA b', 'GAMMA c'].map((call, index): Story[number] => {
    const [item = '', rule = ''] = call.split(' ');
    return [index + 2, { type: 'tool.denied', iteration: 1, item, ...denial(rule) }];
  });
  const now = { state: 'stopped', outcome: 'no-progress', goal };
  const { needs } = account([[1, state('busy')], ...calls], null, now);
  expect(needs.map(({ ref, fix }) => [ref, fix])).toEqual([
    ['api/alpha', 'claude-loop retry api/alpha --allow-tool a'],
    ['api/beta', 'claude-loop retry api/beta --allow-tool b'],
  ]);
});
