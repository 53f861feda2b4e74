import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface Step {
  name: string;
  isDone(): boolean;
  run(): Promise<void>;
}

/** Runs the steps that are not done, in order, and resolves to their names. */
export async function runSteps(steps: readonly Step[]): Promise<string[]> {
  const ran = [];
  for (const step of steps) {
    if (step.isDone()) continue;
    console.log(`==> ${step.name}`);
    await step.run();
    ran.push(step.name);
  }
  return ran;
}

interface Recipe {
  name: string;
  /** Kept among the step's outputs, so that deleting them deletes it too. */
  stamp: string;
  inputs(): string;
  outputs: readonly string[];
  run(): Promise<void>;
}

/** A step that is done once it has run to its end on the present inputs. */
export function stamped(recipe: Recipe): Step {
  const { name, stamp, outputs } = recipe;
  return {
    name,
    isDone: () =>
      [stamp, ...outputs].every((path) => existsSync(path)) &&
      readFileSync(stamp, 'utf8') === recipe.inputs(),
    async run() {
      // Read first: an edit made during the run has to cause another.
      const inputs = recipe.inputs();
      rmSync(stamp, { force: true });
      await recipe.run();
      mkdirSync(dirname(stamp), { recursive: true });
      writeFileSync(stamp, inputs);
    },
  };
}

/** A digest of the names and contents of these files and folders. Those that are absent count as empty. */
export function digestOf(paths: readonly string[]): string {
  const hash = createHash('sha256');
  const add = (path: string): void => {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (stat?.isDirectory()) for (const entry of readdirSync(path).sort()) add(join(path, entry));
    else if (stat) hash.update(`${path}\0${stat.size}\0`).update(readFileSync(path));
  };
  for (const path of paths) add(path);
  return hash.digest('hex');
}
