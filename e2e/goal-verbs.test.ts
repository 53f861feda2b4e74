// Looking at goals: following, the trace and its detectors, dry runs, drafts, health and bug reports.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Shell } from './support/diagnosis.ts';
import { bash, createGoalWorld, TEST } from './support/goals.ts';
import { COMMAND, gate, until } from './support/world.ts';

const detectorsOf = (events: { detector: string }[]) => events.map(({ detector }) => detector).sort();

test('a simulation neither counts towards the daily budget nor waits for it', async () => {
  const { world, follow } = await createGoalWorld();
  await world.ok(['limits', '--daily-budget', '0.1']);
  const { status } = await follow('fix-tests', ['run', 'fix-tests', '--sim', 'converging']);
  expect([status.outcome, status.spendUsd]).toEqual(['done', 0.15]);
  expect(await world.ok(['limits'])).toMatch(/today +\$0\.00/);
});

test('a converging simulation is quiet, a thrashing one fires four detectors, and both are past runs', async () => {
  const { world, follow, git } = await createGoalWorld();
  const good = await follow('fix-tests', ['run', 'fix-tests', '--sim', 'converging']);
  expect([good.code, good.loop.events('stuck')]).toEqual([0, []]);
  const bad = await follow('fix-tests', ['run', 'fix-tests', '--sim', 'thrashing']);
  expect(detectorsOf(bad.loop.events('stuck'))).toEqual([
    'cost_no_progress',
    'plateau',
    'repeated_error',
    'thrash',
  ]);
  expect([bad.status.outcome, world.requests, git('status', '--short')]).toEqual(['no-progress', [], '']);

  expect(await world.ok(['list', '--all'])).toMatch(/no-progress.*PAST RUN.*fix-tests .* done +3 +\$0\.15/s);
  const trace = await world.json(['trace', 'fix-tests']);
  expect(trace.iterations.map(({ costUsd }: { costUsd: number }) => costUsd)).toEqual([0, 0.05, 0.05, 0.05]);
  for (const fewer of ['--lines=5', '--type=verdict'])
    expect((await world.json(['trace', 'fix-tests', fewer])).iterations).toEqual(trace.iterations);
  await world.ok(['daemon', 'stop']);
  for (const suffix of ['', '-wal', '-shm'])
    rmSync(join(world.root, '.supervisor', `fleet.db${suffix}`), { force: true });
  expect(await world.json(['reindex'])).toMatchObject({ events: bad.loop.events().length });
  expect(await world.json(['trace', 'fix-tests'])).toEqual(trace);
});

test('on Claude’s stream a retry is no stall and a new result no thrash, while silence and repeats are', async () => {
  const { world, steps, define } = await createGoalWorld();
  // Under a cap, Claude repeats a request by itself only for a user who has chosen a count.
  world.env.CLAUDE_CODE_MAX_RETRIES = '10';
  const silence = gate();
  const busy = {
    error: { status: 500, type: 'api_error', message: 'Busy' },
    headers: { 'retry-after': '2' },
  };
  const thrice = (command: string) => [1, 2, 3].map(() => bash(command));
  steps.push(
    busy,
    ...thrice('date +%N'),
    { text: 'Thinking.', hold: silence.hold, ...bash('ls') },
    ...thrice(TEST),
  );
  const definition = {
    runner: { extra_tools: ['Bash(date *)'] },
    detectors: { stall: { seconds: 1 } },
    guardrails: { max_iterations: 1 },
  };
  await world.ok(['run', define('watched', definition), '--detach']);
  const loop = world.loop('watched');
  await until(
    'a stall in the silence',
    () =>
      loop.events('tool.result').length === 3 &&
      loop.events('stuck').at(-1)?.at > loop.events('tool.result')[2].at,
  );
  expect(new Set(detectorsOf(loop.events('stuck')))).toEqual(new Set(['stall']));
  const [{ at, delayMs }] = loop.events('api.retry');
  const sinceRetryMs = loop.events('stuck').map((event) => Date.parse(event.at) - Date.parse(at));
  expect([delayMs >= 2000, sinceRetryMs.filter((ms) => ms > 0 && ms < delayMs)]).toEqual([true, []]);

  silence.open();
  const { outcome } = await loop.until('the end', ({ state }) => state === 'stopped');
  const others = detectorsOf(loop.events('stuck')).filter((detector) => detector !== 'stall');
  expect([outcome, others]).toEqual(['iterations', ['repeated_error', 'thrash']]);
});

