// A host's report is outside input. This is all that is kept of one.
import * as z from 'zod';
import { outcomeSchema } from '../../contract/goal-events.ts';
import { questionSchema } from '../../contract/question.ts';
import { type LoopReport, type Report, TIME_KINDS } from '../../contract/report.ts';
import { requestSummarySchema } from '../../contract/requests.ts';
import { loopKindSchema } from '../../contract/status.ts';
import { clip, visibleText } from '../../contract/text.ts';

const TEXT_CHARS_MAX = 20_000;
const ROWS_MAX = 50_000;

const text = z.string().transform((given) => visibleText(clip(given, TEXT_CHARS_MAX)));
const list = <Row extends z.ZodType>(row: Row): z.ZodArray<Row> => z.array(row).max(ROWS_MAX);
const at = z.iso.datetime();
const amount = z.number();
const kind = z.enum(TIME_KINDS);
const item = text.nullable();
const size = { files: amount, added: amount, removed: amount };
const effort = { turns: amount, spendUsd: amount, assumedUsd: amount, simulatedUsd: amount };

const loopSchema: z.ZodType<LoopReport> = z.object({
  ...effort,
  name: text,
  kind: loopKindSchema,
  cwd: text,
  worksIn: text.exactOptional(),
  now: z.object({ kind, reason: text.nullable(), text, since: at }),
  outcome: z.object({ outcome: outcomeSchema, label: text, text, at }).nullable(),
  earlierRuns: list(z.object({ text, at })).exactOptional(),
  verdict: z
    .object({ passed: z.boolean(), summary: text, output: text, excerpt: text, iteration: amount, item, at })
    .nullable(),
  lastMessage: z.object({ text, item, at }).nullable(),
  questions: list(questionSchema.extend({ at, requestId: text.exactOptional(), answered: z.boolean() })),
  deniedRequests: list(requestSummarySchema.extend({ at })),
  changes: z.object({
    ...size,
    commitCount: amount,
    commits: list(z.object({ ...size, id: text, subject: text })),
    uncommitted: z.object(size).nullable(),
  }),
  landed: amount.exactOptional(),
  timesMs: z.record(kind, amount),
  offMs: amount,
  timeline: list(z.object({ from: at, to: at, kind, reason: text.nullable(), off: z.boolean() })),
  lostMs: amount,
  lost: list(z.object({ kind, reason: text, text, ms: amount })),
  problems: list(text),
  typed: list(z.object({ at, source: text, text, fate: z.enum(['delivered', 'withdrawn', 'unconfirmed']) })),
  typedCount: amount,
});

export type ReportParts = Pick<Report, 'needsYou' | 'toReview' | 'loops' | 'dormant'>;

export const hostReportSchema: z.ZodType<ReportParts> = z.object({
  needsYou: list(
    z.object({
      loop: text,
      reason: text,
      text,
      since: at,
      fix: text.nullable(),
      quote: text.exactOptional(),
      ref: text.exactOptional(),
    }),
  ),
  toReview: list(
    z.object({
      loop: text,
      ref: text,
      title: text,
      detail: text,
      flagged: z.boolean(),
      land: text,
      discard: text,
    }),
  ),
  loops: list(loopSchema),
  dormant: list(text),
});
