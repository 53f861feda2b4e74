// What a second run does with the work of the first, and what a landing leaves behind. The agent is a shell command.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checklist, createBacklogWorld, statesOf } from './support/backlogs.ts';
import { openGitHub } from './support/github.ts';
import { until } from './support/world.ts';

const TOUCH = 'echo work >> "$LOOP_ITEM"';
const prd = (needs: Record<string, string[]>) =>
  JSON.stringify({
    userStories: Object.entries(needs).map(([id, dependsOn]) => ({ id, title: id, dependsOn })),
  });

test('a name is free again once its failed task is discarded, and the report has both runs', async () => {
  const { world, startMock, ended } = await createBacklogWorld();
  const flags = { verify: 'test -e "$LOOP_ITEM"' };
  world.write('TODO.md', checklist('easy', 'hard'));
  await startMock(`[ "$LOOP_ITEM" = hard ] || ${TOUCH}`, { flags });
  expect(statesOf(await ended())).toEqual({ easy: 'done', hard: 'failed' });
  await world.ok(['land', 'todo', '--passed']);
  await expect(startMock(TOUCH, { flags })).rejects.toThrow('todo is unfinished');

  await world.ok(['discard', 'todo/hard']);
  expect(await world.ok(['status', 'todo'])).toContain('1 of 1 task done, and 1 discarded');
  await startMock(TOUCH, { flags });
  expect(statesOf(await ended())).toEqual({ hard: 'done' });
  expect(await world.ok(['report'])).toMatch(
    /outcome +Done: 1 of 1.*\n +earlier run +1 of 2 tasks passed, 1 failed, for \$/,
  );
});

test('work that waits for review is left out, with what needs it, until it is landed or discarded', async () => {
  const { world, startMock, ended, follow } = await createBacklogWorld();
  world.write('prd.json', prd({ a: [], b: [] }));
  await startMock(TOUCH, { source: 'prd.json' });
  await ended();
  const refused = await world.run(['tasks', 'prd.json', '-v', 'true', '-b', '5', '--backend', 'mock']);
  expect([refused.code, refused.stderr]).toEqual([
    2,
    expect.stringContaining('waits for review (todo/a, todo/b)'),
  ]);

  world.write('prd.json', prd({ a: [], b: [], c: ['a'], d: ['c'], e: [] }));
  await startMock(TOUCH, { source: 'prd.json', name: 'next' });
  const second = await ended('next');
  expect(statesOf(second)).toEqual({ e: 'done' });
  expect(second.goal.warnings).toEqual([
    expect.stringContaining('Land or discard what `claude-loop review todo` shows.'),
    'Left out 2 tasks (c, d) until todo/a has landed.',
  ]);

  await world.ok(['land', 'todo/a']);
  await world.ok(['discard', 'todo/b']);
  const { status } = await follow('next', ['resume', 'next']);
  expect([statesOf(status), status.goal.warnings]).toEqual([
    { e: 'done', b: 'done', c: 'done', d: 'done' },
    [],
  ]);
});

test('a run of the same name does not pay again for work that was merged by hand, and old work comes back to git', async () => {
  const { world, git, startMock, ended } = await createBacklogWorld();
  world.write('TODO.md', checklist('a'));
  await startMock(TOUCH);
  await ended();
  git('merge', 'claude-loop/todo-task-a');
  world.write('TODO.md', checklist('a', 'b'));
  const flags = ['-v', 'true', '-b', '5', '--backend', 'mock', '--name', 'todo'];
  const refused = await world.run(['tasks', 'TODO.md', ...flags]);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('todo/a waits for review')]);
  await world.ok(['discard', 'todo/a']);
  await startMock(TOUCH);
  await ended();
  expect(await world.ok(['restore', 'todo/a'])).toContain('this work is not in review');
});

