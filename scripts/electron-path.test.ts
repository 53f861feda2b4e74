import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cacheFolder, electronPath, FALLBACK_VERSION, packageVersion } from './electron-path.ts';
import { scratch } from './lib/scratch.ts';
import { verifySha256 } from './setup/electron-fallback.ts';

test.runIf(process.platform === 'linux')("the override wins, then Electron's own, then the fallback", () => {
  const env = { XDG_CACHE_HOME: scratch() };
  expect(() => electronPath(env)).toThrow('npm run setup');
  for (const version of [FALLBACK_VERSION, packageVersion()]) {
    const path = join(cacheFolder(version, env), 'electron');
    mkdirSync(cacheFolder(version, env), { recursive: true });
    writeFileSync(path, '', { mode: 0o755 });
    expect(electronPath(env)).toBe(path);
  }
  const override = scratch({ electron: '#!/bin/sh' });
  expect(electronPath({ ...env, ELECTRON_OVERRIDE_DIST_PATH: override })).toBe(join(override, 'electron'));
  expect(() => electronPath({ ...env, ELECTRON_OVERRIDE_DIST_PATH: scratch() })).toThrow('not an executable');
});

test('the fallback is of the major version that we depend on', () => {
  expect(parseInt(FALLBACK_VERSION)).toBe(parseInt(packageVersion()));
});

test('a download with another sha256 is refused', () => {
  const folder = scratch({ good: 'abc', bad: 'abd' });
  const sha256 = 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad';
  verifySha256(join(folder, 'good'), sha256);
  expect(() => verifySha256(join(folder, 'bad'), sha256)).toThrow('Not using it');
});
