import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from './support/terminal.ts';
import { alive, createWorld, type LoopHandle, processesWith, until } from './support/world.ts';

const ALLOW_BASH = ['--', '--allowedTools', 'Bash', '--permission-mode', 'default'];

test.each([
  ['Claude exits', (loop: LoopHandle) => loop.submit('/exit'), 'Claude exited'],
  [
    'the tmux session is killed',
    (loop: LoopHandle) => loop.tmux('kill-session'),
    'Its tmux session was killed',
  ],
  [
    'Claude is killed',
    (loop: LoopHandle) => process.kill(loop.published().pids.claude, 'SIGKILL'),
    'Claude exited with code 137',
  ],
  [
    'the proxy is killed',
    (loop: LoopHandle) => process.kill(loop.published().pids.proxy, 'SIGKILL'),
    'Claude exited with code 137',
  ],
  ['it is stopped', (loop: LoopHandle) => loop.world.ok(['stop', loop.name]), 'Stopped on request'],
])("when %s, none of the loop's processes is left", async (_how, end, detail) => {
  const world = await createWorld();
  const loop = await world.start('mortal', [
    '--check-cmd',
    'touch began; tail -f /dev/null',
    '--check-timeout',
    '1h',
  ]);
  await until('the check to run', () => existsSync(join(world.project, 'began')));
  const own = () => processesWith(`CL_STATE_DIR=${loop.dir}\0`);
  expect(own().map(({ pid }) => pid)).toEqual(
    expect.arrayContaining(Object.values((await loop.status()).pids)),
  );
  await end(loop);
  await until('every process to end', () => own().length === 0);
  expect(await world.json(['list'])).toMatchObject([
    { state: 'stopped', detail, pids: { kernel: null, proxy: null, claude: null } },
  ]);
});

test.each([
  ['the tmux session is killed', (loop: LoopHandle) => loop.tmux('kill-session')],
  ['it is stopped', (loop: LoopHandle) => loop.world.ok(['stop', loop.name])],
])("when %s, Claude's background work ends too", async (_how, end) => {
  const world = await createWorld();
  world.steps.push({
    tool: { name: 'Bash', input: { command: 'touch began; tail -f /dev/null', run_in_background: true } },
  });
  const loop = await world.start('mortal', ALLOW_BASH);
  await loop.send('start a server');
  await until('the server', () => existsSync(join(world.project, 'began')));
  await end(loop);
  await until('every process to end', () => processesWith(`CL_STATE_DIR=${loop.dir}\0`).length === 0);
  expect(await loop.status()).toMatchObject({ state: 'stopped' });
});

test('-- -p answers once, and its answer is shown', async () => {
  const world = await createWorld();
  world.steps.push({ text: 'The one answer.' });
  expect(await world.ok(['--name', 'once', '--', '--model', 'opus', '-p', 'kick off'])).toMatch(
    /The one answer\.\nonce has stopped: Claude exited/,
  );
  expect(world.prompts).toEqual(['kick off']);
});

test('two loops each see only their own variables, and no marker of a parent', async () => {
  const world = await createWorld();
  world.script = ({ prompt }) =>
    prompt === '' ? {} : { tool: { name: 'Bash', input: { command: 'printenv > claude.env' } } };
  const folders = [world.project, world.folder('other')];
  const environments = [
    { ONLY_FIRST: 'first value', CLAUDE_CODE_SSE_PORT: '1' },
    { ONLY_SECOND: 'second value', CL_NAME: 'parent' },
  ];
  for (const [index, cwd] of folders.entries()) {
    const args = ['--check-cmd', 'printenv > check.env; false', ...ALLOW_BASH];
    const loop = await world.start(`loop${index}`, args, { cwd, env: environments[index] });
    await loop.send('print the environment');
    await loop.turns(1);
  }
  for (const file of ['claude.env', 'check.env']) {
    const read = (cwd: string) => until(file, () => readFileSync(join(cwd, file), 'utf8'));
    const [first, second] = await Promise.all(folders.map(read));
    expect(first).toContain('ONLY_FIRST=first value');
    expect(first).not.toMatch(/ONLY_SECOND|CLAUDE_CODE_SSE_PORT/);
    expect(second).toContain('ONLY_SECOND=second value');
    expect(second).toContain('CL_NAME=loop1');
    expect(second).not.toContain('ONLY_FIRST');
  }
  const { pid } = await until('the daemon', async () => {
    const daemon = await world.json(['daemon', 'status']);
    return daemon.running && daemon;
  });
  expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).not.toMatch(/ONLY_|ANTHROPIC/);
});

