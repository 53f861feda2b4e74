import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../scripts/lib/scratch.ts';
import { callLoopFunction } from '../kernel/goal/definitions/code.ts';

const PATIENT_MS = 20_000;

function loopFile(body: string, others: Record<string, string> = {}, head = '') {
  const text = `import { defineLoop } from '@looplens/core';${head}\nexport default defineLoop({\n${body}\n});\n`;
  return join(scratch({ 'a.loop.ts': text, ...others }), 'a.loop.ts');
}

test('a function gets its context, in a CommonJS package and whatever it prints', async () => {
  const file = loopFile(
    'async prompt(ctx: { iter: number; lastResultText: string }) { console.log("{noise"); setInterval(() => 0, 99); return `${Tone.Kind} ${word} ${ctx.iter} ${ctx.lastResultText.length}`; }',
    { 'package.json': '{"type":"commonjs"}', 'words.ts': 'export const word: string = "round";' },
    'import { word } from "./words"; enum Tone { Kind = "Please" }',
  );
  const ctx = { iter: 2, lastResultText: 'x'.repeat(300_000) };
  expect(await callLoopFunction(file, 'prompt', ctx, PATIENT_MS)).toEqual({
    value: 'Please round 2 300000',
    fault: null,
  });
});

test('only a plain true passes a predicate, and a signal is always text', async () => {
  const file = loopFile(
    'progressSignal: () => 7, stop: [{ fn: () => true }, { fn: () => {} }, { fn: () => "false" }]',
  );
  const stop = (index: number) => callLoopFunction(file, { stop: index }, {}, PATIENT_MS);
  expect((await stop(0)).value).toBe(true);
  expect((await stop(1)).value).toBe(false);
  expect(await stop(2)).toEqual({ value: null, fault: expect.stringContaining('true or false') });
  expect((await stop(3)).fault).toContain('no longer a function');
  expect((await callLoopFunction(file, 'progressSignal', {}, PATIENT_MS)).value).toBe('7');
});

test.each([
  ['\n\nprompt: () => { throw new Error("no\\nluck"); }', /a\.loop\.ts:5: prompt failed: no luck$/],
  ['\nprompt: () => {{', /a\.loop\.ts:\d: prompt failed/],
  ['prompt: () => process.exit(3)', /ended the process with code 3/],
  ['prompt: () => ""', /must return text/],
  ['prompt: () => "x".repeat(2e6)', /more than 1 MB/],
])('%s is a fault', async (body, fault) => {
  expect((await callLoopFunction(loopFile(body), 'prompt', {}, PATIENT_MS)).fault).toMatch(fault);
});

test.each(['{ for (;;); }', 'new Promise(() => {})'])('a function that hangs times out: %s', async (body) => {
  expect((await callLoopFunction(loopFile(`prompt: () => ${body}`), 'prompt', {}, 500)).fault).toMatch(
    /timed out/,
  );
});
