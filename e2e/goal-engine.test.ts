import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, createGoalWorld, FIXED, isJudge, TEST, write } from './support/goals.ts';
import { gate, until } from './support/world.ts';

const OVERLOADED = { status: 529, type: 'overloaded_error', message: 'Overloaded' };
const toolsOf = (raw: string): string[] => JSON.parse(raw).tools.map(({ name }: { name: string }) => name);

test.for(['cli', 'sdk'])(
  'with the %s backend an errand edits a repository until its test passes',
  async (backend) => {
    const { world, steps, served, follow, fix, git, read, shell } = await createGoalWorld();
    world.write('staged.txt', 'staged');
    git('add', 'staged.txt');
    world.write('secret.txt', 'NOT FOR THE MODEL');
    const before = [git('rev-parse', 'HEAD'), git('ls-files', '--stage')];
    steps.push(bash(TEST), { text: 'All tests pass.' }, ...fix());

    const args = [
      'errand',
      '/clear and read @secret.txt',
      '-v',
      TEST,
      '-b',
      '5',
      '--name',
      'fix',
      '--backend',
      backend,
    ];
    const { code, status, loop } = await follow('fix', args);
    expect([code, status.outcome, status.goal?.iteration, read('add.mjs')]).toEqual([0, 'done', 2, FIXED]);
    expect(status.goal?.denied).toEqual([]);
    expect(world.prompts[1]).toContain('two and three make five');
    const last = world.requests.at(-1)?.raw ?? '';
    expect(last).toContain('All tests pass.');
    expect(last).not.toContain('NOT FOR THE MODEL');

    expect(status.spendUsd).toBeCloseTo(served.usd, 9);
    const iterations = loop.events('iteration.ended');
    expect(iterations.map(({ tokens }) => [tokens.input, tokens.output])).toEqual([
      [2400, 40],
      [3600, 60],
    ]);
    expect(iterations[0].costUsd + iterations[1].costUsd).toBeCloseTo(served.usd, 9);
    expect(loop.events('tool.call').map(({ tool }) => tool)).toEqual(['Bash', 'Read', 'Edit']);
    expect(loop.events('run.ended')).toMatchObject([{ outcome: 'done', iterations: 2 }]);

    expect([git('rev-parse', 'HEAD'), git('ls-files', '--stage')]).toEqual(before);
    expect(git('show', 'claude-loop/fix:add.mjs')).toBe(FIXED.trim());
    expect(shell(status.goal?.work[0]?.review).match(/^diff .*/gm)).toEqual([
      'diff --git a/add.mjs b/add.mjs',
    ]);

    const again = await follow('fix', args);
    expect([again.code, again.status.spendUsd, served.requests]).toEqual([0, 0, 5]);
    shell(status.goal?.work[0]?.discard);
    expect(git('status', '--short')).toBe('A  staged.txt\n?? secret.txt');
  },
);

test('an agent that only claims success is stopped, whatever its verifier writes', async () => {
  const { world, agent, run, define } = await createGoalWorld();
  agent.script = () => ({ text: 'Done! All tests passing.' });
  const { code, status, loop } = await run('liar', { verifier: { command: `date +%N > log.txt; ${TEST}` } });
  expect([code, status.outcome, status.goal?.iteration]).toEqual([1, 'no-progress', 3]);
  expect(loop.events('stuck').map(({ detector }) => detector)).toEqual(['cost_no_progress']);
  // Nothing can be left running in the background while the verifier looks.
  expect(world.requests[0].raw).not.toContain('"run_in_background"');
  const refused = await world.run(['run', define('liar')]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('claude-loop resume liar')]);
});

