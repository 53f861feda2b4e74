import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { DEFAULT_CONFIG } from '../contract/config.ts';
import { historySchema } from '../contract/snapshot.ts';
import { hold } from '../core/holds.ts';
import { noticesFor } from '../core/notices.ts';
import { blankStatus } from '../loop/first-snapshot.ts';
import { Notifier } from './notifier.ts';
import { mayRestart, wantsAutostart } from './restart-policy.ts';
import { serviceFor } from './service.ts';

let dir: string;
beforeEach(() => {
  vi.useFakeTimers();
  dir = mkdtempSync(join(tmpdir(), 'notifier-'));
});
afterEach(() => {
  vi.useRealTimers();
  rmSync(dir, { recursive: true });
});

function needing(name: string, reason: string, changes = {}) {
  const status = {
    ...blankStatus(name, '/', 'then'),
    state: 'needs-you',
    held: hold(reason, 'The cause'),
    ...changes,
  };
  const trouble = { cause: 'auth', message: 'Login expired', failedAtMs: 0, resetsAtMs: null };
  const history = historySchema.parse(
    reason === 'auth' ? { recovery: { phase: 'halted', trouble, escalated: 'auth' } } : {},
  );
  return noticesFor(status, { runId: name, ending: null, history });
}

/** What a new supervisor tells as it sees each of these states in turn. */
function told(...states) {
  const notices = [];
  const notifier = new Notifier(join(dir, 'notified.json'), (notice) => notices.push(notice));
  for (const state of states) {
    notifier.update(state);
    vi.runAllTimers();
  }
  return notices;
}

test('ten loops that lose their login give one notice, and another only after they have all had it back', () => {
  const fleet = Array.from({ length: 10 }, (_, index) => needing(`loop${index}`, 'auth')).flat();
  expect(told(fleet.slice(0, 3), fleet, fleet.slice(9))).toEqual([
    { loop: 'loop0', title: 'loop0 needs you to log in', body: 'Login expired Also: loop1, loop2.' },
  ]);
  expect(told(fleet)).toEqual([]);
  expect(told([], fleet)).toHaveLength(1);
});

test('a dialog is told once, by one supervisor, and not while you are typing in it', () => {
  expect(told(needing('api', 'dialog', { presence: 'stop' }))).toEqual([]);
  expect(told(needing('api', 'dialog'), needing('api', 'dialog'))).toEqual([
    { loop: 'api', title: 'api needs you', body: 'The cause' },
  ]);
  expect(told(needing('api', 'dialog'))).toEqual([]);
  expect(told(needing('api', 'dialog', { since: 'later' }))).toHaveLength(1);
});

test('a Claude that keeps crashing is given up on', () => {
  const plate = { config: { ...DEFAULT_CONFIG, restart: 'on-failure' } };
  const after = (...crashesAtMs: number[]) => mayRestart(plate, { crashesAtMs }, 3_600_000);
  expect([after(3_599_000), after(...Array(5).fill(3_599_000)), after(...Array(5).fill(0))]).toEqual([
    true,
    false,
    true,
  ]);
});

test('autostart is for what a shutdown ended, never for what the user stopped', () => {
  const wants = (cause: string, writtenAtMs: number) =>
    wantsAutostart({ config: { autostart: true } }, { ending: { cause }, writtenAtMs });
  expect([wants('terminated', 0), wants('lost', Date.now())]).toEqual([true, true]);
  expect([wants('terminated', Date.now()), wants('stopped', 0), wants('exited', 0)]).toEqual([
    false,
    false,
    false,
  ]);
});

test('a path stays a path in a unit and in a launchd agent', () => {
  const env = { HOME: '/home/dev', PATH: '/bin' };
  expect(serviceFor('/a "b" 100%', env, 'linux').content).toContain(
    String.raw`Environment="CLAUDE_LOOP_STATE_ROOT=/a \"b\" 100%%"`,
  );
  expect(serviceFor('/a <b> & c', env, 'darwin').content).toContain('<string>/a &lt;b&gt; &amp; c</string>');
  expect(serviceFor('/home/dev/.claude-loop', env, 'darwin').path).toBe(
    '/home/dev/Library/LaunchAgents/claude-loop.plist',
  );
});
