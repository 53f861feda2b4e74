import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash, BROKEN, createGoalWorld, FIXED, FORTY_CENTS, write } from './support/goals.ts';
import { alive, gate, processesWith, until, type World } from './support/world.ts';

const TWO_DOLLARS = { budget: { usd_ceiling: 2 } };
const endless = () => ({ ...bash('ls'), inputTokens: FORTY_CENTS });

/** What the goals of this world have running. */
const marked = (world: World) => {
  const ours = new Set(world.processes().map(({ pid }) => pid));
  return processesWith('CL_GOAL_MARK=').filter(({ pid }) => ours.has(pid));
};

function sigkill(pid: number | null) {
  try {
    return pid !== null && alive(pid) && process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}

test('an endless tool loop stops under the ceiling, and a raised budget carries the spend on', async () => {
  const { agent, steps, served, run, follow, fix } = await createGoalWorld();
  agent.script = endless;
  const { code, status } = await run('spender', { guardrails: { ...TWO_DOLLARS, max_iterations: 1 } });
  expect([code, status.outcome, status.spendUsd, served.requests]).toEqual([1, 'budget', 1.6, 4]);
  expect((await follow('spender', ['resume', 'spender'])).status.outcome).toBe('budget');
  expect(served.requests).toBe(4);
  steps.push(...fix());
  const raised = await follow('spender', ['resume', 'spender', '--budget', '3']);
  expect([raised.code, raised.status.spendUsd]).toEqual([0, expect.closeTo(served.usd, 9)]);
});

test('an iteration ends at its own cap, and concurrent items share one ceiling', async () => {
  const { agent, served, run } = await createGoalWorld();
  agent.script = endless;
  const sliced = await run('slices', {
    guardrails: { max_iterations: 2, budget: { usd_ceiling: 9, usd_per_iteration: 1 } },
  });
  expect(sliced.loop.events('iteration.ended').map(({ costUsd }) => costUsd)).toEqual([0.8, 0.8]);

  served.usd = 0;
  const strategy = { type: 'orchestrator', items: ['a', 'b', 'c'], concurrency: 3 };
  const { status } = await run('shared', { strategy, guardrails: TWO_DOLLARS });
  expect([status.outcome, status.spendUsd, served.usd]).toEqual(['budget', 1.6, expect.closeTo(1.6, 9)]);
});

test('a Stop hook of the project’s that never lets go cannot take concurrent items past the ceiling', async () => {
  const { world, agent, served, run, git } = await createGoalWorld();
  const hooks = [{ type: 'command', command: 'echo Keep going >&2; exit 2' }];
  world.write('.claude/settings.json', JSON.stringify({ hooks: { Stop: [{ hooks }] } }));
  git('add', '.');
  git('commit', '--quiet', '-m', 'Never stop');
  const pair = gate();
  agent.script = () => {
    if (served.requests === 1) pair.open();
    return { inputTokens: FORTY_CENTS, hold: pair.hold };
  };
  const { status } = await run('driven', { strategy: { type: 'orchestrator', items: ['a', 'b'] }, guardrails: TWO_DOLLARS });
  expect(world.requests.at(-1)?.raw).toContain('Keep going');
  expect([status.outcome, status.spendUsd]).toEqual(['budget', expect.closeTo(served.usd, 9)]);
  expect(served.usd).toBeLessThanOrEqual(2);
});

test('with 20 random SIGKILLs each $2 run is served something, none more than $2, and none records less', async () => {
  const { world, agent, define } = await createGoalWorld();
  let seed = 20_240_229;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const kills = { kernel: 0, claude: 0 };
  const total = () => kills.kernel + kills.claude;
  // Answers take a while, so that kills fall before, in and between requests.
  agent.script = async () => {
    await delay(120);
    return { ...endless(), text: 'Again.', hold: delay(120) };
  };
  for (let round = 0; total() < 20; round++) {
    const name = `round-${round}`;
    const requestsBefore = world.requests.length;
    await world.ok(['run', define(name, { guardrails: TWO_DOLLARS }), '--detach']);
    const loop = world.loop(name);
    const over = () => loop.published().state === 'stopped';
    for (let tries = 0; tries < 4 && total() < 20; tries++) {
      await until('a Claude, or the end', () => {
        const { pids } = loop.published();
        return over() || (alive(pids.kernel) && alive(pids.claude));
      });
      // Half of the kills are aimed at a request, as a busy machine spends most of its time starting Claude.
      const requests = world.requests.length;
      if (random() < 0.5)
        await until('a request, or the end', () => over() || world.requests.length > requests);
      await delay(random() * 400);
      const victim = random() < 0.5 ? 'kernel' : 'claude';
      if (!over() && sigkill(loop.published().pids[victim])) kills[victim]++;
    }
    const { outcome, spendUsd } = await loop.until('the end', ({ state }) => state === 'stopped');
    const servedUsd = (world.requests.length - requestsBefore) * 0.4;
    expect(outcome).toBe('budget');
    expect(servedUsd).toBeGreaterThan(0);
    expect(servedUsd).toBeLessThanOrEqual(2);
    expect(spendUsd).toBeGreaterThanOrEqual(servedUsd - 1e-9);
    expect(marked(world)).toEqual([]);
  }
  expect(Math.min(kills.kernel, kills.claude)).toBeGreaterThan(0);
});

test('with no kernel Claude runs no tool and makes no request; a kernel with no key waits for the user', async () => {
  const { world, agent, steps, served, define, follow, fix, read } = await createGoalWorld();
  const answer = gate();
  steps.push({ ...write(join(world.project, 'new.txt'), ''), text: 'Writing.', hold: answer.hold });
  agent.script = endless;
  await world.ok(['run', define('orphan'), '--detach']);
  await until('the request', () => served.requests === 1);
  await until('a supervisor', async () => (await world.run(['daemon', 'status'])).code === 0);
  await world.ok(['daemon', 'stop']);
  const loop = world.loop('orphan');
  const { pids } = loop.published();
  sigkill(pids.kernel);
  answer.open();
  await until('Claude to give up', () => !alive(pids.claude));
  expect(served.requests).toBe(1);
  expect(() => read('new.txt')).toThrow('ENOENT');

  await world.ok(['daemon', 'start'], { env: { ANTHROPIC_API_KEY: undefined } });
  const waiting = await loop.until(
    'the user',
    ({ held, spendUsd }) => held?.reason === 'credentials' && spendUsd > 0,
  );
  expect([waiting.state, waiting.spendUsd]).toEqual(['needs-you', expect.closeTo(served.usd, 9)]);
  steps.push(...fix());
  const { code, status } = await follow('orphan', ['resume', 'orphan']);
  expect([code, status.goal?.iteration, status.spendUsd]).toEqual([0, 1, expect.closeTo(served.usd, 9)]);
});

test.for([
  ['stop', null],
  ['kill', 'killed'],
] as const)(
  '%s leaves no process behind, records no less than was served, and can be resumed',
  async ([verb, outcome]) => {
    const { world, steps, served, define, follow, fix } = await createGoalWorld();
    world.write('slow.sh', 'setsid nohup sleep 601 >/dev/null 2>&1 &\nsleep 602\n');
    steps.push({ ...bash('sh slow.sh'), inputTokens: FORTY_CENTS });
    await world.ok(['run', define('slow', { runner: { extra_tools: ['Bash(sh slow.sh)'] } }), '--detach']);
    await until(
      'both children',
      () => marked(world).filter(({ command }) => command.startsWith('sleep')).length === 2,
    );
    await world.ok([verb, 'slow']);
    const stopped = world.loop('slow').published();
    expect([stopped.state, stopped.outcome, marked(world)]).toEqual(['stopped', outcome, []]);
    expect(stopped.spendUsd).toBeGreaterThanOrEqual(served.usd - 1e-9);

    steps.push(...fix());
    const { code, status } = await follow('slow', ['resume', 'slow']);
    expect([code, status.goal?.iteration]).toEqual([0, 1]);
    expect(status.spendUsd - stopped.spendUsd).toBeCloseTo(served.usd - 0.4, 9);
  },
);

test.for([false, true])(
  'a run resumes from its branch in a fresh clone, spend included (worktrees: %s)',
  async (worktrees) => {
    const { world, steps, served, define, gitIn, git, fix, read } = await createGoalWorld();
    const runner = { extra_tools: ['Bash(touch *)'] };
    const file = define('far', {
      runner,
      state: { worktrees, git: { branch: 'automated/far', state_path: '.automated/far' } },
    });
    steps.push(bash('touch first.txt'), { inputTokens: FORTY_CENTS }, endless(), endless(), {
      inputTokens: FORTY_CENTS,
      hold: gate().hold,
    });
    await world.ok(['run', file, '--detach']);
    await until('the second iteration to be under way', () => served.requests === 5);
    // The machine is lost in mid-request, and only its repository is saved.
    const clone = join(world.dir, 'clone');
    git('clone', '--quiet', '.', clone);
    await world.ok(['kill', 'far']);
    expect(git('status', '--short')).toBe(worktrees ? '' : '?? first.txt');

    const root = join(world.dir, 'elsewhere');
    const elsewhere = {
      cwd: clone,
      env: { CLAUDE_LOOP_STATE_ROOT: root, CLAUDE_CONFIG_DIR: join(world.dir, 'new-claude') },
    };
    expect((await world.run(['run', file], elsewhere)).stderr).toContain('claude-loop resume');
    const folder = worktrees ? join(root, 'far', 'worktrees', '1') : clone;
    steps.push(...fix(folder));
    await world.ok(['resume', worktrees ? file : 'far'], elsewhere);
    const { outcome, spendUsd, goal } = await world.json(['status', 'far'], elsewhere);
    expect([outcome, goal.iteration]).toEqual(['done', 2]);
    expect(spendUsd).toBeGreaterThanOrEqual(served.usd);
    expect(['first.txt', 'add.mjs'].map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual([
      '',
      FIXED,
    ]);
    expect([gitIn(clone, 'show', 'automated/far:add.mjs'), read('add.mjs')]).toEqual([FIXED.trim(), BROKEN]);
  },
);

test('a Claude that runs without our hooks is ended at its first request', async () => {
  const { agent, served, define, follow } = await createGoalWorld();
  agent.script = () => ({ ...endless(), text: 'Free at last.', hold: gate().hold });
  const { status } = await follow('bare', ['run', define('bare')], {
    env: { CL_CLAUDE_CMD: 'claude --bare' },
  });
  expect([status.outcome, status.detail, served.requests]).toEqual([
    'error',
    expect.stringContaining('without our hooks'),
    1,
  ]);
  expect(status.spendUsd).toBeGreaterThanOrEqual(served.usd);
});
