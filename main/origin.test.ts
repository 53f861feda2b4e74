import { expect, it } from 'vitest';
import { assetOf, isTrustedSender, ORIGIN, PAGE_URL, type Sender } from './origin.ts';

const top = { origin: ORIGIN, parent: null };

it('trusts the top frame of our window on our page', () => {
  expect(isTrustedSender({ contentsId: 1, frame: top }, 1)).toBe(true);
});

it.each<[string, Sender]>([
  ['another window', { contentsId: 2, frame: top }],
  ['a frame that is gone', { contentsId: 1, frame: null }],
  ['a subframe', { contentsId: 1, frame: { origin: ORIGIN, parent: top } }],
  [
    'an origin that starts like ours',
    { contentsId: 1, frame: { origin: `${ORIGIN}.example`, parent: null } },
  ],
  ['an opaque origin', { contentsId: 1, frame: { origin: 'null', parent: null } }],
])('does not trust %s', (_, sender) => {
  expect(isTrustedSender(sender, 1)).toBe(false);
});

it('serves the page', () => {
  expect(assetOf(PAGE_URL)).toEqual({ file: 'index.html', contentType: 'text/html; charset=utf-8' });
});

it.each([
  `${ORIGIN}/../main.js`,
  `${ORIGIN}/..%2fmain.js`,
  `${ORIGIN}/..\\main.js`,
  `${ORIGIN}/main.constructor`,
  `${ORIGIN}/`,
  'app://other/main.js',
])('does not serve %s', (url) => {
  expect(assetOf(url)).toBeNull();
});
