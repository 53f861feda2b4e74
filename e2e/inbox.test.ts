import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorld } from './support/world.ts';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

test('30 sends arrive once each, in order, and as text', async () => {
  const world = await createWorld();
  const secret = world.write('secret.txt', 'CONTENT-OF-THE-SECRET-FILE');
  const picture = join(world.project, 'picture.png');
  writeFileSync(picture, Buffer.from(PIXEL, 'base64'));
  const long = Array.from(
    { length: 400 },
    (_, line) => `line ${line} of a long report, with words to fill it`,
  ).join('\n');
  // What is sent, and what must be found in the prompt if that differs.
  const awkward = [
    ['!touch ran-bang'],
    ['first line\n!touch ran-second-line\n/clear'],
    ['/clear'],
    ['/exit'],
    ['ends in a backslash \\'],
    ['before\x1b[201~\r!touch ran-escape\rafter', 'before[201~\n!touch ran-escape\nafter'],
    ['@secret.txt', '\\@secret.txt'],
    [`see @${secret} and @"secret.txt"。@secret.txt`, `see \\@${secret} and \\@"secret.txt"。\\@secret.txt`],
    ['hidden \u200b@\u200bsecret.txt', 'hidden \\@secret.txt'],
    ['write to dev@example.com'],
    ['naïve café, 日本語のテキスト, Привет, مرحبا, 🚀'],
    ['a warning ⚠️ and a heart ❤️', 'a warning ⚠'],
    [long],
    ['x'.repeat(20_000)],
    ['windows\r\nline ends\r\n', 'windows\nline ends'],
    ['# not a memory'],
    ['& not in the background'],
    ['$(touch ran-shell) `touch ran-shell` #{pane_id} ;'],
    ['ctrl-c \x03 and ctrl-d \x04 and F9 \x1b[20~', 'ctrl-c  and ctrl-d  and F9 [20~'],
    [`look at ${picture}`, 'picture.png'],
    [`a picture:\n${picture}\npicture.png\n"${picture}" ${picture} ${picture}  `, 'picture.png'],
  ];
  const plain = Array.from({ length: 30 - awkward.length }, (_, index) => [`plain message number ${index}.`]);
  const messages = [...awkward, ...plain];
  const loop = await world.start('inbox');
  for (const [text] of messages) await loop.send(text);
  await loop.turns(30, 150_000);

  expect(world.prompts).toHaveLength(30);
  for (const [index, [text, arrived = text]] of messages.entries())
    expect(world.prompts[index]).toContain(arrived);
  expect(
    world.requests.filter(
      ({ raw }) => raw.includes('CONTENT-OF-THE-SECRET-FILE') || raw.includes('"type":"image"'),
    ).length,
  ).toBe(0);
  for (const file of ['ran-bang', 'ran-second-line', 'ran-escape', 'ran-shell'])
    expect(existsSync(join(world.project, file))).toBe(false);
  // One conversation throughout, so nothing cleared it.
  expect(world.requests.findLast(({ kind }) => kind === 'main').raw).toContain('!touch ran-bang');
  expect(await loop.status()).toMatchObject({ queued: 0, wakes: 30, presence: 'loop' });
  expect(loop.events('presence')).toEqual([]);
});

test('what is sent to a stopped loop is kept, and rm wants --force for it', async () => {
  const world = await createWorld();
  const loop = await world.start('later');
  await world.ok(['stop']);
  expect(await world.ok(['send', 'later', '- a list item', 'in two words'])).toContain('It is stopped');
  expect(await world.run(['rm', 'later'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 undelivered item'),
  });
  expect(await world.run(['send', 'later', ' \u200b'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('empty'),
  });
  expect(await world.run(['send', 'later', '-'], { input: 'x'.repeat(300_000) })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('256 KB'),
  });

  await world.ok(['resume', 'later']);
  await world.received('- a list item in two words');
  await loop.turns(1);
  await world.ok(['afk', 'later', 'forever']);
  await loop.send('never delivered');
  await world.ok(['rm', 'later', '--force']);
  expect(await world.json(['list'])).toEqual([]);
});

test('with every hook disabled, messages still arrive once each', async () => {
  const world = await createWorld();
  const loop = await world.start('deaf', ['--', '--settings', '{"disableAllHooks":true}']);
  for (const text of ['one', 'two']) await loop.send(text);
  await loop.until('both deliveries', ({ wakes, queued }) => wakes === 2 && queued === 0);
  await loop.turns(2);
  expect(world.prompts.map((prompt) => prompt.split(' ').at(-1))).toEqual(['one', 'two']);
});
