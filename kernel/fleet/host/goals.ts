import { goalChannels } from '../../contract/channels/goals.ts';
import { answerGate } from '../goals/answer-gate.ts';
import { goalChanges } from '../goals/diff.ts';
import { allRuns, readTrace } from '../trace/trace.ts';
import { feature } from './feature.ts';

export const goalsFeature = feature(goalChannels, ({ root, env }) => ({
  'goal.runs': () => allRuns(root),
  'goal.trace': ({ name, run }) => readTrace(root, name, { run, limit: 0 }),
  'goal.diff': ({ name }) => goalChanges(root, env, name),
  'goal.approve': ({ name, fingerprint }) => answerGate(root, env, name, 'approve', fingerprint),
  'goal.reject': ({ name, fingerprint }) => answerGate(root, env, name, 'reject', fingerprint),
}));