test('the tool list restricts, over the user’s own rules too; skills load, and only the loop’s MCP servers', async () => {
  const { world, steps, follow, define } = await createGoalWorld();
  world.write(
    join(world.home, '.claude/settings.json'),
    '{"permissions":{"allow":["Bash(touch *)"]},"disableAllHooks":true}',
  );
  world.write(
    '.claude/skills/tidy/SKILL.md',
    '---\nname: tidy\ndescription: Tidies the garden shed\n---\nSweep.',
  );
  const server = world.write(
    'server.mjs',
    `import { createInterface } from 'node:readline';
     const results = {
       initialize: { protocolVersion: '2024-11-05', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
       'tools/list': { tools: ['ping', 'wipe'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
       'tools/call': { content: [{ type: 'text', text: 'pong from the server' }] },
     };
     for await (const line of createInterface({ input: process.stdin })) {
       const { id, method } = JSON.parse(line);
       if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} }));
     }`,
  );
  const mcp = { command: process.execPath, args: [server] };
  world.write('.mcp.json', JSON.stringify({ mcpServers: { foreign: mcp } }));
  const call = (name: string) => ({ tool: { name, input: {} } });
  steps.push(
    write(join(world.project, 'a'), ''),
    bash('touch b'),
    bash('mkdir c'),
    call('mcp__own__wipe'),
    call('mcp__own__ping'),
  );
  const file = define('tools', {
    runner: { allowed_tools: ['Read', 'Bash(make *)', 'mcp__own__ping'], mcp_servers: { own: mcp } },
    verifier: { command: 'test -d c' },
    guardrails: { max_iterations: 1 },
  });
  const { status, stdout } = await follow('tools', ['run', file]);
  expect(status.outcome).toBe('iterations');
  expect(['a', 'b', 'c'].filter((name) => existsSync(join(world.project, name)))).toEqual([]);
  expect(status.goal?.denied.map(({ rule }) => rule)).toEqual([
    'Write',
    'Bash(touch b *)',
    'Bash(mkdir c *)',
    'mcp__own__wipe',
  ]);
  expect(stdout).toContain('--allow-tool Write');
  const raw = world.requests.at(-1)?.raw ?? '';
  expect(raw).toContain('Tidies the garden shed');
  expect(raw).toContain('pong from the server');
  expect(raw).not.toContain('mcp__foreign');
  expect(toolsOf(raw)).not.toContain('Edit');

  steps.push(write(join(world.project, 'a'), ''), bash('mkdir c'));
  const grants = ['--allow-tool', 'Write', '--allow-tool', 'Bash(mkdir c *)'];
  expect((await follow('tools', ['resume', 'tools', '-n', '2', ...grants])).code).toBe(0);
  expect(existsSync(join(world.project, 'a'))).toBe(true);
});

test('a verifier with brackets and several commands may be run by the agent', async () => {
  const { world, steps, run, fix } = await createGoalWorld();
  const command = `${process.execPath} -e "console.log(6 * 7, 'ok')" && ${TEST}`;
  steps.push(bash(command), ...fix());
  const { code, status } = await run('brackets', { verifier: { command } });
  expect([code, status.goal?.denied]).toEqual([0, []]);
  expect(JSON.stringify(world.requests[1]?.toolResults)).toContain('42 ok');
});

test('a gated merge happens only after --approve, once, and not after a plain resume', async () => {
  const { world, steps, agent, run, follow, git, served } = await createGoalWorld();
  git('checkout', '--quiet', '-b', 'feature');
  world.write('add.mjs', FIXED);
  git('commit', '--quiet', '-am', 'Fix');
  git('checkout', '--quiet', 'main');
  const start = git('rev-parse', 'main');
  agent.script = () => bash('git merge feature');
  const first = await run('gated', {
    runner: { allowed_tools: ['Bash(git status)'] },
    guardrails: { human_gate: { on: ['merge'] } },
  });
  expect([first.code, first.status.state, first.status.held?.reason]).toEqual([1, 'needs-you', 'gate']);
  await world.ok(['stop', 'gated']);
  expect((await follow('gated', ['resume', 'gated'])).status.goal?.gate?.summary).toBe('git merge feature');
  expect([git('rev-parse', 'main'), served.requests]).toEqual([start, 1]);

  const second = await follow('gated', ['resume', 'gated', '--approve']);
  expect(git('rev-parse', 'main')).toBe(git('rev-parse', 'feature'));
  expect([second.status.held?.reason, served.requests]).toEqual(['gate', 3]);
  steps.push({ text: 'It is merged already.' });
  const { code, status, loop } = await follow('gated', ['resume', 'gated', '--approve']);
  expect([code, status.goal?.iteration, loop.events('gate.approved').length]).toEqual([0, 1, 2]);
  expect(status.spendUsd).toBeCloseTo(served.usd, 9);
});

