import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { scratch } from '../../../scripts/lib/scratch.ts';
import { UsageError } from '../../contract/errors.ts';
import { findCommand } from '../table.ts';
import { command } from './command.ts';
import { outcomeOfRequest, REQUESTS_KEPT_MS, REQUESTS_MAX } from './request-log.ts';
import { runCommand, runUntyped } from './run.ts';

function open(work = vi.fn(({ text }) => ({ said: text }))) {
  const context = { root: scratch(), env: {}, caller: 'http' } as const;
  const say = command({
    name: 'test.say',
    summary: '',
    changes: true,
    input: { text: z.string() },
    run: work,
  });
  const folder = join(context.root, '.requests');
  return {
    work,
    say: (text: unknown, id?: string) => runCommand(say, { text }, context, id),
    recordFile: () => join(folder, readdirSync(folder)[0]),
  };
}

test('a repeat gets the first answer and does nothing, also while the first is under way', async () => {
  const first = Promise.withResolvers();
  const { say, work } = open(vi.fn(() => first.promise));
  const both = Promise.all([say('a', 'id'), say('a', 'id')]);
  first.resolve({ said: 'once' });
  expect([...(await both), await say('a', 'id')]).toEqual(Array(3).fill({ said: 'once' }));
  expect(work).toHaveBeenCalledOnce();
});

test('with no id, or another, it is done again', async () => {
  const { say, work } = open();
  for (const id of [undefined, undefined, 'one', 'two']) await say('a', id);
  expect(work).toHaveBeenCalledTimes(4);
});

test('an id cannot be used for another request', async () => {
  const { say, work } = open();
  await say('a', 'id');
  await expect(say('b', 'id')).rejects.toThrow('used for another request');
  expect(work).toHaveBeenCalledOnce();
});

test('a failure is repeated as it was, and malformed input uses no id up', async () => {
  const { say, work } = open(vi.fn(() => Promise.reject(new UsageError('No.'))));
  await expect(say(7, 'id')).rejects.toThrow('Malformed test.say request: text');
  for (let time = 0; time < 2; time++)
    await expect(say('a', 'id')).rejects.toMatchObject({ message: 'No.', exitCode: 2 });
  expect(work).toHaveBeenCalledOnce();
});

test('a request whose process died is not done again, and the repeat says that it may have been done', async () => {
  const { say, work, recordFile } = open();
  await say('a', 'id');
  const dead = { pid: spawnSync('true').pid, started: 'earlier' };
  writeFileSync(
    recordFile(),
    JSON.stringify({ ...JSON.parse(readFileSync(recordFile(), 'utf8')), process: dead, answer: null }),
  );
  await expect(say('a', 'id')).rejects.toThrow('may or may not have been done');
  expect(work).toHaveBeenCalledOnce();
});

test('an id is forgotten after a day, and its input is never stored', async () => {
  const { say, work, recordFile } = open(vi.fn());
  await say('a secret', 'id');
  expect(readFileSync(recordFile(), 'utf8')).not.toContain('secret');
  const then = new Date(Date.now() - REQUESTS_KEPT_MS - 1000);
  utimesSync(recordFile(), then, then);
  await say('a secret', 'id');
  expect(work).toHaveBeenCalledTimes(2);
});

test('expired ids are deleted once a minute, and do not count towards the limit', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const { say, recordFile } = open();
  await say('a', 'first');
  const folder = dirname(recordFile());
  const addExpired = (count: number) => {
    for (let index = 0; index < count; index++) {
      writeFileSync(join(folder, `${index}.json`), '');
      utimesSync(join(folder, `${index}.json`), 0, 0);
    }
  };
  addExpired(REQUESTS_MAX);
  await say('a', 'second');
  expect(readdirSync(folder)).toHaveLength(2);

  addExpired(1);
  await say('a', 'third');
  expect(readdirSync(folder)).toHaveLength(4);
  vi.advanceTimersByTime(60_000);
  await say('a', 'fourth');
  expect(readdirSync(folder)).not.toContain('0.json');
});

test.each(['', 'two words', 'x'.repeat(201), 7])('the id %j is refused', async (id) => {
  const { say, work } = open();
  await expect(say('a', id)).rejects.toThrow('A request id is');
  expect(work).not.toHaveBeenCalled();
});

test('when an id cannot be recorded, only a command that needs no disk runs, and still only once', async () => {
  const context = { root: scratch(), env: {}, caller: 'app' } as const;
  writeFileSync(join(context.root, '.requests'), 'in the way');
  const run = vi.fn(() => 'done');
  const plain = command({ name: 'test.say', summary: '', changes: true, input: {}, run });
  await expect(runCommand(plain, {}, context, 'id')).rejects.toThrow();
  const ask = () => runCommand({ ...plain, runsOnFullDisk: true }, {}, context, 'id');
  expect([...(await Promise.all([ask(), ask()])), await ask()]).toEqual(['done', 'done', 'done']);
  expect(outcomeOfRequest(context.root, 'id')).toEqual({ state: 'done' });
  expect(run).toHaveBeenCalledOnce();
});

test.each(['deny', 'approve', 'answer', 'pause', 'afk', 'remove', 'stop', 'kill'])(
  'loop.%s is tried though its id cannot be recorded',
  async (verb) => {
    const context = { root: scratch(), env: {}, caller: 'app' } as const;
    writeFileSync(join(context.root, '.requests'), 'in the way');
    const input = { name: 'absent', ...{ answer: { text: 'Yes' }, pause: { on: true } }[verb] };
    await expect(runUntyped(findCommand(`loop.${verb}`), input, context, 'id')).rejects.toThrow('absent');
  },
);
