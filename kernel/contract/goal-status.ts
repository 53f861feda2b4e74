import * as z from 'zod';
import { taskStateSchema } from './backlog.ts';
import {
  capSchema,
  denialSchema,
  flagSchema,
  gatedCallSchema,
  simSchema,
  stuckSignalSchema,
  tokensSchema,
  verdictSchema,
} from './goal-events.ts';

/**
 * Where a goal's work is kept. The commands are for a shell in the loop's folder, and null where they do not
 * apply.
 */
const workSchema = z.object({
  item: z.string().nullable(),
  /** The task's number, as in `reviewable`. */
  id: z.int().optional(),
  /** The branch that it has landed on. */
  landedOn: z.string().optional(),
  /** Why it could not land, while its agent has yet to mend that. */
  conflict: z.string().optional(),
  folder: z.string(),
  /** True when the work is in its own worktree, and not in the user's folder. */
  isolated: z.boolean(),
  branch: z.string().nullable(),
  review: z.string().nullable(),
  take: z.string().nullable(),
  discard: z.string().nullable(),
});
export type Work = z.infer<typeof workSchema>;

/**
 * The `goal` part of a loop's status. The spend, the outcome and why it ended (`detail`) are in the status
 * itself.
 */
export const goalStatusSchema = z.object({
  goalId: z.string(),
  /** The first line of the goal. */
  goal: z.string(),
  sourceFile: z.string().nullable(),
  backend: z.string(),
  strategy: z.string(),
  sim: simSchema.nullable(),
  /** The iteration under way, or else the last one. */
  iteration: z.int(),
  maxIterations: z.int(),
  budgetUsd: z.number(),
  /** What must be free under the budget for another request. */
  headroomUsd: z.number().default(0),
  maxTokens: z.int().nullable().default(null),
  maxWallSeconds: z.number().nullable().default(null),
  spentCap: capSchema.optional(),
  /** The part of the spend that was assumed after crashes. */
  assumedUsd: z.number(),
  tokens: tokensSchema,
  stage: z.string().nullable(),
  lastVerdict: verdictSchema.nullable(),
  /** Why a pass is in doubt, for the goal or any of its items. Empty for an honest pass. */
  flags: z.array(flagSchema).default([]),
  /** What is probably not as the user meant it, such as uncommitted files that the worktree lacks. */
  warnings: z.array(z.string()).default([]),
  lastSaid: z.string().nullable(),
  /** The call that waits for `resume --approve`. The loop is `needs-you` meanwhile, with the hold `gate`. */
  gate: gatedCallSchema.nullable(),
  denied: z.array(denialSchema),
  /** The latest signal of each detector that has fired. */
  stuck: z.array(stuckSignalSchema),
  /** Null unless the items come from a task list. */
  backlog: z
    .object({
      /** The list, in words. */
      source: z.string(),
      follow: z.boolean(),
      land: z.boolean(),
      /** What the verifier said before any work. */
      baseline: verdictSchema.nullable(),
    })
    .nullable()
    .default(null),
  /** The cron expression of a loop that only waits, and starts a new run each time. */
  schedule: z.string().nullable().default(null),
  /** The name of the last run that it has started. */
  lastRun: z.string().nullable().default(null),
  items: z.array(
    z.object({
      item: z.string(),
      /** What follows the loop's name in its REF. */
      id: z.string().default(''),
      state: taskStateSchema,
      /** Why it is in that state. For a blocked task these are the agent's words. */
      detail: z.string().default(''),
      needs: z.array(z.string()).default([]),
      ticks: z.int(),
      flags: z.array(flagSchema).default([]),
      /** The `--each-budget` that another try needs, when it has used up a cap of its own. */
      neededCapUsd: z.number().optional(),
      /** Set while its work is in the trash. */
      discarded: z.boolean().optional(),
      /** Set once its work has landed, which the user can do whatever its state. */
      landed: z.boolean().optional(),
    }),
  ),
  /** Set for a backlog whose `maxIterations` the user has given. Otherwise that grows with each retry. */
  hasIterationTotal: z.boolean().optional(),
  /** Why checkpoints are not being made. These are among the loop's problems too, even once it has stopped. */
  checkpointProblems: z.array(z.string()).default([]),
  /** One entry, or one for each item that has begun. */
  work: z.array(workSchema),
  /** The work of a goal with no items is in the trash. The goal cannot go on until it is restored. */
  discarded: z.boolean().optional(),
  /** The work that is at rest in a worktree, landed or not. The loop's `toReview` is counted from it. */
  reviewable: z.array(z.object({ id: z.int(), iterations: z.int(), passed: z.boolean() })).default([]),
});
export type GoalStatus = z.infer<typeof goalStatusSchema>;