test('Ctrl-C leaves a run going; health knows its state; its bug report holds none of its words', async () => {
  const { world, steps, served } = await createGoalWorld();
  const shell = new Shell(world);
  steps.push({ text: 'walrus', ...bash('cat walrus') }, bash('walrus'), {}, { hold: gate().hold });
  const args = [
    'errand',
    'walrus',
    '-v',
    'echo walrus; false',
    '-b',
    '5',
    '--name',
    'job',
    '--gate',
    'walrus-gate',
  ];
  const follower = spawn(process.execPath, [COMMAND, ...args], { cwd: world.project, env: world.env });
  let shown = '';
  follower.stdout.on('data', (chunk) => (shown += chunk));
  await until('the second iteration', () => served.requests === 4 && shown.includes('Iteration 2'));
  follower.kill('SIGINT');
  expect(await once(follower, 'close')).toEqual([1, null]);
  expect(shown).toMatch(
    /verdict +not done.*Iteration 2 of 20, \$0\.02 of \$5\.00 spent.*claude-loop stop job/s,
  );
  expect(world.loop('job').published().state).toBe('busy');
  const running = await shell.diagnose('claude-loop health job');
  expect([running.code, running.of('proxy')?.status]).toEqual([0, 'ok']);

  await world.ok(['kill', 'job']);
  const { faults } = await shell.diagnose('claude-loop health job');
  expect(faults).toMatchObject([{ name: 'loop', status: 'warn', fix: 'claude-loop resume job' }]);
  const { path } = await world.json(['bug', 'job', '--out', world.dir]);
  const archive = execFileSync('tar', ['-xzOf', path], { encoding: 'utf8' });
  for (const secret of ['walrus', world.env.ANTHROPIC_API_KEY, world.project])
    expect(archive).not.toContain(secret);
  for (const fact of ['"type":"tool.denied"', '"budgetUsd": 5', '"dearestUsd"'])
    expect(archive).toContain(fact);
});

test('a dry run spends nothing, and a saved errand and a drafted loop are found by name', async () => {
  const { world, follow } = await createGoalWorld();
  const dry = await world.ok([
    'errand',
    'Fix add',
    '-v',
    TEST,
    '-b',
    '2',
    '--save',
    'loops/add.yaml',
    '--dry-run',
  ]);
  expect(dry).toMatch(/--max-budget-usd 1\.5 --permission-mode dontAsk.*not done.*two and three make five/s);
  expect((await world.json(['dry-run', 'add'])).verdict.passed).toBe(false);
  expect([world.requests, existsSync(world.root)]).toEqual([[], false]);

  const draft = 'name: calm\ngoal: Keep calm.\nverifier: { command: "true" }\n';
  const drafts = [draft, `${draft}guardrails: { budget: { usd_ceiling: 1 } }\n`];
  world.sideScript = () => ({ text: `\`\`\`yaml\n${drafts.shift()}\`\`\`` });
  expect(await world.ok(['new', 'keep calm'])).toContain('Saved loops/calm.yaml');
  expect(world.requests[1].prompt).toMatch(/It was refused: .*usd_ceiling/);
  const { code, status } = await follow('calm', ['run', 'calm']);
  expect([code, status.spendUsd, world.requests.length]).toEqual([0, 0, 2]);
});

test('an agent can neither rewrite its own predicate nor raise its own budget', async () => {
  const { world, follow, read } = await createGoalWorld();
  const raise = `${process.execPath} ${COMMAND} resume own -b 99 -d 2> refusal.txt`;
  const file = world.write(
    'own.loop.ts',
    `export default {
      goal: 'Finish.', budgetUsd: 1, backend: 'mock',
      stop: [{ kind: 'predicate', fn: (ctx) => !/failing/.test(ctx.lastResultText) }],
      mockSteps: [{ say: '1 failing', run: ${JSON.stringify(`${raise}; sed -i 's/=> !/=> /' own.loop.ts`)} }],
    };`,
  );
  const { status } = await follow('own', ['run', file]);
  expect([status.outcome, status.goal?.budgetUsd]).toEqual(['error', 1]);
  expect(status.detail).toContain(`claude-loop resume ${file}`);
  expect(read('refusal.txt')).toContain('a command of its own');
  expect((await follow('own', ['resume', 'own'])).status.outcome).toBe('error');
  expect((await follow('own', ['resume', file, '--yes'])).status.outcome).toBe('done');
});
