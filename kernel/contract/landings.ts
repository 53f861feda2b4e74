// landings.json: what has become of each piece of a loop's work. Whoever lands one writes it.
import * as z from 'zod';
import { verdictSchema } from './goal-events.ts';

const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);

const landedSchema = z.object({
  target: z.string(),
  /** The target's tip before and after. */
  from: objectId,
  commit: objectId,
  /** The work as it was in its own worktree: its files, and the last commit there. */
  tree: objectId,
  head: objectId,
  /** Whether the task's box is ticked in the commit. */
  ticked: z.boolean(),
});
export type Landed = z.infer<typeof landedSchema>;

const conflictSchema = z.object({
  /** Git's own conflict, one that is left unresolved, a failure of the verifier or the set-up, or a refused commit. */
  kind: z.enum(['text', 'markers', 'red', 'hook']),
  target: z.string(),
  verdict: verdictSchema,
  at: z.iso.datetime().optional(),
  /** Where the task's worktree is being moved, for its agent to mend the conflict. */
  handBack: z
    .object({ base: objectId, head: objectId, tree: objectId, files: z.array(z.string()), done: z.boolean() })
    .optional(),
});
export type Conflict = z.infer<typeof conflictSchema>;

const pullRequestSchema = z.object({
  branch: z.string(),
  /** Each commit that we may have pushed there. No other is ever overwritten. */
  pushed: z.array(objectId),
  /** Null until it has been opened. */
  url: z.string().nullable(),
  /** The work that it holds. */
  tree: objectId.nullable(),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

export const landingRecordSchema = z.object({
  /** `state`, `note` and `conflict` are about the work as it was after this many iterations. */
  iterations: z.int().default(0),
  state: z.enum(['landed', 'conflict', 'pull-request']).nullable().default(null),
  /** Why the last landing was refused. */
  note: z.string().default(''),
  conflict: conflictSchema.nullable().default(null),
  /** The latest landing. Work that goes on afterwards is compared with it. */
  landed: landedSchema.nullable().default(null),
  /** Stored before the target moves. After a crash, the target itself tells whether it happened. */
  pending: landedSchema.nullable().default(null),
  pullRequest: pullRequestSchema.nullable().default(null),
  /** The files that have been in conflict, in which no marker may be left. */
  conflictedFiles: z.array(z.string()).default([]),
});
export type LandingRecord = z.infer<typeof landingRecordSchema>;

export const landingsSchema = z.object({
  version: z.literal(1),
  /** The goal's id, so that a later run under the same name starts afresh. */
  owner: z.string(),
  /** By the task's number. */
  records: z.record(z.string(), landingRecordSchema),
});
export type Landings = z.infer<typeof landingsSchema>;
