import { expect, test } from 'vitest';
import { hasDisplay, sandboxFlags } from './desktop.ts';

test('Linux has a display only if X11 or Wayland is named', () => {
  expect(hasDisplay({ DISPLAY: '' }, 'linux')).toBe(false);
  expect(hasDisplay({ DISPLAY: ':0' }, 'linux')).toBe(true);
  expect(hasDisplay({ WAYLAND_DISPLAY: 'wayland-0' }, 'linux')).toBe(true);
  expect(hasDisplay({}, 'darwin')).toBe(true);
});

test('only root goes without the sandbox; anyone else is told how to make it work', () => {
  const facts = { isRoot: false, userNamespaces: false, helper: '/a b/helper', helperIsSetuidRoot: false };
  expect(sandboxFlags({ ...facts, isRoot: true })).toEqual(['--no-sandbox']);
  expect(sandboxFlags({ ...facts, userNamespaces: true })).toEqual([]);
  expect(sandboxFlags({ ...facts, helperIsSetuidRoot: true })).toEqual([]);
  expect(() => sandboxFlags(facts)).toThrow("sudo chmod 4755 '/a b/helper'");
});
