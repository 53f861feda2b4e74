import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorld, TMUX } from './support/world.ts';

test('config says where each value came from: flags, then environment, then the nearest file', async () => {
  const world = await createWorld();
  const file = world.write(
    '.aiball.yaml',
    '\uFEFFautopoll:\r\n  enabled: true\r\nclaude_loop:\r\n  interval_seconds: "45"\r\n  presence_hold_seconds: PT5M\r\n  wait: yes\r\n  boot_grace_seconds: 90s\r\n',
  );
  const cwd = join(world.write('src/deep/file', ''), '..');
  const { settings, file: found } = await world.json(['config', '--no-wait'], {
    cwd,
    env: { CL_INTERVAL: '2m', CL_WAIT: '1' },
  });
  expect(found).toBe(file);
  expect(settings).toMatchObject({
    wait: { value: false, source: 'flag (CL_WAIT)' },
    interval_seconds: { value: 120, source: 'environment (CL_INTERVAL)' },
    presence_hold_seconds: { value: 300, source: `${file}:5` },
    boot_grace_seconds: { value: 90, source: `${file}:7` },
    afk_key: { value: 'f9', source: 'default' },
    'consumer.agent': { value: 'project-claude' },
  });
  expect(await world.ok(['config'])).toMatch(/interval_seconds +45 +\S+\.aiball\.yaml:4/);

  world.write('.aiball.yaml', 'claude_loop:\n  intervall_seconds: 5\n');
  expect(await world.run([])).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/\.aiball\.yaml:2: .*Did you mean interval_seconds\?\n$/),
  });
});

test('permission_mode reaches Claude, and an unattended loop that will prompt gets a warning', async () => {
  const world = await createWorld();
  const start = async (name: string, args: string[] = []) => {
    const { stderr } = await world.run(['start', name, '--force', ...args]);
    return { warned: stderr.includes('will stall'), screen: world.loop(name).screen() };
  };
  expect(await start('own-default')).toEqual({
    warned: false,
    screen: expect.stringContaining('auto mode on'),
  });
  world.write('.claude-loop.yaml', 'claude_loop:\n  permission_mode: acceptEdits\n  proxy_impl: python\n');
  expect(await start('from-file')).toEqual({
    warned: true,
    screen: expect.stringContaining('accept edits on'),
  });
  expect(await start('from-claude-flag', ['--', '--permission-mode', 'dontAsk'])).toMatchObject({
    warned: false,
  });
  expect((await world.run(['start', 'notice', '--force'])).stderr).toContain('no Python proxy');
  expect(await world.loop('notice').status()).toMatchObject({ guard: 'proxy' });
});

test('CL_CLAUDE_CMD and MUX_CMD replace the programs, and afk_key the key', async () => {
  const world = await createWorld();
  const mux = world.write(
    'my mux',
    `#!/bin/sh\necho used >> '${world.project}/mux.log'\nexec ${TMUX} "$@"\n`,
    0o700,
  );
  const env = {
    MUX_CMD: mux,
    CL_CLAUDE_CMD: 'VIA=wrapper claude --permission-mode plan',
    CL_AFK_KEY: 'ctrl+g',
    CL_PERMISSION_MODE: 'auto',
  };
  const { stderr } = await world.run(['start', 'wrapped'], { env });
  expect(stderr).toContain('permission mode plan');
  const loop = world.loop('wrapped');
  expect(loop.screen()).toContain('plan mode on');
  expect(readFileSync(`/proc/${(await loop.status()).pids.claude}/environ`, 'utf8')).toContain('VIA=wrapper');
  expect(readFileSync(join(world.project, 'mux.log'), 'utf8')).toContain('used');
  loop.press('C-g');
  expect(await loop.until('the hold', ({ afk }) => afk.mode === 'hold')).toMatchObject({
    afkKey: 'ctrl+g',
    presence: 'wait',
  });
});
