import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Failure, outputOf } from '../bootstrap/process.js';
import { quote } from './quote.ts';
import { which } from './which.ts';

export function hasDisplay(env: NodeJS.ProcessEnv, platform: NodeJS.Platform): boolean {
  if (platform === 'darwin' || platform === 'win32') return true;
  return Boolean(env.DISPLAY) || Boolean(env.WAYLAND_DISPLAY);
}

export interface SandboxFacts {
  isRoot: boolean;
  userNamespaces: boolean;
  helper: string;
  helperIsSetuidRoot: boolean;
}

/** Chromium's sandbox refuses root. For anyone else it needs user namespaces, or its setuid helper. */
export function sandboxFlags(facts: SandboxFacts): string[] {
  if (facts.isRoot) return ['--no-sandbox'];
  if (facts.userNamespaces || facts.helperIsSetuidRoot) return [];
  const helper = quote(facts.helper);
  throw new Failure(
    "This system denies you user namespaces, so Electron's sandbox needs its helper to be setuid root. " +
      `Run this once, then try again:\n  sudo chown root:root ${helper} && sudo chmod 4755 ${helper}`,
  );
}

export function linuxSandboxFacts(electron: string): SandboxFacts {
  const helper = join(dirname(electron), 'chrome-sandbox');
  const stat = statSync(helper, { throwIfNoEntry: false });
  const unshare = which('unshare');
  return {
    isRoot: process.getuid?.() === 0,
    // With nothing to ask, let Electron try.
    userNamespaces: !unshare || outputOf(unshare, ['--user', '--map-root-user', 'true']) !== null,
    helper,
    helperIsSetuidRoot: stat?.uid === 0 && (stat.mode & 0o4000) !== 0,
  };
}
