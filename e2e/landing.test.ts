// Review and landing through the command, on goals with the mock backend.
import { spawn } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { LandResult, ReviewRow } from '../kernel/contract/review.ts';
import { createGoalWorld, FIXED, sigkill, TEST } from './support/goals.ts';
import { createProbedWorld, everyBound } from './support/sandbox.ts';
import { alive, COMMAND, until } from './support/world.ts';

const mock = (run: string) => ({ backend: 'mock', mock_steps: [{ run, say: 'All done.', cost_usd: 0.25 }] });
const MEND = mock("sed -i 's/a - b/a + b/' add.mjs");
const IN_WORKTREE = { state: { worktrees: true } };
const states = (rows: ReviewRow[]) => rows.map(({ state }) => state);
const outcomes = (stdout: string) => JSON.parse(stdout).map(({ outcome }: LandResult) => outcome);

test('items are reviewed and landed while their goal runs, and after it has ended', async () => {
  const { world, define, git } = await createGoalWorld();
  const go = join(world.dir, 'go');
  const work = `[ $LOOP_ITEM != slow ] || until [ -e ${go} ]; do sleep 0.1; done
    echo $LOOP_ITEM > $LOOP_ITEM.txt; case $LOOP_ITEM in ant|bee) echo $LOOP_ITEM > shared.txt; esac`;
  const file = define('many', {
    strategy: { type: 'orchestrator', items: ['ant', 'bee', 'slow'] },
    runner: mock(work),
    verifier: { command: 'test -e "$LOOP_ITEM.txt"' },
  });
  await world.ok(['run', file, '--detach']);
  const loop = world.loop('many');
  await loop.until('two to pass', ({ toReview, goal }) => toReview === 2 && goal?.items[2].ticks === 1);

  const rows = await world.json(['review']);
  expect(states(rows)).toEqual(['passed', 'passed', 'running']);
  expect(rows[0]).toMatchObject({
    ...{ ref: 'many/1', title: 'ant', branch: 'claude-loop/many-item-1', spendUsd: 0.25, flags: [] },
    ...{ size: { files: 2, added: 2, removed: 0 }, lastSaid: 'All done.', target: 'main', canLand: true },
  });
  expect(await world.ok(['diff', 'many/2'])).toMatch(
    /^diff --git a\/bee.txt[^]*\+\+\+ b\/shared.txt\n.*\n\+bee\n$/,
  );

  const first = await world.run(['land', 'many/1', 'many/2', 'many/3', '--json']);
  expect([first.code, outcomes(first.stdout)]).toEqual([1, ['landed', 'conflict', 'refused']]);
  await loop.until('the count to fall', ({ toReview }) => toReview === 1);
  expect(await world.ok(['review', 'many'])).toMatch(
    /many\/2 +conflict +fail .*\n +It conflicts in shared.txt/,
  );

  world.write(go, '');
  await loop.until('the end', ({ state }) => state === 'stopped');
  git('switch', '--quiet', '-c', 'elsewhere');
  expect(await world.ok(['land', 'many', '--passed'])).toMatch(/^many\/3: Landed on main/);
  expect(git('log', '--format=%s', 'main')).toBe('slow\nant\nStart');
  expect(states(await world.json(['review', 'many']))).toEqual(['landed', 'conflict', 'landed']);
  expect((await loop.status()).toReview).toBe(1);
  expect(await world.ok(['diff', 'many/3'])).toContain('+slow');

  const mistakes = { many: 'add --passed', 'many/9': 'no task 9', nobody: 'no loop named nobody' };
  for (const [ref, words] of Object.entries(mistakes))
    expect((await world.run(['land', 'many/2', ref])).stderr).toContain(words);
});

test('flagged work is skipped by --passed, and lands by name', async () => {
  const { world, run, git } = await createGoalWorld();
  const { status } = await run('cheat', { ...IN_WORKTREE, runner: mock(': > add.test.mjs') });
  expect(status.goal?.flags).toHaveLength(1);
  const skipped = await world.run(['land', 'cheat', '--passed', '--json']);
  expect([skipped.code, outcomes(skipped.stdout), git('log', '--format=%s')]).toEqual([
    1,
    ['skipped'],
    'Start',
  ]);
  await world.ok(['land', 'cheat', '-m', 'Empty the test']);
  expect(git('log', '--format=%s')).toBe('Empty the test\nStart');
});

