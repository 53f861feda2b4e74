import { expect, test } from 'vitest';
import { DROPPED, IMPATIENT } from './support/failures.ts';
import { bash, createGoalWorld } from './support/goals.ts';
import { gate, until } from './support/world.ts';

test('an answer whose connection drops is priced once, and its cost stays the headroom', async () => {
  const { world, steps, agent, define, follow } = await createGoalWorld();
  const { hold, open } = gate();
  // These cost $0.42 and $0.47, which leaves $0.31.
  steps.push({ ...bash('ls'), inputTokens: 104_900 }, { ...DROPPED, hold, inputTokens: 117_400 });
  agent.script = () => ({ ...bash('ls'), inputTokens: 117_400 });
  const file = define('cut', { guardrails: { budget: { usd_ceiling: 1.2 } } });
  const run = follow('cut', ['run', file], { env: IMPATIENT });
  await until('the second request', () => world.requests.filter(({ kind }) => kind === 'main').length === 2);
  // A reset can discard what Claude has not read yet, and then there is no answer to price.
  await until('its price', () => world.loop('cut').events('spend').length === 2);
  open();
  const { loop, status } = await run;
  expect(status).toMatchObject({ outcome: 'budget', spendUsd: 0.89 });
  expect(world.requests.filter(({ kind }) => kind === 'main')).toHaveLength(2);
  expect(loop.events('spend').map(({ usd }) => usd)).toEqual([0.42, 0.47]);
});
