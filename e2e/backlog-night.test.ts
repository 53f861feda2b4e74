// A whole night's list on the real Claude Code, from the first task to the last landing.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import type { ReviewRow } from '../kernel/contract/review.ts';
import { SeededRandom } from '../simulation/seeded-random.ts';
import { checklist, createBacklogWorld, oneCall, titleIn } from './support/backlogs.ts';
import { bash, marked, sigkill } from './support/goals.ts';
import { alive, COMMAND, gate, until } from './support/world.ts';

const PLAIN = ['One', 'Two', 'Three', 'Four', 'Five', 'Six'];
const LANDING = ['French', 'German', 'Images', 'Fonts', ...PLAIN];
const TITLES = [...LANDING.slice(0, 5), 'Hopeless', 'Blocked', ...LANDING.slice(5)];
const NIGHT = { timeout: 900_000 };

/** Green at the start. Each cache fits the memory alone, and the two do not fit together. */
const SUITE = `case $PWD in */landing) echo >> ../landings-verified; esac
test ! -e broken || exit 1
used=0; for file in *.cache; do [ -e $file ] && used=$((used + $(cat $file))); done
echo "The caches take $used of 10"; test $used -le 10
`;

/** It looks at the files first, so that a turn can be repeated. */
const AGENT = `case $LOOP_ITEM in
  French|German) if grep -q '<<<<<<<' greeting; then echo French and German; elif grep -q Hello greeting; then echo $LOOP_ITEM; else cat greeting; fi > ../greeting.$LOOP_ITEM
    cp ../greeting.$LOOP_ITEM greeting ;;
  Images|Fonts) rm -f $LOOP_ITEM.cache; if ls *.cache; then echo 4 > $LOOP_ITEM.cache; else echo 6 > $LOOP_ITEM.cache; fi ;;
  Hopeless) echo again >> broken ;;
  One|Two|Three) echo $LOOP_ITEM > $LOOP_ITEM.txt; git add $LOOP_ITEM.txt; git commit -qm "Add $LOOP_ITEM" ;;
  *) echo $LOOP_ITEM > $LOOP_ITEM.txt ;;
esac
`;

async function createNight() {
  const night = await createBacklogWorld();
  const { world, agent, git, shell, read } = night;
  const files = {
    'suite.sh': SUITE,
    'agent.sh': AGENT,
    greeting: 'Hello\n',
    'TODO.md': checklist(...TITLES),
  };
  for (const [path, text] of Object.entries(files)) world.write(path, text);
  git('add', '.');
  git('commit', '--quiet', '-m', 'List');
  world.write('add.mjs', 'An edit of my own');
  const start = git('rev-parse', 'HEAD');
  agent.script = oneCall((title) =>
    title === 'Blocked' ? { text: 'BLOCKED: Which key?' } : bash('sh agent.sh'),
  );

  const refsIn = async (wanted: string) =>
    ((await world.json(['review', 'todo'])) as ReviewRow[])
      .filter(({ state }) => state === wanted)
      .map(({ ref }) => ref);
  const expectMorning = async () => {
    const rows: ReviewRow[] = await world.json(['review', 'todo']);
    expect(Object.fromEntries(rows.map(({ title, state }) => [title, state]))).toEqual({
      ...Object.fromEntries(LANDING.map((title) => [title, 'landed'])),
      ...{ Hopeless: 'failed', Blocked: 'blocked' },
    });
    const landings = git('reflog', 'show', '--format=%H %gs', 'main').split('\n').slice(0, -2);
    expect(landings.map((line) => /todo\/\w+/.exec(line)?.[0]).sort()).toEqual(
      LANDING.map((title) => `todo/${title.toLowerCase()}`).sort(),
    );
    for (const [commit] of landings.map((line) => line.split(' '))) {
      const cwd = world.folder(commit);
      shell(`git archive ${commit} | tar -x -C ${cwd}`);
      expect(spawnSync('sh', ['suite.sh'], { cwd }).status, commit).toBe(0);
    }
    const history = (...flags: string[]) => git('log', ...flags, `${start}..main`, '--');
    expect(history('--format=%s').split('\n').sort()).toEqual(
      LANDING.map((title) => (PLAIN.slice(0, 3).includes(title) ? `Add ${title}` : title)).sort(),
    );
    expect([history('--merges'), history('--patch', '--format=fuller')]).toEqual([
      '',
      expect.not.stringMatching(/claude-loop|^\+<{7}/m),
    ]);
    expect([read('greeting'), Number(read('Images.cache')) + Number(read('Fonts.cache'))]).toEqual([
      'French and German\n',
      10,
    ]);
    expect(read('TODO.md').match(/\[ \] .*/g)).toEqual(['[ ] Hopeless', '[ ] Blocked']);
    expect([git('status', '--short'), read('add.mjs')]).toEqual([' M add.mjs', 'An edit of my own']);
    expect(marked(world)).toEqual([]);
  };
  const tasks = ['tasks', 'TODO.md', '--name', 'todo', '--verify', 'sh suite.sh', '-b', '30', '-j', '4'];
  return {
    ...night,
    refsIn,
    expectMorning,
    tasks: [...tasks, '--each-iterations', '3', '--allow-tool', 'Bash(sh agent.sh)'],
  };
}