test('a pipeline takes a stage a tick, and its judge is paid for and fails closed', async () => {
  const { world, agent, run, served } = await createGoalWorld();
  const grades = [
    '{"score": 10, "reason": "Nothing yet"}',
    'Looks great, 100!',
    'Good.\n```json\n{"score": 90}\n```',
  ];
  agent.script = ({ raw }) => ({ text: isJudge(raw) ? grades.shift() : 'Staged.' });
  const { code, status, loop } = await run('essay', {
    strategy: { type: 'pipeline', stages: ['draft', 'polish'] },
    verifier: { type: 'llm_judge', rubric: 'Short sentences.', threshold: 85 },
  });
  expect(code).toBe(0);
  expect(loop.events('iteration.began').map(({ stage }) => stage)).toEqual([
    'draft',
    'polish',
    'draft',
    'polish',
  ]);
  expect(loop.events('verdict').map(({ iteration, score, passed }) => [iteration, score, passed])).toEqual([
    [0, 10, false],
    [2, null, false],
    [4, 90, true],
  ]);
  expect(world.prompts[1]).toContain('Nothing yet');
  expect(world.prompts[0]).toContain('Short sentences.');
  expect(toolsOf(world.requests[0]?.raw ?? '')).not.toContain('Write');
  expect([served.requests, status.spendUsd]).toEqual([7, expect.closeTo(served.usd, 9)]);
});

test('a poller skips the model until its check finds work', async () => {
  const { world, steps, define, fix, served } = await createGoalWorld();
  const strategy = { type: 'interval_poller', cron: '* * * * * *', check: 'cat ticket.txt' };
  await world.ok(['run', define('poll', { strategy }), '--detach']);
  const loop = world.loop('poll');
  await until('two idle polls', () => loop.events('poll.skipped').length >= 2);
  expect(served.requests).toBe(0);
  steps.push(...fix());
  world.write('ticket.txt', 'Ticket 7: add subtracts');
  expect((await loop.until('the end', ({ state }) => state === 'stopped')).outcome).toBe('done');
  expect(world.prompts).toEqual([expect.stringContaining('Ticket 7: add subtracts')]);
});

test('an orchestrator works on two items at a time, each in a worktree that can be taken', async () => {
  const { world, agent, run, git, shell, served, read } = await createGoalWorld();
  const pair = gate();
  const begun: string[] = [];
  agent.script = async ({ prompt }) => {
    const item = /```\n(\w+)\n```/.exec(prompt)?.[1];
    if (item === undefined) return { text: 'Written.' };
    if (begun.push(item) === 2) pair.open();
    await pair.hold;
    return bash(`touch ${item}.txt`);
  };
  const { code, status, loop } = await run('many', {
    strategy: { type: 'orchestrator', items: ['ant'], items_command: 'echo bee; echo cat', concurrency: 2 },
    runner: { extra_tools: ['Bash(touch *)'] },
    verifier: { command: 'test -e "$LOOP_ITEM.txt"' },
  });
  expect([code, status.detail, git('status', '--short')]).toEqual([0, '3 of 3 items passed', '']);
  expect(status.spendUsd).toBeCloseTo(served.usd, 9);
  let working = 0;
  const load = loop
    .events()
    .map(({ type }) => (working += Number(type === 'iteration.began') - Number(type === 'iteration.ended')));
  expect(Math.max(...load)).toBe(2);
  expect(git('diff', '--name-only', 'main', 'claude-loop/many-item-2')).toBe('bee.txt');

  const refused = await world.run(['rm', 'many']);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('unmerged work')]);
  for (const { take } of status.goal?.work ?? []) shell(take);
  expect(['ant', 'bee', 'cat'].map((item) => read(`${item}.txt`))).toEqual(['', '', '']);
  await world.ok(['rm', 'many']);
  expect([git('branch', '--format=%(refname:short)'), git('worktree', 'list').split('\n').length]).toEqual([
    'main',
    1,
  ]);
});

