import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Shell } from './support/diagnosis.ts';
import { createWorld, until, type World } from './support/world.ts';

const TOKEN = `ghp_${'Zq7'.repeat(12)}`;
/** Prose that no redactor could recognise, and a token. */
const PRIVATE = `walrus ${TOKEN}`;
const LEAK = /walrus|Zq7|sk-ant-demo/i;

function filesIn(dir: string) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((entry) => join(entry.parentPath, entry.name));
}

/** By the system's tar, as whoever receives it would. */
function unpack(world: World, archive: string) {
  const dir = mkdtempSync(join(world.dir, 'unpacked-'));
  execFileSync('tar', ['-xzf', archive, '-C', dir]);
  return Object.fromEntries(filesIn(dir).map((path) => [basename(path), readFileSync(path, 'utf8')]));
}

test('nothing planted in any file or variable of a loop is in its report, alive, dead or damaged', async () => {
  const world = await createWorld();
  const cwd = world.folder('walrus-project');
  const pings = world.write(join(cwd, 'walrus.yaml'), `ping_messages: ["${PRIVATE}"]\n`);
  world.write(
    join(cwd, '.claude-loop.yaml'),
    `claude_loop:\n  dump_dir: ../dumps\n  pane_cache_frames: 50\n  gates: [{cmd: "false ${PRIVATE}"}]\nprompts: {_walrus: "${PRIVATE}"}\n`,
  );
  world.script = () => ({ text: `Answer ${PRIVATE}` });
  const env = {
    ...{ CL_ESCALATE_CMD: PRIVATE, CL_MESSAGE: PRIVATE, CL_WALRUS: PRIVATE, WALRUS_TOKEN: 'walrus-words' },
    ...{ AIBALL_PROJECT: 'walrus', CL_CLAUDE_CMD: `env 'WALRUS=${PRIVATE}' claude` },
  };
  const settings = JSON.stringify({ env: { WALRUS: PRIVATE, WALRUS_SECRET: 'walrus-too' } });
  const flags = ['--check-cmd', `no-such-${PRIVATE}`, '--pings', pings];
  const claudeArgs = ['--settings', settings, '--append-system-prompt', PRIVATE];
  const loop = await world.start('ill', [...flags, '--', ...claudeArgs], { cwd, env });
  await loop.send(`Prompt ${PRIVATE}`);
  await loop.turns(1);
  await loop.until('the problem', ({ problems }) => problems.join().includes('walrus'));
  await world.ok(['afk', 'ill', 'forever']);
  await loop.send(`Queued ${PRIVATE}`);
  const at = new Date().toISOString();
  const later = [
    { v: 1, at, type: 'walrus' },
    { v: 1, at, type: 'turn.began', walrus: PRIVATE },
  ];
  appendFileSync(join(loop.dir, 'events.jsonl'), later.map((event) => `${JSON.stringify(event)}\n`).join(''));
  for (const log of [join(loop.dir, 'timer.log'), join(world.root, '.supervisor', 'daemon.log')])
    appendFileSync(log, `Error: ${PRIVATE}\n${at} info [walrus] ${PRIVATE}\n${PRIVATE}\n`);
  writeFileSync(join(loop.dir, 'added-later.txt'), PRIVATE);
  const planted = filesIn(loop.dir).filter((path) => LEAK.test(readFileSync(path, 'utf8')));
  expect(planted.map((path) => path.slice(loop.dir.length + 1).split('/')[0])).toEqual(
    expect.arrayContaining([
      ...['plate.json', 'snapshot.json', 'events.jsonl', 'timer.log', 'env', 'env.local'],
      ...['claude-settings.json', 'pings.yaml', 'inbox', 'pane-captures'],
    ]),
  );
  await until('some history', async () => (await world.json(['health', 'ill', '--history'])).history.length);

  const reportOf = async (...args: string[]) => {
    const { path } = await world.json(['bug', 'ill', ...args], { env });
    const files = unpack(world, path);
    expect(JSON.stringify(files)).not.toMatch(LEAK);
    expect(JSON.stringify(files)).not.toContain(world.dir);
    for (const name of Object.keys(files)) expect(`${files['MANIFEST.txt']} MANIFEST.txt`).toContain(name);
    return { path, files };
  };
  const live = await reportOf('--note', `It stalled with ${TOKEN} and walrus-words\npassword: walrus`);
  expect([dirname(live.path), statSync(live.path).mode & 0o777]).toEqual([
    join(dirname(cwd), 'dumps'),
    0o600,
  ]);
  expect(Object.keys(live.files).sort()).toEqual([
    ...['MANIFEST.txt', 'daemon.log', 'events.jsonl', 'health-history.json', 'health.json', 'note.txt'],
    ...['plate.json', 'snapshot.json', 'timer.log', 'versions.json'],
  ]);
  expect(live.files['note.txt']).toBe('It stalled with [redacted] and [redacted]\npassword: [redacted]\n');
  expect(live.files['events.jsonl']).toMatch(
    /"at":"[^"]+","type":"wake.typed","nonce":"\w+","source":"inbox"/,
  );
  expect(JSON.parse(live.files['health.json']).status).toBe('ok');
  expect(JSON.parse(live.files['health-history.json'])[0].checks).toHaveLength(10);
  const version = expect.stringMatching(/^\d+\.\d+/);
  expect(JSON.parse(live.files['versions.json'])).toMatchObject({
    claude: version,
    tmux: version,
    proxy: version,
  });

  const screens = await world.json(['bug', 'ill', '--with-pane-captures', '--out', 'screens.tar.gz']);
  expect(screens.path).toBe(join(world.project, 'screens.tar.gz'));
  const withScreens = unpack(world, screens.path);
  expect(withScreens['now.ansi']).toContain('Answer walrus [redacted]');
  expect(Object.keys(withScreens).filter((name) => /^\d+\.ansi$/.test(name))).not.toEqual([]);
  expect(JSON.stringify(withScreens)).not.toContain(TOKEN);

  process.kill(loop.published().pids.claude, 'SIGKILL');
  await loop.until('its end', ({ state }) => state === 'stopped');
  expect(JSON.parse((await reportOf()).files['health.json']).checks[0]).toMatchObject({ status: 'fail' });

  writeFileSync(join(loop.dir, 'plate.json'), `{"torn": "${PRIVATE}`);
  const damaged = await reportOf();
  expect(dirname(damaged.path)).toBe(world.env.TMPDIR);
  expect(damaged.files['MANIFEST.txt']).toMatch(/Could not be collected\n +health.json.*\n +plate.json/);
  const recorded = await world.json(['bug', '--list']);
  expect(recorded).toHaveLength(4);
  expect(recorded[0]).toMatchObject({ name: 'ill', path: live.path, sizeBytes: statSync(live.path).size });

  const source = world.write('source.ts', 'mine');
  for (const [code, said, ...args] of [
    [2, 'is not an archive', 'ill', '--out', source],
    [1, 'cannot be written', 'ill', '--out', join(source, 'a.tar.gz')],
    [2, '--note is over', 'ill', '--note', 'x'.repeat(20_000)],
    [1, 'There is no loop named typo', 'typo'],
  ] as const)
    expect(await world.run(['bug', ...args])).toMatchObject({ code, stderr: expect.stringContaining(said) });
  expect(readFileSync(source, 'utf8')).toBe('mine');
});

