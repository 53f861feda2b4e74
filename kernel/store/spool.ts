import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type ToKernel, toKernelSchema } from '../contract/messages.ts';
import { namesIn, readJson } from './files.ts';

/** Hands over, oldest first, what hooks and the proxy left while no kernel answered. */
export function drainSpool(dir: string, take: (message: ToKernel) => void): void {
  for (const name of namesIn(dir)) {
    const message = readJson(join(dir, name), toKernelSchema);
    if (message !== null) take(message);
    rmSync(join(dir, name), { force: true });
  }
}
