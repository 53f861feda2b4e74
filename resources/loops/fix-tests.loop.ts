// Works through the failures of `npm test`, one in each iteration.
import { defineLoop } from 'claude-loop';

export default defineLoop({
  name: 'fix-tests',
  goal: 'Get `npm test` to pass by fixing the code. Every test must stay as strict as it is.',
  prompt: ({ iter }) =>
    iter === 1
      ? 'Start with the first failure. Find out why it happens before you change anything.'
      : `This is round ${iter}. If your last fix did not help, undo it. Then take the next failure.`,
  stop: [{ kind: 'command', name: 'tests', command: 'npm test' }],
  maxIterations: 10,
  budgetUsd: 5,
});
