// npm run build [-- NAME...]
import { rmSync } from 'node:fs';
import { main } from './bootstrap/process.js';
import { build } from './build/build.ts';
import { bundlesStamp } from './setup/bundles.ts';
import { proxyStep } from './setup/rust.ts';
import { runSteps } from './setup/steps.ts';

await main(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : undefined;
  if (!names || names.includes('proxy')) await runSteps([proxyStep()]);
  // Set-up's record of what dist/ was built from may be about to become untrue.
  rmSync(bundlesStamp, { force: true });
  const changed = await build(names);
  console.log(changed.length > 0 ? `Built ${changed.join(', ')}.` : 'Nothing changed.');
});
