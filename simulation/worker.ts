// A thread of `npm run simulate`: takes seeds, and gives back their nights.
import { parentPort } from 'node:worker_threads';
import { runNight } from './night.ts';

parentPort?.on('message', (seed: number) => {
  void runNight(seed).then((result) => parentPort?.postMessage(result));
});
