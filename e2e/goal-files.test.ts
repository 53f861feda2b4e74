import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AUTOMATED_LOOP, LOOPLENS_LOOP } from './support/loop-files.ts';
import { createWorld, REPOSITORY } from './support/world.ts';

test('both formats and every shipped loop are valid, with nothing installed', async () => {
  const world = await createWorld();
  world.write('package.json', '{"type":"commonjs"}');
  world.write('loops/mend.loop.ts', LOOPLENS_LOOP);
  world.write('loops/a.yaml', AUTOMATED_LOOP);
  const shipped = readdirSync(join(REPOSITORY, 'resources', 'loops')).map((file) => file.split('.')[0] ?? '');
  const [code, yaml, ...rest] = await world.json(['validate', 'mend', 'loops/a.yaml', ...shipped]);
  expect(code.definition).toMatchObject({
    name: 'mend-the-suite',
    code: { file: join(world.project, 'loops/mend.loop.ts'), prompt: true, progressSignal: true },
    runner: { permissionMode: 'acceptEdits', allowedTools: ['Bash', 'Read', 'Edit', 'Grep', 'Glob'] },
    verifiers: [{ type: 'predicate', name: 'green', index: 0 }],
    guardrails: { maxIterations: 8, budgetUsd: 5 },
  });
  expect(code.warnings).toEqual([expect.stringContaining('a false claim will pass')]);
  expect(yaml).toMatchObject({ valid: true, warnings: [], definition: { name: 'my-loop' } });
  expect(rest.map(({ definition }: { definition: { name: string } }) => definition.name)).toEqual(shipped);
  expect(shipped).toHaveLength(6);
});

test('a mistake in a .loop.ts file is refused with its file, line and key', async () => {
  const world = await createWorld();
  const mistakes: [string | RegExp, string, string][] = [
    ['budgetUsd: 5', 'budgetUsd: 0', '13: budgetUsd must be above 0'],
    ['budgetUsd: 5', 'budgetUsd: Infinity', '13: budgetUsd must be a number'],
    ['budgetUsd: 5,', '', '4: budgetUsd is missing'],
    ['budgetUsd', 'budgetUSD', '13: budgetUSD is not a key. Did you mean budgetUsd?'],
    [/\{ kind.*/, '', '15: stop is missing'],
    ['  ],\n}', '    { kind: "grader",\n threshold: 0 }],\n}', '18: stop.1.threshold must be at least 1'],
    [/fn: .*/, 'fn: true },', '16: stop.0.fn must be a function'],
    ['maxIterations: 8', 'maxIterations: eight', '12: cannot be loaded: eight is not defined'],
    ['export default', 'const unused =', '1: exports no loop'],
  ];
  const files = mistakes.map(([from, to], index) => {
    world.write(`${index}.loop.ts`, LOOPLENS_LOOP.replace(from, to));
    return `${index}.loop.ts`;
  });
  const { code, stdout, stderr } = await world.run(['validate', ...files]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr.trimEnd().split('\n')).toEqual(
    mistakes.map(([, , message], index) => expect.stringContaining(`${index}.loop.ts:${message}`)),
  );
});

test('only a command that names a .loop.ts file runs it', async () => {
  const world = await createWorld();
  const mark = join(world.project, 'ran');
  world.write(
    'loops/mend.loop.ts',
    `(await import('node:fs')).writeFileSync('${mark}', '');\n${LOOPLENS_LOOP}`,
  );
  world.write('loops/a.yaml', AUTOMATED_LOOP.replace('Make the', 'Make\u009b the'));
  world.write('loops/broken.yml', 'goal: x\n');
  const listing = await world.ok(['list', 'loops']);
  expect(listing).toMatch(/my-loop +a\.yaml +continuous_work +\$10\.00 +Make the check pass/);
  expect(listing).toMatch(/broken .*invalid: loops\/broken\.yml:1: verifier is missing/);
  expect(listing).toMatch(/mend +mend\.loop\.ts .*not run/);
  expect(await world.ok(['validate', 'my-loop'])).toContain('loops/a.yaml is valid');
  expect((await world.run(['run', 'mned'])).stderr).toContain('Did you mean mend?');
  expect(existsSync(mark)).toBe(false);
  await world.ok(['validate', 'mend']);
  expect(existsSync(mark)).toBe(true);
});

test('a mistake in a goal verb gets one line, and starts nothing', async () => {
  const world = await createWorld();
  world.write('mine.yaml', 'mine');
  const errand = ['errand', 'x', '-v', 'true'];
  const mistakes: [string[], RegExp][] = [
    [['errand', '-v', 'true', '-b', '1'], /needs a goal/],
    [['errand', 'x', '-b', '1'], /needs --verify/],
    [['start', '--goal', 'Do what you can', '--budget', '1', '--no-attach'], /needs --verify/],
    [errand, /needs --budget/],
    [[...errand, '-b', '0'], /--budget must be above 0, not 0/],
    [[...errand, '-b', 'lots'], /--budget must be a number, not "lots"/],
    [[...errand, '-b', '1', '-n', '0'], /--max-iterations must be at least 1/],
    [[...errand, '-b', '1', '--allow-tool', 'npm test'], /--allow-tool must be a tool such as/],
    [[...errand, '-b', '1', '--permission-mode', 'bypassPermissions'], /only with --dangerous-bypass/],
    [[...errand, '-b', '1', '--save', 'mine.yaml'], /mine\.yaml exists already/],
    [[...errand, '-b', '1', '--name', '../up'], /cannot name a loop/],
    [['resume', 'any', '--approve', '--reject'], /cannot be used with/],
    [['run', 'absent.yaml'], /absent\.yaml does not exist/],
    [['run', 'fix-tests', '--sim', 'sideways'], /converging, thrashing/],
    [['list', 'mine.yaml'], /is not a folder/],
    [['trace', 'any', '--type', 'tool.cal'], /Did you mean tool\.call\?/],
    [['new', ' '], /Describe the loop/],
  ];
  for (const [args, pattern] of mistakes) {
    const result = await world.run(args);
    expect(result, args.join(' ')).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(pattern) });
    expect(result.stderr).toMatch(/^claude-loop: [^\n]+\n$/);
  }
  expect(existsSync(world.root)).toBe(false);
  expect(world.requests).toEqual([]);
});

test('bypassing permissions is refused as root, and only as root', async () => {
  const world = await createWorld();
  const bypass = ['--permission-mode', 'bypassPermissions', '--dangerous-bypass', '--dry-run'];
  const { code, stderr } = await world.run(['errand', 'x', '-v', 'true', '-b', '1', ...bypass]);
  expect([code, stderr.includes('refused as root')]).toEqual(
    process.getuid?.() === 0 ? [2, true] : [0, false],
  );
});
