import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ToolPolicy } from '../../approvals/tool-policy.ts';
import { freshOverrides, resolveSettings } from '../../config/loop-config.ts';
import { ledgerSchema, taskSchema } from '../../contract/goal-ledger.ts';
import { goalDefinitionSchema } from '../../contract/goal.ts';
import { loopPaths } from '../../platform/state/paths.ts';
import { GoalBudget } from '../../spending/goal-budget.ts';
import { applyChanges } from '../../workspaces/apply-changes.ts';
import { planRepository } from '../../workspaces/repository.ts';
import { Workspace } from '../../workspaces/workspace.ts';
import { lastCheckpoint } from './cleanup.ts';
import { applyResume } from './resume-changes.ts';
import { ledgerStatus } from './status.ts';
import { readUsage } from '../../spending/usage-files.ts';
import { openStoredGoal, sweepGoal } from './stopped-goal.ts';
import { runTasks } from './strategies.ts';

/** A goal in a real repository, in its first iteration. The test is its agent. */
async function begun({ worktrees = false, files = {} } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'cl-goal-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const [cwd, paths] = [join(home, 'project'), loopPaths(join(home, 'state'), 'api')];
  const env = { PATH: process.env.PATH, HOME: home };
  const shell = (command, at = cwd) =>
    execFileSync('sh', ['-ec', command], { cwd: at, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Dev\nemail = dev@example.com\n');
  mkdirSync(paths.dir, { recursive: true });
  for (const [path, text] of Object.entries({ code: 'old\n', ...files })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  shell('git init -qb main; git add .; git commit -qm Start');
  const definition = goalDefinitionSchema.parse({
    ...{ name: 'api', goal: 'Renew the code.', state: { worktrees } },
    guardrails: { budgetUsd: 1, humanGates: ['merge'] },
    verifiers: [{ type: 'shell', command: 'grep -q new code' }],
  });
  const { config } = resolveSettings(cwd, freshOverrides({}, env, {}), env);
  const spec = { name: 'api', cwd, config, definition, sim: null, session: null };
  const repository = await planRepository(paths, definition, cwd, env);
  const budget = new GoalBudget(
    paths,
    definition,
    ledgerSchema.parse({ version: 1, goalId: 'a', repository }),
  );
  const workspace = new Workspace(paths, spec, budget, env);
  await workspace.begin();
  const task = taskSchema.parse({ id: 0, item: null });
  budget.ledger.tasks.push(task);
  await workspace.prepare(task);
  task.iterations = 1;
  const run = {
    ...{ paths, spec, env, budget, workspace, interactive: null, signal: new AbortController().signal },
    ...{ record: vi.fn(), changed: vi.fn(), problem: vi.fn(), doing: (_detail, step) => step() },
  };
  const edit = (command) => shell(command, workspace.folderOf(task));
  const checkpoint = async () => {
    task.tree = await workspace.treeOf(task);
    await workspace.checkpoint('Iteration 1', task);
  };
  const read = (path) => readFileSync(join(cwd, path), 'utf8');
  return { run, workspace, task, shell, edit, checkpoint, read };
}

test('files that were ignored at the start are neither stored nor discarded, whatever becomes of .gitignore', async () => {
  const files = { '.gitignore': '.env\ndata/\n*.o\n', '.env': 'key', 'data/rows': '1', 'lib/a.o': '' };
  const { run, workspace, task, shell, edit, checkpoint, read } = await begun({ files });
  edit('echo dist > .gitignore; echo new > lib/a.c; git add .');
  await checkpoint();
  expect(shell(workspace.workOf(task).review.replace(' diff ', ' diff --name-only '))).toBe(
    '.gitignore\nlib/a.c',
  );
  expect(await applyChanges(workspace.git, task.tree, workspace.baseOf(task), run.paths.root)).toEqual([]);
  expect(() => read('lib/a.c')).toThrow('ENOENT');
  expect(Object.keys(files).map(read)).toEqual(Object.values(files));
});

test.each([
  ['the next kernel', (run) => runTasks(run, null, vi.fn())],
  ['a stop', (run) => lastCheckpoint(run, 'Stopped')],
])('%s makes the checkpoint that a kernel died before, after the verifier had passed', async (_, carryOn) => {
  const { run, workspace, task, shell, edit } = await begun({ worktrees: true });
  task.unrecordedSinceMs = Date.now();
  edit('echo new > code; git commit -qam Renew');
  task.tree = await workspace.treeOf(task);
  Object.assign(task, { checked: true, lastVerdict: { passed: true, summary: 'It passed', output: '' } });
  await carryOn(run);
  expect(shell('git show claude-loop/api:code')).toBe('new');
  expect(run.record).toHaveBeenCalledWith(expect.objectContaining({ subject: 'Renew', checkpoint: false }));
});

test.each([
  [null, 0.5],
  ['converging', 0],
])('spend that is settled with no kernel, with the simulation %s, adds $%d to the day', async (sim, usd) => {
  const { run } = await begun({ worktrees: true });
  const { paths, spec, env } = run;
  run.budget.save();
  const definition = { ...spec.definition, runner: { ...spec.definition.runner, backend: 'cli' } };
  openStoredGoal(paths, { ...spec, definition, sim }, env).budget.onSpend({ usd: 0.5, assumedUsd: 0.5 });
  expect(readUsage(paths.root, paths.name).dayUsd).toBe(usd);
});

test('a stop that finds the kernel dead makes that checkpoint too', async () => {
  const { run, workspace, task, shell, edit } = await begun({ worktrees: true });
  task.unrecordedSinceMs = Date.now();
  edit('echo new > code');
  task.tree = await workspace.treeOf(task);
  run.budget.save();
  await sweepGoal(run.paths, { ...run.spec, runId: randomUUID() }, run.env, null);
  expect(shell('git show claude-loop/api:code')).toBe('new');
});

test('work that git cannot add is never taken for no work', async () => {
  const { workspace, shell, edit } = await begun({ worktrees: true });
  shell('git config core.safecrlf true; git config core.autocrlf input');
  edit(String.raw`echo new > code; printf 'a\r\n' > notes`);
  expect(await workspace.unmerged()).toEqual(['claude-loop/api']);
  shell('git config filter.big.clean false; git config filter.big.required true');
  edit('echo "notes filter=big" > .gitattributes');
  await expect(workspace.unmerged()).rejects.toThrow('git add failed');
});

test('a file that git leaves out costs no other', async () => {
  const { workspace, edit } = await begun({ worktrees: true });
  edit('git init -q inner; echo new > code');
  expect(await workspace.unmerged()).toEqual(['claude-loop/api']);
});

test.each([true, false])(
  'the user’s own commit on the branch is unmerged work (worktrees: %s)',
  async (worktrees) => {
    const { workspace, shell, checkpoint } = await begun({ worktrees });
    await checkpoint();
    expect(await workspace.unmerged()).toEqual([]);
    shell('git switch -q claude-loop/api; echo mine > code; git commit -qam Mine; git switch -q main');
    expect(await workspace.unmerged()).toEqual(['claude-loop/api']);
    shell('git merge -q claude-loop/api');
    expect(await workspace.unmerged()).toEqual([]);
  },
);

test('work that puts a file back to what the user had before it began is still unmerged', async () => {
  const { workspace, task, shell, edit, checkpoint } = await begun({ worktrees: true });
  shell('echo first > code; git commit -qam First; echo second > code; git commit -qam Second');
  task.base = shell('git rev-parse HEAD');
  edit(`git checkout -q --detach ${task.base}; echo first > code`);
  await checkpoint();
  expect(await workspace.unmerged()).toEqual(['claude-loop/api']);
  shell('echo first > code; git commit -qam Taken; echo third > code; git commit -qam Third');
  expect(await workspace.unmerged()).toEqual([]);
});

test.each([
  ['last', 'a b c d', 'a b c d e', 'mine a b c d'],
  ['first', 'b c d e', 'a b c d e', 'b c d e mine'],
  ['last, with a line of the user’s after it', 'a b c d', 'a b c d e mine', 'a b c d mine'],
])(
  'work that only removes a line is unmerged until the line has gone (%s)',
  async (_, work, before, after) => {
    const { workspace, shell, edit, checkpoint } = await begun({
      worktrees: true,
      files: { code: 'a\nb\nc\nd\ne\n' },
    });
    const write = (words) => `printf '%s\\n' ${words} > code`;
    edit(write(work));
    await checkpoint();
    shell(write(before));
    expect(await workspace.unmerged()).toEqual(['claude-loop/api']);
    shell(write(after));
    expect(await workspace.unmerged()).toEqual([]);
  },
);

test('what is taken is what passed, though the worktree was mended by hand before a resume', async () => {
  const { run, workspace, task, shell, edit, checkpoint, read } = await begun({ worktrees: true });
  edit('echo nearly > code');
  await checkpoint();
  edit('echo new > code');
  expect(await runTasks(run, null, vi.fn())).toMatchObject({ outcome: 'done' });
  await lastCheckpoint(run, 'Done');
  shell(workspace.workOf(task).take);
  expect(read('code')).toBe('new\n');
});

test('an approval goes to the call that was shown, though an earlier item has come to a gate since', async () => {
  const { run, workspace, task } = await begun();
  const { budget, spec } = run;
  const second = taskSchema.parse({ id: 1, item: 'b' });
  budget.ledger.tasks.push(second);
  const shown = () => ledgerStatus(spec, budget, workspace).goal.gate.summary;
  new ToolPolicy(run, second, vi.fn()).rule({ tool: 'Bash', input: { command: 'git merge seen' } });
  expect(shown()).toBe('git merge seen');
  new ToolPolicy(run, task, vi.fn()).rule({ tool: 'Bash', input: { command: 'git merge unseen' } });
  budget.ledger.iterations = 2;
  expect(applyResume(budget.ledger, spec.definition, { approve: true })).toMatchObject({
    summary: 'git merge seen',
  });
  expect(shown()).toBe('git merge unseen');
});
