import { describe, expect, it } from 'vitest';
import type { Tone } from '../../kernel/contract/bridge.ts';
import type { LoopStatus } from '../../kernel/contract/status.ts';
import { aggregateTone, tooltip } from './aggregate.ts';
import { menuModel, type MenuEntry } from './menu-model.ts';

function loop(change: Partial<LoopStatus> = {}): LoopStatus {
  return {
    name: 'api',
    kind: 'session',
    cwd: '/home/dev/api',
    state: 'idle',
    since: '2026-01-01T00:00:00Z',
    detail: null,
    presence: 'loop',
    afk: { mode: 'away', until: null },
    held: null,
    problems: [],
    wakesOn: [],
    queued: 0,
    workWaiting: false,
    wakes: 0,
    lastWakeAt: null,
    nextCheckAt: null,
    guard: 'proxy',
    pids: { kernel: 1, proxy: 2, claude: 3 },
    tmux: null,
    spendUsd: 0,
    outcome: null,
    foreign: false,
    ...change,
  };
}

const draft = { reason: 'draft', text: 'A draft is in the prompt', until: null };

function labels(entries: MenuEntry[]): string[] {
  return entries.flatMap((entry) => (entry.type === 'separator' ? [] : [entry.label]));
}

function submenuOf(status: LoopStatus): MenuEntry[] {
  return menuModel([status]).flatMap((entry) => (entry.type === 'submenu' ? entry.entries : []));
}

describe('the aggregate tone', () => {
  it.each<[Partial<LoopStatus>, Tone]>([
    [{ state: 'needs-you', problems: ['x'], held: draft }, 'needs-you'],
    [{ state: 'recovering', presence: 'wait' }, 'trouble'],
    [{ state: 'limited' }, 'trouble'],
    [{ problems: ['The check cannot run'], held: draft }, 'trouble'],
    [{ held: draft }, 'held'],
    [{ state: 'busy', presence: 'stop' }, 'held'],
    [{ presence: 'wait' }, 'held'],
    [{ state: 'busy', held: { reason: 'busy', text: 'Claude is working', until: null } }, 'busy'],
    [{ state: 'boot', presence: 'boot' }, 'busy'],
    [{}, 'idle'],
    [{ state: 'stopped', problems: ['x'] }, 'stopped'],
    [{ state: 'needs-you', foreign: true }, 'stopped'],
  ])('of %j is %s', (change, tone) => {
    expect(aggregateTone([loop(change)])).toBe(tone);
  });

  it('is that of the loop that asks the most', () => {
    const rising = [
      loop({ state: 'stopped' }),
      loop(),
      loop({ state: 'busy' }),
      loop({ presence: 'wait' }),
      loop({ state: 'limited' }),
      loop({ state: 'needs-you' }),
    ];
    const tones = rising.map((_, index) => aggregateTone(rising.slice(0, index + 1)));
    expect(tones).toEqual(['stopped', 'idle', 'busy', 'held', 'trouble', 'needs-you']);
  });
});

describe('the tooltip', () => {
  it('counts each tone, most urgent first, and leaves foreign loops out', () => {
    const loops = [
      loop(),
      loop({ state: 'needs-you' }),
      loop(),
      loop({ state: 'limited' }),
      loop({ foreign: true }),
    ];
    expect(tooltip(loops)).toBe('claude-loop: 1 needs you, 1 in trouble, 2 idle');
    expect(tooltip([loop({ state: 'needs-you' }), loop({ state: 'needs-you' })])).toBe(
      'claude-loop: 2 need you',
    );
    expect(tooltip([])).toBe('claude-loop: No loops');
  });
});

describe('the menu', () => {
  it('lists running, stopped, then foreign loops', () => {
    const loops = [
      loop({ name: 'a', foreign: true }),
      loop({ name: 'b', state: 'stopped' }),
      loop({ name: 'w10' }),
      loop({ name: 'w2', state: 'busy' }),
    ];
    expect(labels(menuModel(loops))).toEqual([
      '1 busy, 1 idle, 1 stopped',
      'w2 — Busy',
      'w10 — Idle',
      'b — Stopped',
      'a — Foreign',
      'Open claude-loop',
      'Quit (loops keep running)',
    ]);
  });

  it('gives a running loop its reason, its verbs and its mode', () => {
    const entries = submenuOf(loop({ held: draft, afk: { mode: 'forever', until: null } }));
    expect(labels(entries)).toEqual([
      draft.text,
      'Open',
      'Wake',
      'AFK mode',
      'Away',
      'Here for now',
      'Here to stay',
      'Stop',
    ]);
    expect(labels(entries.filter((entry) => entry.type === 'choice' && entry.checked))).toEqual([
      'Here to stay',
    ]);
  });

  it('starts a stopped loop by resuming it', () => {
    expect(submenuOf(loop({ state: 'stopped' }))).toEqual([
      { type: 'action', label: 'Open', action: { verb: 'open', name: 'api' } },
      { type: 'action', label: 'Start', action: { verb: 'resume', name: 'api' } },
    ]);
  });

  it('gives a foreign loop no action', () => {
    expect(menuModel([loop({ foreign: true })])).toContainEqual({ type: 'text', label: 'api — Foreign' });
  });

  it('keeps names and reasons as text', () => {
    const status = loop({ name: 'R&D', problems: ['a\n&& b'] });
    expect(labels(menuModel([status]))).toContain('R&&D — Problem');
    expect(labels(submenuOf(status))[0]).toBe('a &&&& b');
  });

  it('does not change with clocks, counters or what Claude is busy with', () => {
    const later = { detail: 'Editing', spendUsd: 1, wakes: 3, nextCheckAt: '2026-01-01T00:01:00Z' };
    expect(menuModel([loop({ state: 'busy', ...later })])).toEqual(menuModel([loop({ state: 'busy' })]));
  });
});
