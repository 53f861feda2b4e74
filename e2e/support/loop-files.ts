// Definitions in the two formats, with the keys and shapes of the looplens and Automated manuals.

export const LOOPLENS_LOOP = `// loops/mend.loop.ts
import { defineLoop } from "@looplens/core";

export default defineLoop({
  name: "mend-the-suite",
  goal: "Leave no test failing, and none weakened.",
  prompt: (ctx) => ctx.iter === 1
    ? "Begin with the first failure."
    : \`You last said: "\${ctx.lastResultText}". Take the next failure.\`,
  allowedTools: ["Bash", "Read", "Edit", "Grep", "Glob"],
  permissionMode: "acceptEdits",
  maxIterations: 8,
  budgetUsd: 5, // for the whole run
  progressSignal: (ctx) => (ctx.lastResultText.match(/(\\d+)\\s+failing/)?.[1] ?? "0"),
  stop: [
    { kind: "predicate", name: "green", fn: (ctx) => /all tests passing/i.test(ctx.lastResultText) },
  ],
});
`;

export const AUTOMATED_LOOP = `name: my-loop
goal: |
  Make the check pass.
strategy:
  type: continuous_work        # one of four
runner:
  backend: cli
  model: claude-opus-4-8
  permission_mode: dontAsk
  allowed_tools: [Read, Edit, "Bash(make test*)"]
verifier:
  type: shell
  command: "make test"
  signal_command: "..."
guardrails:
  max_iterations: 40
  budget: { usd_ceiling: 10.00 }
  no_progress: { ticks: 3 }
  human_gate: { "on": [merge] }
state:
  git: { enabled: true, branch: automated/my-loop, state_path: .automated/my-loop }
  worktrees: false
`;
