// How a loop was set up. The command writes it at the start, and the kernel runs by it.
import * as z from 'zod';
import { simSchema } from './goal-events.ts';
import type { GoalDefinition } from './goal.ts';
import { type Config, configSchema } from './settings.ts';
import { processIdSchema } from './snapshot.ts';
import { afkModeSchema, tmuxAddressSchema } from './status.ts';
import { watchOptionsSchema } from './watch-settings.ts';

/** Tells our folders from those of the original claude-loop, which has a plate.json too. */
export const SPEC_FORMAT = 'claude-loop/plate';

const baseSchema = z.object({
  format: z.literal(SPEC_FORMAT),
  version: z.literal(1),
  name: z.string(),
  cwd: z.string(),
  /** New at each start, so that nothing mistakes an earlier run's state for this one's. */
  runId: z.string(),
  startedAt: z.iso.datetime(),
  config: configSchema,
  /** The names, never the values, of the credential variables that the loop started with. */
  credentialNames: z.array(z.string()),
  /** Those names include a cloud provider's, such as AWS_PROFILE. The first release left them out. */
  namesProviders: z.boolean().optional(),
});

/** An earlier release stored none of the keys that have been added since. */
type StoredDefinition = Omit<GoalDefinition, 'protect' | 'guardrails'> & {
  protect?: string[];
  guardrails: Omit<GoalDefinition['guardrails'], 'eachBudgetUsd'> & { eachBudgetUsd?: number | null };
};

/** It was validated at the start, so other kinds of kernel need not load its schema. */
const definitionSchema = z
  .custom<StoredDefinition>((value) => typeof value === 'object' && value !== null && 'guardrails' in value)
  .transform((stored): GoalDefinition => ({
    ...stored,
    protect: stored.protect ?? [],
    guardrails: { ...stored.guardrails, eachBudgetUsd: stored.guardrails.eachBudgetUsd ?? null },
  }));

const sessionSpecSchema = baseSchema.extend({
  kind: z.literal('session'),
  /** What we wrote to the `env` file, from the start's flags and from the config. Any other line there is the user's. */
  variables: z.object({ flags: z.record(z.string(), z.string()), derived: z.record(z.string(), z.string()) }),
  claudeArgs: z.array(z.string()),
  /** What the running Claude was given, once its arguments or its permission mode have been changed since. */
  launchedWith: z.object({ claudeArgs: z.array(z.string()), permissionMode: z.string() }).optional(),
  /** An earlier run of this conversation was given a permission mode, which Claude would otherwise keep. */
  hadPermissionMode: z.boolean().optional(),
  /** The AFK mode that this run starts in once Claude has booted. */
  afkMode: afkModeSchema,
  /** Whether this run carries on the last one's conversation. */
  resumed: z.boolean(),
  /** Claude had not stored that conversation, so this run carries its work on in a new one. */
  conversationLost: z.boolean().optional(),
  /** Whether to continue a turn that the last run left open. It is false if the user ended that run. */
  continuesTurn: z.boolean().default(false),
  /** What the loop had spent at the `start` that its budget counts from. */
  budgetFromUsd: z.number().default(0),
  proxied: z.boolean(),
  mux: z.string(),
  tmux: tmuxAddressSchema,
  /** Whether the loop may share its folder with another. */
  forced: z.boolean(),
  demo: z.boolean(),
  /** With `--worktree`, `cwd` is in the worktree, and `project` is the user's folder that it stands for. */
  worktree: z
    .object({ project: z.string(), branch: z.string(), definition: definitionSchema })
    .nullable()
    .default(null),
});
export type SessionSpec = z.infer<typeof sessionSpecSchema>;

const watchSpecSchema = baseSchema.extend({
  kind: z.literal('watch'),
  mux: z.string(),
  /** An address on the user's own tmux server. The pane is where Claude was last found, or empty. */
  tmux: tmuxAddressSchema,
  watch: watchOptionsSchema.and(
    z.object({
      /** The command in the foreground that the watch ends with; null when it is detached. */
      owner: processIdSchema.nullable(),
    }),
  ),
});
export type WatchSpec = z.infer<typeof watchSpecSchema>;

const goalSpecSchema = baseSchema.extend({
  kind: z.literal('goal'),
  /** The definition, with what `resume` has granted. */
  definition: definitionSchema,
  sourceFile: z.string().nullable(),
  sim: simSchema.nullable(),
  /** With a cron expression the loop does no work itself. It starts a new run of the definition each time. */
  schedule: z.string().optional(),
  /** With the `session` backend. `ownPermissions` leaves Claude's tools to the user's settings. */
  session: sessionSpecSchema.extend({ ownPermissions: z.boolean() }).nullable().default(null),
});
export type GoalSpec = z.infer<typeof goalSpecSchema>;

/** plate.json: how a loop was set up. */
export const loopSpecSchema = z.discriminatedUnion('kind', [
  sessionSpecSchema,
  watchSpecSchema,
  goalSpecSchema,
]);
export type LoopSpec = z.infer<typeof loopSpecSchema>;

/** The interactive session that we run for this loop: a session loop's, or a goal's. */
export function sessionOf(spec: LoopSpec): SessionSpec | null {
  return spec.kind === 'session' ? spec : spec.kind === 'goal' ? spec.session : null;
}

/** The backend that does a goal's work. A simulation always uses the mock, whatever its definition names. */
export function backendOf({
  definition,
  sim,
}: Pick<GoalSpec, 'definition' | 'sim'>): GoalDefinition['runner']['backend'] {
  return sim === null ? definition.runner.backend : 'mock';
}

/** A goal's definition outranks the settings. A watch's conversation is someone else's, and never ours to end. */
export function conversationSettings(spec: LoopSpec): Pick<Config, 'onContextFull' | 'freshEach'> {
  if (spec.kind === 'watch') return { onContextFull: 'wait', freshEach: false };
  const own = spec.kind === 'goal' ? spec.definition.runner : null;
  return {
    onContextFull: own?.onContextFull ?? spec.config.onContextFull,
    freshEach: own?.freshEach ?? spec.config.freshEach,
  };
}

/** A loop that lives in a tmux pane. */
export type PaneSpec = SessionSpec | WatchSpec;
