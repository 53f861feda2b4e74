import { isBuiltin } from 'node:module';
import type { Plugin } from 'esbuild';

/** A module with the same exports, of which the bundler keeps those that are used. */
function standIn(path: string): string {
  const load = `const own = /* @__PURE__ */ process.getBuiltinModule(${JSON.stringify(path)});`;
  const names = Object.keys(process.getBuiltinModule(path) ?? {}).filter((name) => /^\w+$/.test(name));
  const exports = names.map(
    (name) => `const _${name} = /* @__PURE__ */ (() => own.${name})(); export { _${name} as ${name} };`,
  );
  return [load, 'export default own;', ...exports].join('\n');
}

/**
 * Loads one of Node's own modules only when the code that uses it first runs. An ES import would load them
 * all at start-up, and read every getter of each: `node:http` alone then brings the whole of `fetch` along.
 */
export const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup(build): void {
    build.onResolve({ filter: /^[a-z_:/\d]+$/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({ contents: standIn(path) }));
  },
};
