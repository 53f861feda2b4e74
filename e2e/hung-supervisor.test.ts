import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sigkill } from './support/goals.ts';
import { alive, createWorld, until, type World } from './support/world.ts';

const REPLACED_MS = 150_000;

/** Has the daemon read a pipe that nobody writes to, as it might a file on a server that has gone. Gives its pid. */
async function hangDaemon(world: World): Promise<number> {
  const pid = await until('the daemon', async () => (await world.json(['daemon', 'status'])).pid);
  const [draft, folder] = [join(world.dir, 'stuck'), join(world.root, 'stuck')];
  mkdirSync(draft);
  execFileSync('mkfifo', [join(draft, 'plate.json')]);
  renameSync(draft, folder);
  const writer = await until('the daemon to open the pipe', () => {
    try {
      return openSync(join(folder, 'plate.json'), constants.O_WRONLY | constants.O_NONBLOCK);
    } catch {
      return null;
    }
  });
  onTestFinished(() => closeSync(writer));
  rmSync(folder, { recursive: true });
  return pid;
}

test('a hung supervisor is replaced, and a kernel that has died meanwhile comes back', async () => {
  const world = await createWorld();
  const [witness, loop] = [await world.start('witness'), await world.start('patient', ['--force'])];
  await witness.idle();
  const dead = (await loop.idle()).pids.kernel;
  const hung = await hangDaemon(world);
  expect(sigkill(dead)).toBe(true);

  await until('the end of the hung daemon', () => !alive(hung), REPLACED_MS);
  await until('another kernel', () => loop.published().pids.kernel !== dead);
  await loop.send('after the hang');
  await world.received('after the hang');
});

test('daemon stop ends a hung daemon, when no loop is there to do it', async () => {
  const world = await createWorld();
  await world.ok(['daemon', 'start']);
  const hung = await hangDaemon(world);
  await world.ok(['daemon', 'stop']);
  expect(alive(hung)).toBe(false);
});
