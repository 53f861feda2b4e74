// npm runs this when it installs from a git URL, and after `npm install` in a clone.
import { rmSync } from 'node:fs';
import { Failure, main } from './bootstrap/process.js';
import { build } from './build/build.ts';
import { targets } from './build/targets.ts';
import { bundlesStamp } from './setup/bundles.ts';
import { proxyStep } from './setup/rust.ts';
import { runSteps } from './setup/steps.ts';

/** Sessions and watches work without the proxy, except on Windows, and the command says how to add it. */
async function buildsProxy(): Promise<boolean> {
  try {
    await runSteps([proxyStep()]);
    return true;
  } catch (error) {
    if (!(error instanceof Failure) || process.platform === 'win32') throw error;
    console.warn(`Going on without the proxy. ${error.message}`);
    return false;
  }
}

await main(async () => {
  const withProxy = await buildsProxy();
  rmSync(bundlesStamp, { force: true });
  await build(Object.keys(targets).filter((name) => withProxy || name !== 'proxy'));
});
