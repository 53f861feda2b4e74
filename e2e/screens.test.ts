// The screen reader, on screens of the real Claude Code recorded at widths that the fixtures do not have.
import { expect, test } from 'vitest';
import { IMPATIENT, SERVER_ERROR, SUBSCRIPTION, usageLimit } from './support/failures.ts';
import { createWorld, gate, until } from './support/world.ts';

test.each([40, 61, 200])('classify --screen reads every state at %i columns', async (columns) => {
  const world = await createWorld();
  const env = { ...IMPATIENT, ...SUBSCRIPTION };
  const loop = await world.start('narrow', ['--zen', '--', '--permission-mode', 'default'], { env });
  loop.tmux('resize-window', '-x', String(columns), '-y', '40');
  await until('the redraw', () => loop.screen().split('\n').includes('─'.repeat(columns)));
  /** `settled` is what proves the state without the classifier. */
  const reads = async (screen: string, settled: RegExp) => {
    await until(`the screen to match ${settled}`, () => settled.test(loop.screen().replace(/\s+/g, ' ')));
    const classify = () =>
      world.json([
        'classify',
        '--screen',
        world.write('capture.ansi', loop.tmux('capture-pane', '-p', '-e')),
      ]);
    // A frame can be caught half drawn.
    await expect.poll(classify, { timeout: 30_000 }).toMatchObject({ screen });
  };
  await reads('ready', /mode on/);
  loop.type('a draft that is long enough to wrap at the narrower widths, and more');
  await reads('draft', /and more/);

  const stream = gate();
  world.steps.push({ text: 'Streaming now.\n\nAPI Error: 529 quoted.\n\n', hold: stream.hold });
  loop.press('Enter');
  await reads('busy', /Streaming now/);
  stream.open();
  await reads('ready', /· done/);

  world.steps.push({ tool: { name: 'Bash', input: { command: 'touch marker' } } });
  await loop.submit('a tool');
  await reads('dialog', /1\. Yes/);
  loop.press('Escape');
  await reads('ready', /Interrupted/);

  world.script = () => SERVER_ERROR;
  await loop.submit('an error');
  await reads('error', /API Error: 500/);
  world.script = () => usageLimit(Math.ceil(Date.now() / 1000) + 7200);
  await loop.submit('a limit');
  await reads('limit', /hit your 5-hour limit/);
});
