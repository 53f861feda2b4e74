import { readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { linkCommand } from './link-command.ts';
import { scratch } from './scratch.ts';

test('it makes the folder and the link, once', () => {
  const link = join(scratch(), 'bin/command');
  linkCommand(link, '/ours', false);
  expect(readlinkSync(link)).toBe('/ours');
  expect(linkCommand(link, '/ours', false)).toContain('already');
});

test("someone else's file stays", () => {
  const link = join(scratch({ command: 'theirs' }), 'command');
  expect(() => linkCommand(link, '/ours', false)).toThrow('--force');
  expect(readFileSync(link, 'utf8')).toBe('theirs');
});

test('another link, even a dangling one, goes only by force and is named', () => {
  const link = join(scratch(), 'command');
  symlinkSync('/theirs', link);
  expect(() => linkCommand(link, '/ours', false)).toThrow('a link to /theirs');
  expect(linkCommand(link, '/ours', true)).toContain('in place of a link to /theirs');
  expect(readlinkSync(link)).toBe('/ours');
});