test('capture prints the screen, and the newest distinct ones once the cache is on', async () => {
  const world = await createWorld();
  const loop = await world.start('seen');
  const plain = await world.ok(['capture']);
  expect([plain.includes('❯'), plain.includes('\x1b')]).toEqual([true, false]);
  expect(await world.ok(['capture', '--ansi'])).toContain('\x1b[');
  const reading = await new Shell(world).ok('claude-loop capture --ansi | claude-loop classify --screen -');
  expect(JSON.parse(reading)).toMatchObject({ screen: 'ready' });
  expect(await world.run(['capture', '--last', '1'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('claude-loop reload seen --set CL_PANE_CAPTURE_FRAMES='),
  });

  await world.ok(['reload', 'seen', '--set', 'CL_PANE_CAPTURE_FRAMES=2']);
  for (const word of ['one', 'two', 'three']) {
    loop.type(word);
    await loop.shows(word);
    await loop.status();
  }
  await world.ok(['stop']);
  const { frames } = await world.json(['capture', '--last', '20']);
  expect(frames).toHaveLength(2);
  expect(frames[0].capture).not.toBe(frames[1].capture);
  expect(frames[0].capture + frames[1].capture).toContain('onetwothree');
  expect(await world.ok(['capture', '--last', '1', '--headers'])).toBe(
    `--- ${frames[1].at}\n${frames[1].capture}`,
  );
  expect(await world.run(['capture'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is stopped'),
  });
});
