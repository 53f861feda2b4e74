import * as z from 'zod';
import { configSchema } from './config.ts';
import { tmuxAddressSchema } from './status.ts';

/** Tells our folders from those of the original claude-loop, which has a plate.json too. */
export const PLATE_FORMAT = 'claude-loop/plate';

/** plate.json: how a loop was set up. */
export const plateSchema = z.object({
  format: z.literal(PLATE_FORMAT),
  version: z.literal(1),
  name: z.string(),
  kind: z.literal('session'),
  cwd: z.string(),
  /** New at each start of Claude, so that nothing mistakes an earlier run's state for this one's. */
  runId: z.string(),
  startedAt: z.iso.datetime(),
  config: configSchema,
  /** What we wrote to the `env` file, from the start's flags and from the config. Any other line there is the user's. */
  variables: z.object({ flags: z.record(z.string(), z.string()), derived: z.record(z.string(), z.string()) }),
  claudeArgs: z.array(z.string()),
  /** Whether this run began with the presence hold armed. */
  wait: z.boolean(),
  proxied: z.boolean(),
  /** The names, never the values, of the credential variables that the loop started with. */
  credentialNames: z.array(z.string()),
  mux: z.string(),
  tmux: tmuxAddressSchema,
  /** It may share its folder with another loop. */
  forced: z.boolean(),
  demo: z.boolean(),
});
export type Plate = z.infer<typeof plateSchema>;
