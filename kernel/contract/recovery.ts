// Why a turn failed, and what recovery stores about it.
import * as z from 'zod';

/** `paused` is a turn that Claude wrapped up ahead of a limit, and `crash` one that its death cut short. */
export const causeSchema = z.enum([
  'transient',
  'unknown',
  'limit',
  'paused',
  'crash',
  'auth',
  'billing',
  'context',
  'fatal',
]);
export type Cause = z.infer<typeof causeSchema>;

const troubleSchema = z.object({
  cause: causeSchema,
  message: z.string(),
  failedAtMs: z.number(),
  resetsAtMs: z.number().nullable(),
  /** The reset was read from a message, which leaves out its seconds. */
  toTheMinute: z.boolean().optional(),
  /** The user can lift this limit before its reset. */
  raisable: z.boolean().optional(),
  /** The API refuses something in the conversation's history. */
  ofHistory: z.boolean().optional(),
});
export type Trouble = z.infer<typeof troubleSchema>;

/** All that recovery needs to carry on in another kernel. */
export const recoveryMemorySchema = z.object({
  phase: z.enum(['well', 'waiting', 'due', 'trying', 'halted']).default('well'),
  trouble: troubleSchema.nullable().default(null),
  dueAtMs: z.number().nullable().default(null),
  /** Continues sent since the last turn that succeeded. */
  attempts: z.int().default(0),
  /** The cause that the user has been told about since that turn. */
  escalated: causeSchema.nullable().default(null),
  lastPauseMs: z.number().nullable().default(null),
  /** The continue that is planned goes to a new conversation. */
  fresh: z.boolean().default(false),
  /** How many of those attempts went to one. */
  newConversations: z.int().default(0),
});
export type RecoveryMemory = z.infer<typeof recoveryMemorySchema>;

/** Whether a continue is planned, for now or for later, and has not been sent. */
export function awaitsContinue({ phase }: RecoveryMemory): boolean {
  return phase === 'waiting' || phase === 'due';
}
