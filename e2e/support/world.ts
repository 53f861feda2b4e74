import { onTestFailed, onTestFinished } from 'vitest';
import { openWorld } from './open-world.ts';

export * from './open-world.ts';

/** Makes a world that ends with the current test. */
export async function createWorld() {
  const world = await openWorld();
  let lastSight = '';
  onTestFailed(() => console.log(lastSight));
  onTestFinished(async ({ task }) => {
    try {
      if (task.result?.state === 'fail') lastSight = world.describe();
    } catch {
      // The test failed before it made a state root.
    }
    await world.destroy();
  });
  return world;
}

/** A promise for a step's `hold`, and the function that lets the stream finish. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers<unknown>();
  return { hold: promise, open: () => resolve(null) };
}