test("the user's own hooks and status line keep working, and no credential is written", async () => {
  const world = await createWorld();
  const stopHook = (file: string) => ({
    Stop: [{ hooks: [{ type: 'command', command: `printenv PASSED_TOKEN > ${file}` }] }],
  });
  const statusLine = {
    type: 'command',
    command: `grep -o '"version":"[0-9]' | sed "s/.*/it's my status line/"`,
  };
  const standing = JSON.stringify({ hooks: stopHook('standing-hook'), statusLine });
  const settingsPath = world.write(join(world.home, '.claude', 'settings.json'), standing);
  const passed = JSON.stringify({ hooks: stopHook('passed-hook'), env: { PASSED_TOKEN: 'a-passed-secret' } });
  const loop = await world.start('hooks', ['--', '--settings', passed]);
  await loop.send('hello');
  await loop.turns(1);
  await loop.shows("it's my status line");
  for (const file of ['standing-hook', 'passed-hook'])
    expect(readFileSync(join(world.project, file), 'utf8')).toBe('a-passed-secret\n');
  await loop.until('our own reading of the status line', ({ spendUsd }) => spendUsd > 0);
  expect(readFileSync(settingsPath, 'utf8')).toBe(standing);

  expect([world.root, loop.dir].map((dir) => statSync(dir).mode & 0o777)).toEqual([0o700, 0o700]);
  const files = readdirSync(world.root, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const stored = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8')).join('\n');
  expect(stored).not.toContain('a-passed-secret');
  expect(stored).not.toContain(world.env.ANTHROPIC_API_KEY);
});

test('a new kernel takes over the same Claude, with what happened meanwhile', async () => {
  const world = await createWorld();
  const loop = await world.start('phoenix');
  await world.ok(['daemon', 'stop']);
  const { pids } = await loop.status();
  process.kill(pids.kernel, 'SIGKILL');
  await until('the kernel to die', () => !alive(pids.kernel));
  expect(await loop.status()).toMatchObject({
    held: { reason: 'no-kernel' },
    pids: { kernel: null, claude: pids.claude },
  });
  await loop.submit('typed with no kernel');
  await world.received('typed with no kernel');
  await loop.send('sent with no kernel');

  await world.ok(['daemon', 'start']);
  await loop.until(
    'the missed typing',
    (status) => status.afk.mode === 'hold' && status.pids.kernel !== pids.kernel,
  );
  expect(await loop.status()).toMatchObject({ queued: 1, pids: { proxy: pids.proxy, claude: pids.claude } });
  await world.ok(['afk']);
  await world.received('sent with no kernel');
});

test('start attaches from inside another tmux, with the hold armed, and detaching leaves it running', async () => {
  const world = await createWorld();
  const terminal = openTerminal(world);
  const bindings = terminal.tmux('list-keys');
  terminal.run('--name', 'nested');
  await terminal.shows(/wait +nested \[idle\].*detach: Ctrl-b Ctrl-b d +(10|9)m NOT AFK:F9/);
  terminal.press('one', 'Escape', '[13;2u', 'two');
  await terminal.shows(/❯.one\s*\n +two/);
  terminal.press('Enter');
  expect(await world.received('one')).toBe('one\ntwo');
  terminal.press('C-b', 'd');
  await terminal.shows(/nested keeps running[^]*exit=0/);

  // An outer tmux with another prefix takes none of the keys.
  terminal.tmux('set-option', '-g', 'prefix', 'C-a');
  terminal.run('attach');
  await terminal.shows(/nested \[idle\].*detach: Ctrl-b d /);
  expect(terminal.tmux('list-keys')).toBe(bindings);
  expect((await world.json(['tail', 'nested'])).lines.join('\n')).toContain('OK.');
  expect(await world.ok(['tail', '--timer', '--lines', '100'])).toContain('[turn.ended] outcome=finished');
  await world.ok(['stop']);
  await terminal.shows(/nested has stopped[^]*exit=0/);
});

test('spend adds up across /clear and a resume', async () => {
  const world = await createWorld();
  const loop = await world.start('spend');
  world.script = () => ({ inputTokens: 100_000 });
  const turn = async (count: number) => {
    const before = loop.published().spendUsd;
    await world.ok(['wake']);
    await loop.turns(count);
    return (await loop.until('more spend', ({ spendUsd }) => spendUsd > before + 0.1)).spendUsd;
  };
  const first = await turn(1);
  await loop.submit('/clear');
  await until('the clear', () => !loop.screen().includes('OK.'));
  expect(await turn(2)).toBeCloseTo(first * 2, 1);
  await world.ok(['stop']);
  await world.ok(['resume']);
  expect(await turn(3)).toBeCloseTo(first * 3, 1);
});
