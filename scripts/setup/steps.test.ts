import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratch } from '../lib/scratch.ts';
import { digestOf, runSteps, stamped } from './steps.ts';

vi.spyOn(console, 'log').mockReturnValue();

async function finishedStep() {
  const folder = scratch({ 'src/a': 'one' });
  const at = (name: string) => join(folder, name);
  const run = vi.fn(async () => writeFileSync(at('out'), ''));
  const inputs = () => digestOf([at('src')]);
  const step = stamped({ name: 'step', stamp: at('stamps/step'), inputs, outputs: [at('out')], run });
  expect(await runSteps([step])).toEqual(['step']);
  return { at, run, step };
}

test('a finished step is skipped, even if an input was only touched', async () => {
  const { at, run, step } = await finishedStep();
  writeFileSync(at('src/a'), 'one');
  expect(await runSteps([step])).toEqual([]);
  expect(run).toHaveBeenCalledOnce();
});

test.each<[string, (at: (name: string) => string) => void]>([
  ['an input changes', (at) => writeFileSync(at('src/a'), 'two')],
  ['an input appears', (at) => writeFileSync(at('src/b'), '')],
  ['an input is renamed', (at) => renameSync(at('src/a'), at('src/b'))],
  ['its output is gone', (at) => rmSync(at('out'))],
])('it runs again when %s', async (_, change) => {
  const { at, step } = await finishedStep();
  change(at);
  expect(await runSteps([step])).toEqual(['step']);
});

test('a failed step stops the rest, and is redone even on the inputs that once worked', async () => {
  const { at, run, step } = await finishedStep();
  const next = { name: 'next', isDone: () => false, run: vi.fn() };
  writeFileSync(at('src/a'), 'two');
  run.mockRejectedValueOnce(new Error('cut short'));
  await expect(runSteps([step, next])).rejects.toThrow('cut short');
  expect(next.run).not.toHaveBeenCalled();
  writeFileSync(at('src/a'), 'one');
  expect(step.isDone()).toBe(false);
});

test('an edit made while a step runs causes another run', async () => {
  const { at, run, step } = await finishedStep();
  run.mockImplementationOnce(async () => writeFileSync(at('src/a'), 'two'));
  await step.run();
  expect(step.isDone()).toBe(false);
});
