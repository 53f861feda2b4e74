// Does a request once, however often it is repeated and through whichever client. Each id has a file in `.requests/`,
// which is flushed before the work begins, and gets the answer afterwards.
import { existsSync, linkSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { hasCode, LoopError, messageOf, UsageError } from '../../contract/errors.ts';
import type { RequestOutcome } from '../../contract/reply.ts';
import { processIdSchema } from '../../contract/snapshot.ts';
import { namesIn, readJson, writeAtomic } from '../../platform/files/files.ts';
import { identify, isAlive } from '../../platform/processes/processes.ts';
import { shortHash } from '../../platform/state/paths.ts';
import { pollFor } from '../../platform/waiting.ts';

export const REQUESTS_KEPT_MS = 24 * 3_600_000;
export const REQUESTS_MAX = 10_000;
/** A start can wait this long for its turn. */
const ANSWER_WAIT_MS = 150_000;
const SWEEP_GAP_MS = 60_000;

const answerSchema = z.union([
  z.object({ error: z.string(), usage: z.boolean() }),
  z.object({ output: z.unknown() }),
]);
const recordSchema = z.object({
  version: z.literal(1),
  /** A hash of the command and its input, which may hold a secret. */
  request: z.string(),
  process: processIdSchema.nullable(),
  answer: answerSchema.nullable(),
});
type RequestRecord = z.infer<typeof recordSchema>;

const folderOf = (root: string): string => join(root, '.requests');
const pathOf = (root: string, id: string): string => join(folderOf(root), `${shortHash(id, 40)}.json`);

/** By path, the records that the disk had no room for. They hold for as long as this process lives. */
const unstored = new Map<string, RequestRecord>();

const readRecord = (path: string): RequestRecord | null => unstored.get(path) ?? readJson(path, recordSchema);

function keepInMemory(path: string, record: RequestRecord): void {
  unstored.set(path, record);
  const [oldest = path] = unstored.keys();
  if (unstored.size > REQUESTS_MAX) unstored.delete(oldest);
}

function isFresh(path: string): boolean {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < REQUESTS_KEPT_MS;
}

export function isKnownRequest(root: string, id: string): boolean {
  return unstored.has(pathOf(root, id)) || isFresh(pathOf(root, id));
}

let sweptAtMs = -Infinity;

/** Deletes what has expired, and gives how many are left. Looking at a day's files is too slow for every request. */
function countAfterSweep(folder: string): number {
  const names = namesIn(folder);
  if (names.length < REQUESTS_MAX && performance.now() - sweptAtMs < SWEEP_GAP_MS) return names.length;
  sweptAtMs = performance.now();
  const expired = names.map((name) => join(folder, name)).filter((path) => !isFresh(path));
  for (const path of expired) rmSync(path, { force: true });
  return names.length - expired.length;
}

/** False if the id is taken. A link is made whole or not at all, so of two who try at once only one succeeds. */
function claim(path: string, record: RequestRecord): boolean {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  if (existsSync(path) && !isFresh(path)) rmSync(path, { force: true });
  if (countAfterSweep(dirname(path)) >= REQUESTS_MAX && !existsSync(path))
    throw new LoopError(
      `${REQUESTS_MAX} request ids have been used in 24 hours. Try later, or leave the id out.`,
    );
  const draft = `${path}.${process.pid}`;
  try {
    writeAtomic(draft, JSON.stringify(record), true);
    linkSync(draft, path);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

async function earlierAnswer(path: string, request: string): Promise<unknown> {
  const read = (): RequestRecord | null => readRecord(path);
  const first = read();
  if (first !== null && first.request !== request)
    throw new UsageError('That request id has been used for another request. Give each request its own.');
  await pollFor(ANSWER_WAIT_MS, () => read()?.answer !== null || !isAlive(first?.process ?? null));
  const answer = read()?.answer ?? null;
  if (answer === null && isAlive(first?.process ?? null))
    throw new LoopError(
      'That request is still under way, and goes on. Repeat it with its id to get the answer.',
    );
  if (answer === null)
    throw new LoopError(
      'A request with that id began and has no answer, so it may or may not have been done. Check, then use a new id.',
    );
  if ('error' in answer) throw new (answer.usage ? UsageError : LoopError)(answer.error);
  return answer.output;
}

/** A failure is an answer too, since a command that fails may have done part of its work. */
export async function runOnce(
  root: string,
  id: string,
  request: string,
  run: () => Promise<unknown>,
  runsOnFullDisk = false,
): Promise<unknown> {
  const path = pathOf(root, id);
  const record: RequestRecord = {
    version: 1,
    request: shortHash(request, 40),
    process: identify(process.pid),
    answer: null,
  };
  let isFirst: boolean;
  try {
    isFirst = !unstored.has(path) && claim(path, record);
  } catch (error) {
    isFirst = !existsSync(path);
    if (isFirst && !runsOnFullDisk) throw error;
    if (isFirst) keepInMemory(path, record);
  }
  if (!isFirst) return earlierAnswer(path, record.request);
  const keep = (answer: RequestRecord['answer']): void => {
    try {
      writeAtomic(path, JSON.stringify({ ...record, answer }), true);
      unstored.delete(path);
    } catch {
      // The work is done, and its caller must hear so.
      keepInMemory(path, { ...record, answer });
    }
  };
  try {
    const output = await run();
    keep({ output });
    return output;
  } catch (error) {
    keep({ error: messageOf(error), usage: error instanceof UsageError });
    throw error;
  }
}

export function outcomeOfRequest(root: string, id: string): RequestOutcome {
  const record = readRecord(pathOf(root, id));
  if (record === null) return { state: 'missing' };
  const { answer } = record;
  if (answer === null) return { state: isAlive(record.process) ? 'running' : 'cut-short' };
  return 'error' in answer ? { state: 'failed', message: answer.error } : { state: 'done' };
}
