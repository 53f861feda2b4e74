import { delimiter, sep } from 'node:path';

/**
 * The environment as it was before `npm run`. Loops inherit it, and in them `node` and `claude` have to be
 * the user's own, not this project's, and `npm` must not take this project's settings.
 */
export function userEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.entries(env).filter(
    // Windows spells it Path, which must not stay beside the PATH below.
    ([name]) =>
      !/^(npm_.*|INIT_CWD|NODE|ELECTRON_RUN_AS_NODE)$/.test(name) && !(sep === '\\' && name === 'Path'),
  );
  const folders = env.PATH?.split(delimiter) ?? [];
  // npm puts its folders in front, and this one last among them.
  const lastOfNpm = folders.findLastIndex((folder) => folder.endsWith(`${sep}node-gyp-bin`));
  return { ...Object.fromEntries(kept), PATH: folders.slice(lastOfNpm + 1).join(delimiter) };
}
