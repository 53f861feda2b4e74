import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../lib/scratch.ts';
import { glibcNeeded, inUnpackingOrder } from './linux.ts';
import { bundledPackages, linkedCrates, noticesText } from './notices.ts';

describe('notices', () => {
  function noticesOf(sources: string[], files: Record<string, string>) {
    const root = scratch({ 'dist/deep/main.js.map': JSON.stringify({ sources }), ...files });
    return noticesText(bundledPackages(join(root, 'dist')));
  }
  const manifest = (name: string) => ({
    [`node_modules/${name}/package.json`]: JSON.stringify({ name, version: '1.0.0', license: 'ISC' }),
  });

  test('each bundled package is there once, with its text, even one that came inside another', () => {
    const sources = ['a/one.js', 'a/two.js', 'a/node_modules/@s/b/x.js'].map(
      (path) => `../../node_modules/${path}`,
    );
    const text = noticesOf([...sources, '../../kernel/ours.ts'], {
      ...{ ...manifest('a'), 'node_modules/a/LICENSE.md': 'Terms of a' },
      ...{ ...manifest('@s/b'), 'node_modules/@s/b/licence': 'Terms of b' },
    });
    expect(text.match(/^.* \(ISC\)\n\n.*/gm)).toEqual([
      '@s/b 1.0.0 (ISC)\n\nTerms of b',
      'a 1.0.0 (ISC)\n\nTerms of a',
    ]);
  });

  test.each([
    ['bare', 'has no licence file'],
    ['@anthropic-ai/claude-agent-sdk', 'may not be redistributed'],
  ])('%s in a bundle stops the packaging', (name, why) => {
    expect(() => noticesOf([`../../node_modules/${name}/x.js`], manifest(name))).toThrow(why);
  });

  test('crates count through others, but not when only tests use them', () => {
    const dep = (pkg: string, kind: string | null = null) => ({ pkg, dep_kinds: [{ kind }] });
    const packages = ['ours', 'near', 'far', 'tester'].map((id) => {
      return { id, name: id, version: '1', license: 'MIT', manifest_path: `/${id}/Cargo.toml` };
    });
    const nodes = [
      { id: 'near', deps: [dep('far')] },
      { id: 'ours', deps: [dep('near'), dep('tester', 'dev')] },
    ];
    const crates = linkedCrates({ packages, resolve: { root: 'ours', nodes } });
    expect(crates.map(({ folder }) => folder)).toEqual(['/near', '/far']);
  });
});

test('the bundles are unpacked last, and a folder before its files', () => {
  const order = [
    'resources',
    'resources/app/resources',
    'z.bin',
    'resources/app/dist',
    'resources/app/dist/a.js',
  ];
  expect(inUnpackingOrder(order.toReversed())).toEqual(order);
});

test('glibc versions compare as numbers', () => {
  expect(glibcNeeded([Buffer.from('GLIBC_2.9\0GLIBC_2.34\0'), Buffer.from('GLIBC_2.2.5')])).toBe('2.34');
});

describe('install.sh', () => {
  const PLACE = `it's 100% "odd" $x`;
  function unpacked(files: Record<string, string> = {}) {
    const runtime = '#!/bin/sh\nprintf "%s|" "$ELECTRON_RUN_AS_NODE" "${1##*/}" "$2"';
    const home = scratch({ [`${PLACE}/claude-loop-app`]: runtime, ...files });
    const bin = join(home, PLACE, 'resources/app/bin');
    cpSync(join(import.meta.dirname, 'bin'), bin, { recursive: true });
    const env = { HOME: home, PATH: '/usr/bin:/bin' };
    const install = (...args: string[]) =>
      spawnSync(join(bin, 'install.sh'), args, { env, encoding: 'utf8' });
    const entry = join(home, '.local/share/applications/claude-loop.desktop');
    return { home, bin, install, entry, link: join(home, '.local/bin/claude-loop') };
  }

  test('it links a command that finds its app through any links, and takes it all away again', () => {
    const { home, install, link, entry } = unpacked();
    expect(install().stdout).toContain('is not on your PATH');
    expect(install().status).toBe(0);
    symlinkSync('.local/bin/claude-loop', join(home, 'cl'));
    expect(spawnSync(join(home, 'cl'), ['a b'], { encoding: 'utf8' }).stdout).toBe('1|claude-loop.js|a b|');
    expect(readFileSync(entry, 'utf8').match(/^Exec=.*/gm)).toEqual([
      String.raw`Exec=env "${home}/it's 100%% \\"odd\\" \\$x/claude-loop-app"`,
    ]);
    install('--remove');
    expect([link, entry].filter(existsSync)).toEqual([]);
  });

  test("someone else's command goes only by force", () => {
    const { bin, install, link } = unpacked({ '.local/bin/claude-loop': 'theirs' });
    expect(install()).toMatchObject({ status: 1, stderr: expect.stringContaining('--force') });
    install('--remove');
    expect(readFileSync(link, 'utf8')).toBe('theirs');
    install('--force');
    expect(readlinkSync(link)).toBe(join(bin, 'claude-loop'));
  });
});