test('rm takes the branches of every run of that name, unless the user has committed on one', async () => {
  const { world, git, startMock, ended } = await createBacklogWorld();
  for (const task of ['a', 'b', 'c']) {
    world.write('TODO.md', checklist(task));
    await startMock(TOUCH, { backlog: { land: true } });
    await ended();
  }
  const branch = 'claude-loop/todo-task-a';
  const checkpoint = git('rev-parse', branch).trim();
  const elsewhere = join(world.dir, 'elsewhere');
  git('worktree', 'add', elsewhere, branch);
  world.write(join(elsewhere, 'mine'), 'my own work');
  git('-C', elsewhere, 'add', 'mine');
  git('-C', elsewhere, 'commit', '-qm', 'Mine');
  git('worktree', 'remove', elsewhere);
  expect((await world.run(['rm', 'todo'])).stderr).toContain(`has unmerged work on ${branch}`);

  git('branch', '--force', branch, checkpoint);
  await world.ok(['rm', 'todo']);
  expect(git('branch', '--list', 'claude-loop/*')).toBe('');
});

test('a blocked task is left out until its text changes, and once discarded it is offered no retry', async () => {
  const { world, startMock, ended } = await createBacklogWorld();
  world.write('TODO.md', checklist('a'));
  await startMock(TOUCH, {}, 0.01, 'BLOCKED: Which one?');
  expect(statesOf(await ended())).toEqual({ a: 'blocked' });
  const preview = () => world.run(['tasks', 'TODO.md', '--dry-run']);
  expect((await preview()).stderr).toContain('waits for your answer (todo/a)');
  world.write('TODO.md', '- [ ] a\n  The red one.\n');
  expect((await preview()).stdout).toContain('1 open task');
  await world.ok(['discard', 'todo/a']);
  expect(await world.ok(['status', 'todo'])).not.toContain('claude-loop retry');
});

test('a schedule skips its time while all that is open waits for review, and says so', async () => {
  const { world, loop, startMock } = await createBacklogWorld();
  world.write('TODO.md', checklist('a'));
  await startMock(TOUCH, { schedule: '*/2 * * * * *' });
  await until('a skipped time', () => loop.events('poll.skipped').length > 0);
  await world.ok(['stop', 'todo']);
  expect(loop.events('schedule.started')).toHaveLength(1);
  expect(await world.ok(['status', 'todo'])).toContain('waits for review');
});

test('a spec that has landed is not done again, even after rm, until its text changes', async () => {
  const { world, git, startMock, ended } = await createBacklogWorld();
  world.write('specs/a.md', '# a\n');
  world.write('specs/b.md', '# b\n');
  git('add', '.');
  git('commit', '-qm', 'Specs');
  await startMock(TOUCH, { source: 'specs', backlog: { land: true } });
  expect((await ended()).goal.warnings).toEqual([]);
  await world.ok(['rm', 'todo']);
  world.write('specs/b.md', '# b\n\nAnd more.\n');
  await startMock(TOUCH, { source: 'specs' });
  const second = await ended();
  expect([statesOf(second), second.goal.warnings]).toEqual([
    { b: 'done' },
    [expect.stringContaining('whose work has landed (a)')],
  ]);
});

