import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { SYSTEM_NODE_FOLDER } from '../../scripts/package/git-install.ts';
import { createUsersWorld, doctor, wake } from './user.ts';

test('installed by npm from a git URL with no Rust, a loop wakes, and doctor says how to add the proxy', async () => {
  const command = process.env.CLAUDE_LOOP_NPM_COMMAND ?? '';
  const installed = join(realpathSync(command), '../..');
  const paths = readdirSync(join(command, '../../..'), { recursive: true, encoding: 'utf8' });
  expect(paths.filter((path) => /@anthropic-ai|claude-loop\/dist\/.*\.map$/.test(path))).toEqual([]);

  const world = await createUsersWorld(dirname(command), SYSTEM_NODE_FOLDER);
  const { pids } = await wake(await world.start('api'), 'a first task');
  expect(pids.proxy).toBeNull();
  await world.ok(['validate', join(installed, 'resources/loops/fix-tests.loop.ts')]);

  const checks = await doctor(world);
  expect(checks.PATH.status).toBe('ok');
  expect(checks.proxy.fix).toContain(`cd ${installed}/proxy-rs && cargo build`);
  expect(existsSync(join(installed, 'proxy-rs/src/main.rs'))).toBe(true);
});
