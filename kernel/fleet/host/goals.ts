import { goalChannels } from '../../contract/channels/goals.ts';
import { LoopError } from '../../contract/errors.ts';
import { goalChanges } from '../goal-diff.ts';
import { resumeGoal, type ResumeOptions } from '../goals.ts';
import { openLoop } from '../loops.ts';
import { allRuns, readTrace } from '../trace/trace.ts';
import { feature } from './feature.ts';

export const goalsFeature = feature(goalChannels, ({ root, env }) => {
  async function answerGate(name: string, fingerprint: string, answer: ResumeOptions): Promise<void> {
    // A page can be behind, and must never answer for a call that its user has not seen.
    if (openLoop(root, name).status.goal?.gate?.fingerprint !== fingerprint)
      throw new LoopError(`That call of ${name} no longer waits for approval. Look at the run again.`);
    await resumeGoal(root, env, name, answer);
  }
  return {
    'goal.runs': () => allRuns(root),
    'goal.trace': ({ name, run }) => readTrace(root, name, { run, limit: 0 }),
    'goal.diff': ({ name }) => goalChanges(root, env, name),
    'goal.approve': ({ name, fingerprint }) => answerGate(name, fingerprint, { approve: true }),
    'goal.reject': ({ name, fingerprint }) => answerGate(name, fingerprint, { reject: true }),
  };
});
