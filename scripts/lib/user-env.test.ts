import { expect, test } from 'vitest';
import { userEnv } from './user-env.ts';

test("what npm added is dropped, and the user's own is kept", () => {
  const own = { PATH: '/home/dev/node_modules/.bin:/usr/bin', NODE_OPTIONS: '-r x', NPM_TOKEN: 'made-up' };
  const PATH = `/app/node_modules/.bin:/node_modules/.bin:/npm/lib/node-gyp-bin:${own.PATH}`;
  expect(userEnv({ ...own, PATH, npm_config_prefix: '/usr', ELECTRON_RUN_AS_NODE: '1' })).toEqual(own);
  expect(userEnv(own)).toEqual(own);
});
