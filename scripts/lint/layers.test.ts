import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';
import config from '../../eslint.config.ts';
import { root } from '../lib/paths.ts';

// The project's own config. Types are off only because these files do not exist.
const eslint = new ESLint({
  cwd: root,
  overrideConfigFile: true,
  overrideConfig: [...config, tseslint.configs.disableTypeChecked],
});

async function violations(filePath: string, code: string) {
  const [result] = await eslint.lintText(code, { filePath });
  expect(result?.fatalErrorCount).toBe(0);
  return result?.messages.filter(({ ruleId }) => /layers|no-restricted/.test(ruleId ?? ''));
}

test.each([
  ['kernel/core/a.ts', 'import "../store/b.ts"'],
  ['kernel/contract/a.ts', 'import type { B } from "../core/b.ts"'],
  ['kernel/loop/deep/a.ts', 'export * from "../../session/b.ts"'],
  ['kernel/session/a.ts', 'export { b } from "../goal/b.ts"'],
  ['kernel/fleet/a.ts', 'await import("../cli/b.ts")'],
  ['kernel/mux/a.ts', 'type B = import("../claude/b.ts").B'],
  ['kernel/store/a.ts', 'import "../mux/b.ts"'],
  ['kernel/cli/a.ts', 'import "../../scripts/b.ts"'],
  ['kernel/cli/a.ts', 'import "electron"'],
  ['kernel/fleet/a.ts', 'import "electron/main"'],
  ['kernel/misc/a.ts', ''],
  ['main/a.ts', 'import "../kernel/cli/b.ts"'],
  ['renderer/a.tsx', 'import "../kernel/core/b.ts"'],
  ['renderer/a.tsx', 'import "node:fs"'],
  ['preload/a.ts', 'import "../main/b.ts"'],
  ['kernel/core/a.ts', 'import "node:path"'],
  ['kernel/contract/a.ts', 'import "fs"'],
  ['kernel/core/a.ts', 'Date.now()'],
  ['kernel/core/a.ts', 'const { now } = Date'],
  ['kernel/core/a.ts', 'new Date()'],
  ['kernel/core/a.ts', 'Math.random()'],
  ['kernel/core/deep/a.ts', 'setTimeout(f, 1)'],
  ['kernel/contract/a.ts', 'process.env'],
])('%s may not have: %s', async (file, code) => {
  expect(await violations(file, code)).toHaveLength(1);
});

test.each([
  ['kernel/cli/a.ts', 'import "../fleet/b.ts"; import "../contract/b.ts"; import "../../package.json"'],
  ['main/a.ts', 'import "electron"; import "../kernel/mux/b.ts"'],
  ['kernel/fleet/demo/a.ts', 'import "../b.ts"; import "../../session/b.ts"'],
  ['kernel/claude/a.ts', 'import "../store/b.ts"; import "node:fs"; Date.now()'],
  ['kernel/core/a.ts', 'import "xstate"; import "../contract/b.ts"; new Date(0)'],
  ['renderer/a.tsx', 'import "../kernel/contract/b.ts"; import "./b.css"'],
  ['preload/a.ts', 'import "electron"; import "../kernel/contract/b.ts"'],
  ['kernel/core/a.test.ts', 'import "node:fs"; import "../cli/b.ts"; Date.now()'],
])('%s may have: %s', async (file, code) => {
  expect(await violations(file, code)).toEqual([]);
});
