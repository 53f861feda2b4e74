import type { Linter } from 'eslint';

const message = 'This layer has no I/O, clock or randomness of its own: take it as an argument.';

const GLOBALS = [
  ...['setTimeout', 'setInterval', 'setImmediate', 'clearTimeout', 'clearInterval', 'clearImmediate'],
  ...['process', 'performance', 'crypto', 'fetch', 'require', 'global', 'globalThis'],
];

export const purity: Linter.RulesRecord = {
  'no-restricted-globals': ['error', ...GLOBALS.map((name) => ({ name, message }))],
  'no-restricted-properties': [
    'error',
    { object: 'Date', property: 'now', message },
    { object: 'Math', property: 'random', message },
    { object: 'Temporal', property: 'Now', message },
  ],
  'no-restricted-syntax': [
    'error',
    { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message },
    { selector: 'CallExpression[callee.name="Date"]', message },
  ],
};
