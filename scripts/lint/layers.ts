// The lint rule that keeps imports running one way.
import { isBuiltin } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import type { Rule } from 'eslint';
import { root } from '../lib/paths.ts';

/** From the top. A layer may import those in later rows, and not those beside it. */
const ROWS = [
  ['simulation'],
  ['kernel/cli', 'main'],
  ['kernel/fleet'],
  ['kernel/session', 'kernel/watch', 'kernel/goal'],
  ['kernel/loop'],
  ['kernel/claude', 'kernel/mux', 'kernel/sources'],
  ['kernel/store'],
  ['kernel/core'],
  ['kernel/contract'],
];
const SANDBOXED = ['renderer', 'preload'];
const PURE = ['kernel/core', 'kernel/contract'];
const DATA = ['resources', 'package.json'];

function layerOf(file: string): string {
  const parts = relative(root, file).split(sep);
  return parts.slice(0, parts[0] === 'kernel' ? 2 : 1).join('/');
}

/** Null for a folder that has no place among the layers. */
function layersBelow(layer: string): string[] | null {
  if (SANDBOXED.includes(layer)) return ['kernel/contract'];
  const row = ROWS.findIndex((layers) => layers.includes(layer));
  return row < 0 ? null : ROWS.slice(row + 1).flat();
}

function problemWith(file: string, specifier: string): string | null {
  const from = layerOf(file);
  if (/^[./]/.test(specifier)) {
    const to = layerOf(resolve(dirname(file), specifier));
    const allowed = [from, ...DATA, ...(layersBelow(from) ?? [])];
    return allowed.includes(to) ? null : `${from} may not import ${to}.`;
  }
  if (/^electron(\/|$)/.test(specifier) && from !== 'main' && from !== 'preload') {
    return `${from} runs without Electron.`;
  }
  if (isBuiltin(specifier) && [...PURE, ...SANDBOXED].includes(from)) {
    return `${from} may not import Node's modules.`;
  }
  return null;
}

const IMPORTS =
  ':matches(ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration, TSImportType)' +
  ' > Literal.source';

export const layers: Rule.RuleModule = {
  meta: { type: 'problem', schema: [] },
  create: (context) => ({
    Program(node) {
      const layer = layerOf(context.filename);
      if (!layersBelow(layer)) {
        context.report({ node, message: `${layer} is not a layer. Add it in scripts/lint/layers.ts.` });
      }
    },
    [IMPORTS](node: Rule.Node & { value: unknown }) {
      const message = problemWith(context.filename, String(node.value));
      if (message) context.report({ node, message });
    },
  }),
};
