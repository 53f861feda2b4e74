// Builds what SPEC.md describes, in a worktree. It ends when the tests pass and a grader finds the spec met.
import { defineLoop } from 'claude-loop';

export default defineLoop({
  name: 'build-from-spec',
  goal: 'Build the program that SPEC.md describes, with tests that `npm test` runs. Do not edit SPEC.md.',
  prompt: ({ iter }) =>
    iter === 1
      ? 'Turn SPEC.md into a checklist in PLAN.md, then build its first item, with a test.'
      : 'Build the next open item of PLAN.md, with a test, and tick it off once that test passes.',
  extraTools: ['Bash(npm install*)', 'Bash(npm run *)', 'Bash(node *)', 'Bash(mkdir *)'],
  stop: [
    { kind: 'command', name: 'tests', command: 'npm test' },
    {
      kind: 'grader',
      name: 'spec',
      rubric:
        'The share of the requirements in SPEC.md that are both built and tested. A stub counts for nothing.',
      threshold: 90,
    },
  ],
  stopWhen: 'all',
  maxIterations: 40,
  budgetUsd: 25,
  iterationBudgetUsd: 4,
  state: { worktrees: true },
});
