// What Claude Code prints with `--output-format stream-json`. A later release may change any field,
// and that must not cost us the rest of the line.
import * as z from 'zod';

const text = z.string().optional().catch(undefined);
const amount = z.number().nonnegative().optional().catch(undefined);

const usageSchema = z.object({
  input_tokens: amount,
  output_tokens: amount,
  speed: text,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount,
  cache_creation: z.object({ ephemeral_1h_input_tokens: amount }).optional().catch(undefined),
});
export type StreamUsage = z.infer<typeof usageSchema>;

const blockSchema = z.object({
  type: z.string(),
  text,
  id: text,
  name: text,
  input: z.unknown().optional(),
  tool_use_id: text,
  content: z.unknown().optional(),
  is_error: z.boolean().optional().catch(undefined),
});
export type StreamBlock = z.infer<typeof blockSchema>;

const messageSchema = z.object({
  /** Claude repeats an answer that broke off with a prefix before its id, and it must not count as another. */
  id: text.transform((id) => id?.replace(/^msg_cut_/, '')),
  model: text,
  stop_reason: text,
  usage: usageSchema.optional().catch(undefined),
  content: z.array(blockSchema).catch([]),
});
export type StreamMessage = z.infer<typeof messageSchema>;

const modelUsageSchema = z.object({
  inputTokens: amount,
  outputTokens: amount,
  cacheReadInputTokens: amount,
  cacheCreationInputTokens: amount,
  cacheCreationEphemeral1hInputTokens: amount,
  costUSD: z.number().nonnegative(),
});
export type ModelUsage = z.infer<typeof modelUsageSchema>;

const resultSchema = z.object({
  type: z.literal('result'),
  subtype: text,
  is_error: z.boolean().catch(false),
  terminal_reason: text,
  startup_failure_reason: text,
  result: text,
  errors: z.array(z.string()).catch([]),
  total_cost_usd: amount,
  /** `total_cost_usd` also counts the earlier runs of a resumed conversation. This does not. */
  model_usage_since_last_result: z.record(z.string(), modelUsageSchema).optional().catch(undefined),
});
export type StreamResult = z.infer<typeof resultSchema>;

const windowSchema = z.object({ utilization: z.number(), resetsAt: z.number() }).optional().catch(undefined);
export type StreamWindow = z.infer<typeof windowSchema>;

/** A transcript keeps each answer as the stream has it. */
export const answerLineSchema = z.object({
  type: z.literal('assistant'),
  message: messageSchema,
  timestamp: text,
});

export const streamLineSchema = z.discriminatedUnion('type', [
  resultSchema,
  z.object({ type: z.literal('assistant'), message: messageSchema, parent_tool_use_id: text, error: text }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({
      unifiedWindows: z.object({ five_hour: windowSchema, seven_day: windowSchema }),
    }),
  }),
  z.object({ type: z.literal('user'), message: messageSchema }),
  z.object({
    type: z.literal('stream_event'),
    event: z.object({
      type: z.string(),
      message: messageSchema.optional(),
      delta: z.object({ stop_reason: text }).optional().catch(undefined),
      usage: usageSchema.optional().catch(undefined),
    }),
  }),
  z.object({
    type: z.literal('system'),
    subtype: text,
    status: text,
    attempt: amount,
    retry_delay_ms: amount,
    error: text,
    tool_use_id: text,
  }),
]);
export type StreamLine = z.infer<typeof streamLineSchema>;