test('a landing that is killed in its verifier, or just after the target has moved, is completed once', async () => {
  const { world, run, git, read } = await createGoalWorld();
  const [pause, pid] = [join(world.dir, 'pause'), join(world.dir, 'pid')];
  const wait = `if [ -e ${pause} ]; then rm ${pause}; echo $$ > ${pid}.new; mv ${pid}.new ${pid}; exec sleep 600; fi`;
  await run('fix', { ...IN_WORKTREE, runner: MEND, verifier: { command: `${wait}; grep -q + add.mjs` } });
  const killedLanding = async () => {
    world.write(pid, '');
    const child = spawn(process.execPath, [COMMAND, 'land', 'fix'], { env: world.env, stdio: 'ignore' });
    const waiting = await until('the pause', () => Number(read('../pid')));
    sigkill(child.pid ?? null);
    await until('the command to end', () => child.signalCode);
    return waiting;
  };
  world.write(pause, '');
  const verifier = await killedLanding();
  expect(git('log', '--format=%s')).toBe('Start');

  world.write('.git/hooks/post-merge', `#!/bin/sh\ntouch ${pause}; ${wait}\n`, 0o755);
  await killedLanding();
  expect(alive(verifier)).toBe(false);
  expect(states(await world.json(['review']))).toEqual(['landed']);
  await world.ok(['land', 'fix', '--passed']);
  expect([git('log', '--format=%s'), read('add.mjs')]).toEqual(['Fix add.\nStart', FIXED]);
  expect((await world.loop('fix').status()).toReview).toBe(0);

  await world.ok(['rm', 'fix']);
  expect([git('worktree', 'list').split('\n').length, existsSync(world.loop('fix').dir)]).toEqual([1, false]);
});

test("a session's work lands, and so does what it adds afterwards", async () => {
  const { world, git, read } = await createGoalWorld();
  const loop = await world.start('side', ['--worktree']);
  const { cwd } = await loop.idle();
  const state = async () => states(await world.json(['review', 'side']));
  expect(await state()).toEqual(['queued']);
  world.write(join(cwd, 'add.mjs'), FIXED);
  expect(await state()).toEqual(['passed']);
  expect(outcomes((await world.run(['land', 'side', '--verify', 'false', '--json'])).stdout)).toEqual([
    'conflict',
  ]);
  await world.ok(['land', 'side', '--verify', TEST, '-m', 'Mend add']);
  expect([await state(), read('add.mjs')]).toEqual([['landed'], FIXED]);

  world.write(join(cwd, 'notes.txt'), 'More\n');
  await world.ok(['stop', 'side']);
  expect(await world.json(['review'])).toMatchObject([{ state: 'passed', size: { files: 1, added: 1 } }]);
  await world.ok(['land', 'side']);
  expect(git('log', '--format=%s')).toBe('Change notes.txt\nMend add\nStart');
});

test("a sandboxed goal's verifier and the user's hooks are confined at a landing, and a copied file stays out", async () => {
  const { world, git, follow, define, probe, found, writtenBy } = await createProbedWorld('boxed');
  world.write('settings.env', 'TOKEN=1');
  const verifier = { command: `test -e settings.env && test -e made && ${probe('verifier')}` };
  const file = define('boxed', { ...IN_WORKTREE, runner: mock('touch made'), verifier });
  const { code } = await follow('boxed', ['run', file, '--sandbox', '--copy', 'settings.env']);
  expect(code).toBe(0);
  const hook = `#!/bin/sh\n${probe('hook')} && echo "\nChecked-by: hook" >> "$1"\n`;
  world.write('.hooks/commit-msg', hook, 0o755);
  git('config', 'core.hooksPath', '.hooks');
  rmSync(join(world.root, 'boxed', 'worktrees', '1', 'verifier.json'));
  expect((await world.run(['land', 'boxed'])).stdout).toMatch(/^boxed: Landed on main/);
  expect(git('log', '-1', '--format=%B', '--name-only')).toMatch(/Checked-by: hook\s+made$/);
  for (const who of ['verifier', 'hook'])
    expect([found(who, join(world.root, 'boxed', 'worktrees', 'landing')), writtenBy(who)]).toEqual([
      everyBound(false),
      [],
    ]);
});

test('work that was handed back does not pass while its conflict markers are left', async () => {
  const { world, run, follow, git, read } = await createGoalWorld();
  const may = join(world.dir, 'may');
  const work = `[ -e made ] || echo agent > notes; touch made; [ ! -e ${may} ] || echo both > notes`;
  await run('fix', { ...IN_WORKTREE, runner: mock(work), verifier: { command: 'test -e made' } });
  world.write('notes', 'user\n');
  git('add', 'notes');
  git('commit', '--quiet', '-m', 'Add notes');
  const beforeLandingMs = Date.now();
  expect((await world.run(['land', 'fix'])).stdout).toContain('It conflicts in notes');
  const shown = await world.ok(['status', 'fix']);
  expect(shown).toMatch(
    /conflict +It could not land: It conflicts in notes.*\n +try again +claude-loop retry fix/,
  );
  expect(shown).not.toContain('claude-loop land');
  const [need] = (await world.json(['report'])).needsYou;
  expect(need.reason).toBe('conflict');
  expect(Date.parse(need.since)).toBeGreaterThanOrEqual(beforeLandingMs);

  const { status } = await follow('fix', ['retry', 'fix']);
  expect([status.outcome, status.goal?.lastVerdict?.summary]).toEqual([
    'no-progress',
    'Conflict markers are left in notes',
  ]);
  world.write(may, '');
  expect((await follow('fix', ['resume', 'fix'])).status.outcome).toBe('done');
  expect(await world.ok(['status', 'fix'])).not.toContain('could not land');
  await world.ok(['land', 'fix']);
  expect(read('notes')).toBe('both\n');
});
