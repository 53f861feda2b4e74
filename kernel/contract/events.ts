// The events in a loop's journal, events.jsonl.
import * as z from 'zod';
import { changeEventSchemas } from './changes.ts';
import { leavingSchema } from './context.ts';
import { goalEventSchemas } from './goal-event-schemas.ts';
import { questionSchema } from './question.ts';
import { causeSchema } from './recovery.ts';
import { requestEndSchema, requestSummarySchema } from './requests.ts';
import { afkModeSchema, loopStateSchema } from './status.ts';

const turnOutcomeSchema = z.enum(['finished', 'interrupted', 'failed']);
export type TurnOutcome = z.infer<typeof turnOutcomeSchema>;

export const typedWakeSchema = z.object({
  nonce: z.string(),
  source: z.string(),
  /** What the source needs to take the item off its queue. */
  ref: z.string().nullable(),
  text: z.string(),
  /** It was to open a new conversation. */
  fresh: z.boolean().optional(),
  /** The proxy's count of human input. It tells later whether a draft holds only this text. */
  inputCount: z.int(),
});
export type TypedWake = z.infer<typeof typedWakeSchema>;

/** The previous kernel's last heartbeat, and whether the machine has restarted since. */
const lastHeartbeatSchema = z.object({ at: z.iso.datetime(), rebooted: z.boolean() });
export type LastHeartbeat = z.infer<typeof lastHeartbeatSchema>;

export const loopEventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('kernel.started'),
    pid: z.int(),
    runId: z.string(),
    lastPulse: lastHeartbeatSchema.nullish(),
  }),
  z.object({
    type: z.literal('state'),
    state: loopStateSchema,
    reason: z.string().nullable(),
    /** The hold's message for the user. */
    text: z.string().optional(),
  }),
  z.object({ type: z.literal('presence'), mode: afkModeSchema }),
  z.object({ type: z.literal('problem'), text: z.string() }),
  z.object({ type: z.literal('turn.began') }),
  z.object({ type: z.literal('turn.ended'), outcome: turnOutcomeSchema, said: z.string().nullable() }),
  z.object({
    type: z.literal('question.denied'),
    /** Of the request under which the questions are kept. */
    id: z.string().optional(),
    questions: z.array(questionSchema).optional(),
  }),
  requestSummarySchema.extend({ type: z.literal('request.asked') }),
  requestSummarySchema.extend({ type: z.literal('request.ended'), how: requestEndSchema }),
  z.object({ type: z.literal('prompt.refused'), reason: z.string() }),
  z.object({ type: z.literal('limit.overridden') }),
  /** `assumedUsd` is part of `usd`. Either is negative when an earlier figure is corrected. */
  z.object({ type: z.literal('spend'), usd: z.number(), assumedUsd: z.number().optional() }),
  typedWakeSchema.extend({ type: z.literal('wake.typed') }),
  z.object({ type: z.literal('wake.delivered'), nonce: z.string(), source: z.string() }),
  z.object({ type: z.literal('wake.withdrawn'), nonce: z.string(), why: z.string() }),
  /** A wake that the user had asked for, and that was never typed. */
  z.object({ type: z.literal('wake.cancelled'), why: z.string() }),
  z.object({ type: z.literal('dialog.dismissed'), dialog: z.string() }),
  z.object({
    type: z.literal('recovery.planned'),
    cause: causeSchema,
    attempts: z.int(),
    until: z.iso.datetime().nullable(),
  }),
  z.object({ type: z.literal('recovery.due'), bookedFor: z.iso.datetime() }),
  z.object({ type: z.literal('recovery.escalated'), cause: causeSchema }),
  z.object({ type: z.literal('recovery.ended'), cause: causeSchema }),
  /** The conversation with this id stays in Claude's files, where it can be resumed. */
  z.object({
    type: z.literal('conversation.left'),
    sessionId: z.string(),
    why: leavingSchema,
    /** It was left on request, but a message that had failed in it goes on in the next. */
    handedOver: z.boolean().optional(),
    item: z.string().nullish(),
  }),
  /** The wall clock jumped: forwards over a sleep, or either way when it was set. */
  z.object({ type: z.literal('clock.stepped'), deltaMs: z.number() }),
  /** The kernel did not run for this long. Some systems show a sleep this way, with no jump of the clock. */
  z.object({ type: z.literal('kernel.paused'), durationMs: z.number() }),
  /** A watch typed its resume command into the pane's shell. */
  z.object({ type: z.literal('shell.typed'), summary: z.string() }),
  /** `kernelRan` means that a command has ended a working kernel, which had no chance of a last heartbeat. */
  z.object({ type: z.literal('loop.ended'), cause: z.string(), kernelRan: z.boolean().optional() }),
  ...changeEventSchemas,
  ...goalEventSchemas,
]);
export type LoopEvent = z.infer<typeof loopEventSchema>;

const stampSchema = z.object({ v: z.literal(1), at: z.iso.datetime() });
export type JournalLine = z.infer<typeof stampSchema> & LoopEvent;

/**
 * A line of events.jsonl. Each kind of event is extended with the common fields, because an intersection parses
 * several times slower.
 */
export const journalLineSchema = z.lazy(() => {
  const stamped = loopEventSchema.options.map(({ shape }) => z.object({ ...stampSchema.shape, ...shape }));
  return z.discriminatedUnion('type', stamped as [(typeof stamped)[number]]);
}) as unknown as z.ZodType<JournalLine>;
