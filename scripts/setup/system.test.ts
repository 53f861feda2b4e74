import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { scratch } from '../lib/scratch.ts';
import { installCommand, requirementsFor, type Use } from './system-packages.ts';
import { systemStep } from './system.ts';

// Only the made-up PATH may answer, and not this machine's /sbin.
vi.mock('../lib/which.ts', async (original) => ({ ...(await original<object>()), SBIN: [] }));

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('a start with no display needs no GTK, and no start needs the test desktop', () => {
  const apt = (...uses: Use[]) => requirementsFor(uses, 'linux').map((r) => r.packages['apt-get']);
  expect(apt('core')).toEqual(['tmux', 'make', 'g++', 'python3', 'procps', 'git']);
  expect(apt('core', 'app')).toContain('libgtk-3-0');
  expect(apt('core', 'app')).not.toContain('xvfb');
  expect(apt('test')).toEqual(expect.arrayContaining(['xvfb', 'xauth', 'trayer', 'iproute2']));
});

test('macOS needs only tmux, from brew and with no sudo', () => {
  const packages = requirementsFor(['core', 'app', 'test'], 'darwin').map((r) => r.packages.brew);
  expect(installCommand('brew', packages, false)).toBe('brew install tmux');
});

describe.runIf(process.platform === 'linux')('on a Linux that lacks tmux and a compiler', () => {
  const OK = '#!/bin/sh\n';
  function system(uid: number, programs: Record<string, string>) {
    const folder = scratch({ make: OK, python3: OK, ps: OK, git: OK, ...programs });
    vi.stubEnv('PATH', folder);
    vi.spyOn(process, 'getuid').mockReturnValue(uid);
    return folder;
  }

  test.each([
    ['apt-get', 1000, 'sudo apt-get update && sudo apt-get install --no-install-recommends tmux g++'],
    ['dnf', 1000, 'sudo dnf install tmux gcc-c++'],
    ['dnf', 0, '  dnf install tmux gcc-c++'],
    ['pacman', 1000, 'sudo pacman -S --needed tmux gcc'],
    ['zypper', 1000, 'sudo zypper install tmux gcc-c++'],
    ['other', 0, 'lacks tmux, c++. Install them'],
  ])('with %s, user %i is told: %s', async (manager, uid, advice) => {
    system(uid, { [manager]: OK });
    await expect(systemStep(['core']).run()).rejects.toThrow(advice);
  });

  test('a library goes by its t64 name where apt has one', async () => {
    system(1000, {
      'apt-get': OK,
      'apt-cache': '#!/bin/sh\n[ "$2" = libasound2t64 ] && echo Package',
      ldconfig: "#!/bin/sh\nprintf '\\tlibnss3.so (libc6) => /lib/libnss3.so\\n'",
    });
    await expect(systemStep(['app']).run()).rejects.toThrow('recommends libgtk-3-0 libasound2t64 libgbm1');
  });

  test('root gets them from apt', async () => {
    const folder = system(0, {
      'apt-get': `#!/bin/sh
        cd "$PATH" && echo "$*" >> log
        case "$*" in *install*) /bin/cp make tmux; /bin/cp make c++; esac`,
    });
    const step = systemStep(['core']);
    expect(step.isDone()).toBe(false);
    await step.run();
    expect(readFileSync(join(folder, 'log'), 'utf8')).toMatch(/update\n.*install -y .* tmux g\+\+\n$/);
    expect(step.isDone()).toBe(true);
  });

  test('an install that brought nothing is a failure', async () => {
    system(0, { 'apt-get': OK });
    await expect(systemStep(['core']).run()).rejects.toThrow('Still missing after apt-get: tmux, c++');
  });
});
