// Work that something other than the API cuts short is carried on, or the user is told.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { IMPATIENT, isContinue, recorder, SERVER_ERROR, UNAUTHORIZED } from './support/failures.ts';
import { COMMAND, createWorld, gate, until } from './support/world.ts';

const BASH = ['--permission-mode', 'default', '--', '--allowedTools', 'Bash'];
const FAILS_WHEN_TOLD = '#!/bin/sh\nrm fail-once 2>/dev/null && exit 1\nexec claude "$@"\n';

test('with no colour it recovers, and /compact cures a full context', async () => {
  const world = await createWorld();
  const loop = await world.start('plain', ['--on-context-full', 'wait'], {
    env: { ...IMPATIENT, NO_COLOR: '1' },
  });
  world.steps.push(SERVER_ERROR);
  await loop.send('rename it to :name');
  await loop.turns(2);
  expect(world.prompts).toEqual([expect.stringMatching(/:name\s*$/), expect.toSatisfy(isContinue)]);

  const message = 'prompt is too long: 450000 tokens > 400000 maximum';
  const tooLong = { error: { status: 400, type: 'invalid_request_error', message } };
  const { script, sideScript } = world;
  world.script = () => tooLong;
  world.sideScript = (request) => (request.kind === 'compact' ? tooLong : sideScript(request));
  await loop.send('too much');
  await loop.heldBy('context');
  await loop.shows('Once fixed');
  Object.assign(world, { script, sideScript });
  await loop.submit('/compact');
  await loop.send('the next task');
  await loop.shows('Compacted');
  await world.ok(['afk']);
  await world.received('the next task');
});

test("a wake that the user's own hook refuses goes back in the queue, and calls them once", async () => {
  const world = await createWorld();
  const escalate = recorder(world, 'escalate');
  const down = world.write('vpn-down', '');
  const command = `[ ! -e vpn-down ] || echo '{"continue":false,"stopReason":"The VPN is down"}'`;
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] };
  world.write('.claude/settings.json', JSON.stringify({ hooks }));
  const loop = await world.start('refused', ['--escalate-cmd', escalate.path]);
  for (const text of ['one', 'two']) await loop.send(text);
  await until('the call', () => escalate.calls().length > 0);
  await world.ok(['reload']);
  expect(await loop.status()).toMatchObject({ state: 'needs-you', held: { reason: 'refused' }, queued: 2 });

  rmSync(down);
  await world.ok(['wake']);
  await world.received('two');
  expect(world.prompts.map((prompt) => prompt.trim().split(' ').at(-1))).toEqual(['one', 'two']);
  expect(escalate.calls()).toEqual([[expect.stringContaining('A hook refused')]]);
});

test('an open turn is continued after a restart from inside and a new login, and not after a stop', async () => {
  const world = await createWorld();
  const loop = await world.start('owed', BASH, { env: IMPATIENT });
  const continues = () => world.prompts.filter((prompt) => /\[loop \w+\] Continue\./.test(prompt)).length;
  const command = `${process.execPath} ${COMMAND} restart owed; sleep 600`;
  world.steps.push({ tool: { name: 'Bash', input: { command } } });
  await loop.send('restart yourself');
  await until('the continue', () => continues() === 1);
  await loop.idle();

  world.steps.push(UNAUTHORIZED);
  await loop.send('a task');
  await loop.heldBy('auth');
  await world.ok(['stop']);
  expect(await world.run(['resume'], { env: { CLAUDE_CODE_OAUTH_TOKEN: 'made-up' } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ran without CLAUDE_CODE_OAUTH_TOKEN'),
  });
  await world.ok(['resume']);
  await until('the second continue', () => continues() === 2);

  world.steps.push({ text: 'Working', hold: gate().hold });
  await loop.send('a long task');
  await world.received('a long task');
  await world.ok(['stop']);
  await loop.send('the next task');
  await world.ok(['resume']);
  await world.received('the next task');
  expect(continues()).toBe(2);
});

async function crashBeforeStoring(world, loop) {
  process.kill((await loop.status()).pids.claude, 'SIGKILL');
  await loop.until('the crash', ({ state }) => state === 'stopped');
  // Claude writes its messages a moment after such lines, and this is what a kill in that moment leaves.
  const { sessionId } = loop.history();
  const folder = join(world.home, '.claude', 'projects', world.project.replace(/\W/g, '-'));
  const line = JSON.stringify({ type: 'mode', mode: 'normal', sessionId });
  world.write(join(folder, `${sessionId}.jsonl`), `${line}\n`);
}

// The hook that tells of a new conversation can come after the prompt is ready. With hooks off, it is always too late.
test.for([
  { also: 'with hooks', flags: [], bootFails: false },
  { also: 'with no hook', flags: ['--', '--settings', '{"disableAllHooks":true}'], bootFails: false },
  { also: 'after a boot that fails', flags: [], bootFails: true },
])(
  'a first turn that dies before Claude has stored its prompt goes on in a new conversation, $also',
  async ({ flags, bootFails }) => {
    const world = await createWorld();
    const env = { CL_CLAUDE_CMD: world.write('claude.sh', FAILS_WHEN_TOLD, 0o700) };
    const loop = await world.start('early', flags, { env });
    world.steps.push({ text: 'Working', hold: gate().hold });
    await loop.send('paint the fence');
    await world.received('paint the fence');
    await until('the delivery', () => loop.events('wake.delivered').length === 1);
    await loop.until('the turn', ({ state }) => state === 'busy');
    await crashBeforeStoring(world, loop);
    if (bootFails) {
      world.write('fail-once', '');
      expect(await world.run(['resume'])).toMatchObject({ code: 1 });
    }

    await world.ok(['resume']);
    expect(await world.received('Continue.')).toMatch(/This is a new conversation\.[^]*paint the fence/);
  },
);

test('on-failure outlasts a boot that fails, a lost server calls the user, and MCP secrets stay off the disk', async () => {
  const world = await createWorld();
  const escalate = recorder(world, 'escalate');
  const wrapper = world.write('claude.sh', FAILS_WHEN_TOLD, 0o700);
  const server = {
    command: '/bin/sh',
    args: ['-c', 'echo $A_TOKEN >> tokens'],
    env: { A_TOKEN: 'made-up-1' },
  };
  const flags = ['--restart', 'on-failure', '--escalate-cmd', escalate.path];
  const loop = await world.start(
    'frail',
    [...flags, '--', '--mcp-config', JSON.stringify({ mcpServers: { server } })],
    {
      env: { CL_CLAUDE_CMD: wrapper },
    },
  );
  await loop.send('a task');
  await loop.turns(1);
  world.write('fail-once', '');
  process.kill((await loop.status()).pids.claude, 'SIGKILL');
  await until('both crashes', () => loop.events('loop.ended').length === 2);
  world.steps.push({ text: 'Working', hold: gate().hold });
  await loop.send('a long task');
  await world.received('a long task');
  const tokens = () => readFileSync(join(world.project, 'tokens'), 'utf8').trim().split('\n');
  await until("the second run's MCP server", () => tokens().length >= 2);
  expect(new Set(tokens())).toEqual(new Set(['made-up-1']));
  for (const file of readdirSync(loop.dir, { withFileTypes: true }).filter((entry) => entry.isFile()))
    expect(readFileSync(join(loop.dir, file.name), 'utf8')).not.toContain('made-up-1');

  process.kill(Number(loop.tmux('display', '-p', '#{pid}')), 'SIGKILL');
  await until('the call', () => escalate.calls().length > 0);
  expect(escalate.calls()).toEqual([[expect.stringMatching(/^frail: /)]]);
});