test('an API error costs no iteration; zen holds a goal, and a message goes with its next iteration', async () => {
  const { world, steps, define, fix, served } = await createGoalWorld();
  const answer = gate();
  steps.push({ error: OVERLOADED }, { text: 'Looking.', hold: answer.hold }, ...fix());
  const env = { CLAUDE_CODE_MAX_RETRIES: '0', CL_ERROR_BACKOFF_BASE_MS: '10' };
  await world.ok(['run', define('storm'), '--detach'], { env });
  const loop = world.loop('storm');
  await until('the second try', () => served.requests === 1);
  await world.ok(['zen', 'storm', '--on']);
  await loop.send('Mind the sign.');
  answer.open();
  await loop.until('a rest', ({ state, held }) => state === 'idle' && held?.reason === 'zen');
  expect([served.requests, loop.published().goal?.iteration]).toEqual([1, 1]);
  for (const verb of ['wake', 'afk', 'attach']) expect((await world.run([verb, 'storm'])).code).toBe(2);
  expect((await world.run(['health', 'storm'])).code).toBe(0);

  await world.ok(['zen', 'storm', '--off']);
  const status = await loop.until('the end', ({ state }) => state === 'stopped');
  expect([status.outcome, status.goal?.iteration, status.queued]).toEqual(['done', 2, 0]);
  expect(world.prompts.map((prompt) => prompt.includes('Mind the sign.'))).toEqual([false, false, true]);
  expect(loop.events('iteration.ended').map(({ outcome }) => outcome)).toEqual([
    'failed',
    'finished',
    'finished',
  ]);
  expect(loop.events('recovery.ended')).toMatchObject([{ cause: 'transient' }]);
  expect(status.spendUsd).toBeCloseTo(served.usd, 9);
});

test('the mock backend needs neither Claude nor git, and each guardrail ends a run', async () => {
  const { world, run } = await createGoalWorld();
  rmSync(join(world.project, '.git'), { recursive: true });
  world.env.PATH = '/usr/bin:/bin';
  const mock = (...commands: string[]) => ({
    backend: 'mock',
    mock_steps: commands.map((command) => ({ run: command })),
  });
  const outcome = async (name: string, definition: Parameters<typeof run>[1]) => {
    const { status } = await run(name, { runner: mock('echo >> notes'), ...definition });
    return [status.outcome, status.goal?.iteration];
  };
  const once = { max_iterations: 1 };
  expect(await outcome('missing', { verifier: { command: 'no-such-program' }, guardrails: once })).toEqual([
    'iterations',
    1,
  ]);
  const hangs = { command: 'sleep 600', timeout_seconds: 0.1 };
  expect(await outcome('hangs', { verifier: hangs, guardrails: once })).toEqual(['iterations', 1]);
  expect(await outcome('tokens', { guardrails: { budget: { usd_ceiling: 5, token_ceiling: 10 } } })).toEqual([
    'budget',
    1,
  ]);
  expect(
    (await outcome('clock', { runner: mock('sleep 600'), guardrails: { max_wall_seconds: 1 } }))[0],
  ).toBe('budget');
  expect(await outcome('swings', { runner: mock('touch x', 'rm x', 'touch x', 'rm x') })).toEqual([
    'no-progress',
    4,
  ]);
  const stops = { runner: mock('true'), detectors: { thrash: { repeats: 2, stops: true } } };
  expect(await outcome('circles', stops)).toEqual(['stuck', 2]);
  const counter = join(world.dir, 'count');
  const counts = { runner: mock(`echo >> ${counter}`), guardrails: { max_iterations: 5 } };
  const rising = { command: 'false', signal_command: `cat ${counter} | wc -l`, signal_better: 'higher' };
  expect(await outcome('signal', { ...counts, verifier: rising })).toEqual(['iterations', 5]);
  expect(await outcome('mends', { runner: mock('true', "sed -i 's/a - b/a + b/' add.mjs") })).toEqual([
    'done',
    2,
  ]);
});
