// The settings that shape a wake: gates, prompt templates and reminders.
import * as z from 'zod';
import { flag, matching, oneOf, seconds, text } from './values.ts';

const gateSchema = z
  .strictObject(
    {
      type: oneOf('unmerged_pr').optional(),
      name: text.optional(),
      cmd: text.optional(),
      message: text.optional(),
      blocks: flag.optional(),
      timeout: seconds(0.1).optional(),
    },
    'must have type or cmd, and may have name, message, blocks and timeout',
  )
  .refine((gate) => gate.type !== undefined || (gate.cmd ?? '') !== '', 'must have a type or a cmd');
export type Gate = z.infer<typeof gateSchema>;

export const gatesSchema = z
  .array(gateSchema, 'must be a list of gates')
  .max(50, 'must have at most 50 gates');

const wordings = z.union([text, z.array(text).max(1000)]);

/** Each slot is a text, a list to pick from, or a map from tone to either. */
export const promptsSchema = z.record(
  z.string(),
  z.union(
    [wordings, z.record(z.string(), wordings)],
    'must be a text, a list of texts, or a map from tone to those',
  ),
  'must be a map from slot to text',
);
export type Prompts = z.infer<typeof promptsSchema>;

export const drainedStrategySchema = matching(
  'silent, once, stale[:PT2H], backoff[:PT10M[/PT1D]] or persistent[:PT30M]',
  /^(?:silent|once|(?:stale|backoff|persistent)(?::\S+)?)$/i,
);
