import { expect, test } from 'vitest';
import { DROPPED, IMPATIENT } from './support/failures.ts';
import { bash, createGoalWorld } from './support/goals.ts';

test('an answer whose connection drops is priced once, and its cost stays the headroom', async () => {
  const { world, steps, agent, define, follow } = await createGoalWorld();
  // These cost $0.42 and $0.47, which leaves $0.31.
  steps.push({ ...bash('ls'), inputTokens: 104_900 }, { ...DROPPED, inputTokens: 117_400 });
  agent.script = () => ({ ...bash('ls'), inputTokens: 117_400 });
  const file = define('cut', { guardrails: { budget: { usd_ceiling: 1.2 } } });
  const { loop, status } = await follow('cut', ['run', file], { env: IMPATIENT });
  expect(status).toMatchObject({ outcome: 'budget', spendUsd: 0.89 });
  expect(world.requests.filter(({ kind }) => kind === 'main')).toHaveLength(2);
  expect(loop.events('spend').map(({ usd }) => usd)).toEqual([0.42, 0.47]);
});
