import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { InboxSource } from './inbox-source.ts';

test('an item that an earlier kernel delivered goes back to the head of the queue, once', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'inbox-'));
  const [earlier, later] = [new InboxSource(dir, () => undefined), new InboxSource(dir, () => undefined)];
  onTestFinished(() => {
    for (const source of [earlier, later]) source.close();
    rmSync(dir, { recursive: true });
  });
  earlier.add('first');
  earlier.add('second');
  const work = await earlier.peek();
  earlier.delivered(work.ref);
  later.restore(work);
  later.restore(work);
  expect([later.queued, await later.peek()]).toEqual([2, work]);
});