test('a landed task has no worktree, and diff, review and another land still see what has landed', async () => {
  const { world, loop, git, startMock, ended, follow } = await createBacklogWorld();
  world.write('.gitignore', 'node_modules\n*.notes\n');
  world.write('TODO.md', checklist('a', 'b', 'c'));
  git('add', '.');
  git('commit', '-qm', 'List');
  await startMock(`${TOUCH}; mkdir node_modules; touch node_modules/big`);
  await ended();
  const worktrees = join(loop.dir, 'worktrees');
  world.write(join(worktrees, '1', 'by-hand'), 'Mine\n');
  world.write(join(worktrees, '2', 'my.notes'), 'Ignored by git\n');
  await world.ok(['land', 'todo/a', 'todo/b']);
  expect(readdirSync(worktrees).filter((name) => /^\d+$/.test(name))).toEqual(['3']);
  expect(git('worktree', 'list')).not.toMatch(/worktrees\/[12] /);
  expect(await world.ok(['diff', 'todo/a'])).toMatch(/\+work[^]*\+Mine/);
  expect((await world.json(['review', 'todo'])).map(({ state, size }) => [state, size.files])).toEqual([
    ['landed', 2],
    ['landed', 1],
    ['passed', 1],
  ]);
  const trash = await world.ok(['restore']);
  expect([trash.includes('todo/a'), trash.includes('todo/b')]).toEqual([false, true]);
  const tip = git('rev-parse', 'main');
  expect(await world.ok(['land', 'todo/a'])).toContain('already landed');
  expect([git('rev-parse', 'main'), existsSync(join(world.project, 'by-hand'))]).toEqual([tip, true]);

  world.write('TODO.md', '- [ ] a\n- [x] b\n- [ ] c\n');
  const { stdout, status } = await follow('todo', ['resume', 'todo']);
  expect([stdout, status.goal.iteration]).toEqual([expect.stringContaining('open in the list again: a.'), 3]);
  expect((await world.json(['tasks', 'TODO.md', '--dry-run'])).tasks.map(({ id }) => id)).toEqual(['a']);
});

test('--follow asks GitHub again, and an issue that has landed is not done twice before the push', async () => {
  const { world, loop, startMock } = await createBacklogWorld();
  const github = await openGitHub(world);
  github.addIssue();
  await startMock(TOUCH, { source: undefined, github: 'agent', backlog: { follow: true, land: true } });
  const rests = (id: string) => {
    const status = loop.published();
    return status.state === 'idle' && statesOf(status)[id] === 'done' && status.toReview === 0;
  };
  await until('the first issue', () => rests('1'));
  github.addIssue();
  expect((await world.json(['tasks', '--github', 'agent', '--dry-run'])).notes).toEqual([
    expect.stringContaining('whose work has landed (1'),
  ]);
  await until('the second issue', () => rests('2'), 240_000);
  expect(loop.published()).toMatchObject({ problems: [], goal: { iteration: 2 } });
});

test('two runs at once on one list share its tasks, and none is done twice or without what it needs', async () => {
  const { world, startMock, ended } = await createBacklogWorld();
  const [log, go] = [join(world.home, 'log'), join(world.home, 'go-')];
  const agent = `echo "$LOOP_ITEM" >> ${log}; until [ -e "${go}$LOOP_ITEM" ]; do sleep 0.1; done; ${TOUCH}`;
  const begun = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
  world.write('prd.json', prd({ a: [], b: [], c: ['b'] }));
  await startMock(agent, { source: 'prd.json', backlog: { jobs: 1 } });
  await until('the first run to begin', () => begun().length === 1);
  await startMock(agent, { source: 'prd.json', backlog: { jobs: 1 }, name: 'next' });
  await until('the second run to begin', () => begun().length === 2);
  expect(begun()).toEqual(['a', 'b']);

  world.write(`${go}a`, '');
  const first = await ended();
  expect(statesOf(first)).toEqual({ a: 'done', b: 'dropped', c: 'dropped' });
  expect(first.goal.warnings).toContain('Left out 1 task that another run is working on (next/b).');
  for (const id of 'bc') world.write(`${go}${id}`, '');
  expect(statesOf(await ended('next'))).toEqual({ b: 'done', c: 'done' });
  expect(begun()).toEqual(['a', 'b', 'c']);
});

test('one dear request does not fail the tasks that have yet to begin', async () => {
  const { world, startMock, ended } = await createBacklogWorld();
  world.write('TODO.md', checklist('a', 'b', 'c', 'd', 'e'));
  await startMock(TOUCH, { flags: { budget: 10 }, backlog: { jobs: 1 } }, 2.5);
  const status = await ended();
  expect([status.outcome, statesOf(status)]).toEqual([
    'budget',
    { a: 'done', b: 'done', c: 'done', d: 'done', e: 'waiting' },
  ]);
});
