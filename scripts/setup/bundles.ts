import { join } from 'node:path';
import { targets } from '../build/targets.ts';
import { dist, proxyBinary, root } from '../lib/paths.ts';
import { digestOf, stamped, type Step } from './steps.ts';

const SOURCES = ['kernel', 'main', 'preload', 'renderer', 'resources', 'scripts/build'];
const SETTINGS = ['package.json', 'package-lock.json', 'tsconfig.json'];

export const bundlesStamp = join(dist, '.stamp');

export function bundlesStep(): Step {
  return stamped({
    name: 'Bundles',
    stamp: bundlesStamp,
    inputs: () => digestOf([...[...SOURCES, ...SETTINGS].map((path) => join(root, path)), proxyBinary]),
    outputs: Object.values(targets)
      .flatMap(({ bundle, copy }) => [bundle, copy])
      .flatMap((output) => (output ? [join(dist, output.to)] : [])),
    async run() {
      // Loaded late: an earlier step may still have had to install esbuild's binary.
      const { build } = await import('../build/build.ts');
      await build();
    },
  });
}
