import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../lib/paths.ts';
import { scratch } from '../lib/scratch.ts';
import { packagesMatchLock, readLock, refuseGlobalGitInstall } from './packages.js';

const lock = (packages: object) => JSON.stringify({ packages });
const a = (version: string) => ({ 'node_modules/a': { version } });
const RECORD = 'node_modules/.package-lock.json';
const clone = { 'package-lock.json': lock({ '': {}, ...a('1'), 'node_modules/mac': { optional: true } }) };
const unpacked = { ...clone, 'node_modules/a/index.js': '' };

test.each([
  ['a finished install', true, { ...unpacked, [RECORD]: lock(a('1')) }],
  ['a fresh clone', false, clone],
  ['an interrupted install', false, unpacked],
  ['a record cut short', false, { ...unpacked, [RECORD]: '{"pack' }],
  ['another version', false, { ...unpacked, [RECORD]: lock(a('2')) }],
  ['a new dependency', false, { ...unpacked, [RECORD]: lock({}) }],
  ['a deleted package', false, { ...clone, [RECORD]: lock(a('1')) }],
])('%s counts as installed: %s', (_, expected, files) => {
  expect(packagesMatchLock(scratch(files))).toBe(expected);
});

test('the lock file has no download address', () => {
  expect(readFileSync(join(root, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test('allowScripts rules on every install script', () => {
  const { allowScripts } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const names = Object.entries(readLock(join(root, 'package-lock.json'))!)
    .filter(([, { hasInstallScript }]) => hasInstallScript)
    .map(([folder]) => folder.split('node_modules/').at(-1));
  expect(Object.keys(allowScripts)).toEqual(expect.arrayContaining(names));
});

test('a signal reaches the running program, and no later step runs', async () => {
  const program = 'process.on("SIGTERM", () => process.exit(3)); console.log("up"); process.stdin.resume()';
  const script = `
    import { exitCodeOf } from './process.js';
    await exitCodeOf(process.execPath, ['-e', ${JSON.stringify(program)}]);
    process.exit(99);`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: import.meta.dirname });
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([3, null]);
});

test('only a global install of a git URL is refused', () => {
  const [global, fromGit] = [{ npm_config_global: 'true' }, { _PACOTE_NO_PREPARE_: 'git+file:///x' }];
  expect(() => refuseGlobalGitInstall({ ...global, ...fromGit })).toThrow('npm pack');
  for (const env of [global, fromGit]) expect(() => refuseGlobalGitInstall(env)).not.toThrow();
});