test('twelve tasks are reviewed in the morning, and all that can pass ends up landed', NIGHT, async () => {
  const { world, git, tasks, refsIn, expectMorning } = await createNight();
  expect((await world.run(tasks)).code).toBe(1);
  expect([(await refsIn('passed')).length, git('log', '-1', '--format=%s')]).toEqual([10, 'List']);

  const { code, stdout } = await world.run(['land', 'todo', '--passed']);
  expect([code, await refsIn('conflict')]).toEqual([1, ['todo/german', 'todo/fonts']]);
  expect(stdout).toMatch(/It conflicts in greeting[^]*The caches take 12 of 10/);
  expect(await world.ok(['status', 'todo'])).toMatch(
    /could not land: .*greeting.*\n.* claude-loop retry todo\/german/,
  );

  for (const ref of ['todo/german', 'todo/fonts']) await world.run(['retry', ref]);
  await world.ok(['land', 'todo', '--passed']);
  await expectMorning();
});

test('with --land the same holds through ten random kills', NIGHT, async () => {
  const { world, agent, git, loop, tasks, expectMorning } = await createNight();
  const random = new SeededRandom(13);
  // The last task waits, so that the night cannot end before the kills have.
  const [killing, { script }] = [gate(), agent];
  agent.script = async (request) => {
    if (titleIn(request) === 'Six') await killing.hold;
    return script(request);
  };
  await world.ok([...tasks, '--land', '--detach']);
  const verified = () =>
    statSync(join(loop.dir, 'worktrees/landings-verified'), { throwIfNoEntry: false })?.size;
  const othersLanded = () => git('show', 'main:TODO.md').split('[x]').length > 9;
  for (let kills = 0; kills < 10;) {
    // They are spread over the night, and every other one is aimed at the end of a landing.
    const [victim, before] = [kills % 4 === 2 ? 'claude' : 'kernel', verified()] as const;
    const isDue = () => {
      const { state, pids, detail } = loop.published();
      if (state === 'stopped') throw new Error(`The run has ended after ${kills} kills: ${detail}`);
      const aimed = kills % 2 === 0 || verified() !== before || othersLanded();
      return (
        loop.events('iteration.began').length > kills && aimed && alive(pids.kernel) && alive(pids[victim])
      );
    };
    await until(`a moment for kill ${kills + 1}`, isDue, NIGHT.timeout);
    await delay(random.between(0, 300));
    const pid = loop.published().pids[victim];
    if (sigkill(pid)) kills++;
    await until('the victim to die', () => !alive(pid));
  }
  killing.open();
  await loop.until('its end', ({ state }) => state === 'stopped', NIGHT.timeout);
  await expectMorning();
  for (const words of ['These files are in conflict: greeting', 'Together they fail the check'])
    expect(world.prompts.join('\n')).toContain(words);
});

test('land is killed with its git again and again, and each task lands once', NIGHT, async () => {
  const { world, git, read, startMock, ended } = await createBacklogWorld();
  const random = new SeededRandom(13);
  const titles = Array.from({ length: 12 }, (_, index) => `Task${index + 10}`);
  world.write('TODO.md', checklist(...titles));
  git('add', '.');
  git('commit', '--quiet', '-m', 'List');
  await startMock('touch $LOOP_ITEM; git add .; git commit -qm "Begin $LOOP_ITEM"; touch $LOOP_ITEM.more');
  await ended();
  let kills = 0;
  while (kills < 15 && git('show', 'main:TODO.md').includes('[ ]')) {
    const options = { env: world.env, detached: true };
    const child = spawn(process.execPath, [COMMAND, 'land', 'todo', '--passed'], options);
    const exited = once(child, 'exit');
    await Promise.race([once(child.stderr, 'data'), exited]);
    await delay(random.between(0, 300));
    if (child.exitCode === null && process.kill(-(child.pid as number), 'SIGKILL')) kills++;
    await exited;
  }
  await world.ok(['land', 'todo', '--passed']);
  expect(kills).toBeGreaterThan(0);
  expect(git('log', '--reverse', '--format=%s').split('\n').slice(2)).toEqual(
    titles.flatMap((title) => [`Begin ${title}`, title]),
  );
  expect([read('TODO.md').includes('[ ]'), git('status', '--short')]).toEqual([false, '']);
  expect((await world.json(['review'])).map(({ state }: ReviewRow) => state)).toEqual(
    titles.map(() => 'landed'),
  );
});
