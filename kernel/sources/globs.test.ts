import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkGlobs, GlobSet } from './globs.ts';

const cwd = '/no such [folder]/project';
const globSet = (globs: string) =>
  new GlobSet(globs.split(' '), { cwd, stateRoot: join(cwd, 'state'), env: { HOME: '/no such home' } });

test.each([
  ['**', ['a', '.env', 'src/a.ts'], ['.git/HEAD', 'lib/node_modules/a', 'state/api/snapshot.json', '../a']],
  ['*.md', ['a.md'], ['docs/a.md', 'a.txt']],
  ['./docs', ['docs', 'docs/deep/a.md'], ['docs2/a.md']],
  ['{src,lib}/**/*.ts !**/*.test.ts', ['src/a.ts', 'lib/b/c.ts'], ['src/a.test.ts', 'a.ts']],
  ['.git/HEAD **/node_modules/*/package.json', ['.git/HEAD', 'node_modules/a/package.json'], ['.git/index']],
  ['state/other/events.jsonl ../beside/*', ['state/other/events.jsonl', '../beside/a'], ['state/api/a']],
])('%s', (globs, matching, others) => {
  const set = globSet(globs);
  expect([...matching, ...others].filter((path) => set.matches(join(cwd, path)))).toEqual(matching);
});

test('only folders that can hold a match are entered', () => {
  const set = globSet('a/b/*/*.md docs/** !docs/old');
  const folders = ['.', 'a', 'a/b', 'a/b/c', 'docs/x/y', 'a/b/c/d', 'a/z', 'src', 'docs/old', 'docs/.git'];
  expect(folders.filter((folder) => set.leadsThrough(join(cwd, folder)))).toEqual(folders.slice(0, 5));
});

test.each([
  [' ', 'it is empty'],
  ['src/{a', 'Missing closing'],
  ['!a', 'it only leaves files out'],
  ['*a*a*a*a*a*b', 'stars in one name'],
])('"%s" is refused', (glob, cause) => {
  expect(() => checkGlobs([glob])).toThrow(cause);
});
