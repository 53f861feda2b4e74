// What a loop has done to a repository, as its journal records it.
import * as z from 'zod';

const diffSizeSchema = z.object({ files: z.int(), added: z.int(), removed: z.int() });
export type DiffSize = z.infer<typeof diffSizeSchema>;

const commitSchema = diffSizeSchema.extend({
  id: z.string(),
  /** Its parent and its author's time, which an amended commit keeps. */
  slot: z.string(),
  subject: z.string(),
  /** The first of its files. */
  paths: z.array(z.string()),
});
export type Commit = z.infer<typeof commitSchema>;

export const changeEventSchemas = [
  /** A `checkpoint` is a goal's own commit, which takes in whatever its agent has committed. */
  commitSchema.extend({ type: z.literal('git.commit'), checkpoint: z.boolean() }),
  /** All that differs from HEAD now, new files included, whoever changed it. */
  diffSizeSchema.extend({ type: z.literal('git.uncommitted') }),
] as const;
