// Reading and writing whole files: ours, which are replaced in one step, and the ones that users write.
import { isUtf8 } from 'node:buffer';
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type * as z from 'zod';
import { hasCode, UsageError } from '../../contract/errors.ts';

const RENAME_ATTEMPTS = 100;
const RENAME_GAP_MS = 10;

function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Windows refuses a rename while anyone, such as a reader or a virus scanner, has the target open. */
function renameOver(from: string, to: string): void {
  for (let attempt = 1; ; attempt++) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      const inUse = process.platform === 'win32' && hasCode(error, 'EPERM', 'EACCES', 'EBUSY');
      if (!inUse || attempt === RENAME_ATTEMPTS) throw error;
      sleepSync(RENAME_GAP_MS);
    }
  }
}

/** Replaces a file in one step, so that no reader sees half of it. `durable` also survives a power cut. */
export function writeAtomic(path: string, content: string, durable = false): void {
  const draft = join(dirname(path), `.${basename(path)}.${process.pid}`);
  try {
    writeFileSync(draft, content, { mode: 0o600, flush: durable });
    renameOver(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  if (!durable || process.platform === 'win32') return;
  const folder = openSync(dirname(path), 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** For files that programs write. Use `readUserFile` for one that a person may have saved. */
export function readIfPresent(path: string): string | null {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
    throw error;
  }
}

/** The names in a folder, sorted, without dotfiles: those are writes in progress. */
export function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir)
      .filter((name) => !name.startsWith('.'))
      .sort();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

/** For what a short-lived command reads. Zod takes longer to compile a parser than to read fifty such files. */
export const UNCOMPILED = { jitless: true };

/** Null for anything that is not JSON of this shape. */
export function parseJson<T>(
  text: string | null,
  schema: z.ZodType<T>,
  options?: { jitless: boolean },
): T | null {
  if (text === null) return null;
  try {
    return schema.parse(JSON.parse(text), options);
  } catch {
    return null;
  }
}

export function readJson<T>(path: string, schema: z.ZodType<T>, options?: { jitless: boolean }): T | null {
  return parseJson(readIfPresent(path), schema, options);
}

/** Its message quotes none of the text, so it is safe to show for a file of secrets. */
export class EncodingError extends UsageError {}

/**
 * Decodes UTF-8, or UTF-16 that starts with a byte order mark, and makes every line end `\n`.
 * `subject` opens the error, as in "Standard input" or "The config file /a/b.yaml".
 */
export function decodeText(bytes: Uint8Array, subject: string): string {
  const text = legacyHookDecode(bytes);
  // The decoder puts U+FFFD where it cannot read. Valid UTF-8 may hold that character too.
  if (text.includes('\uFFFD') && !isUtf8(bytes))
    throw new EncodingError(`${subject} is not UTF-8 text. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}

const USER_FILE_BYTES_MAX = 1024 * 1024;
const PIPE_WAIT_SECONDS = 5;
const PIPE_RETRY_MS = 10;

/** Null when a pipe or a device has nothing to give yet. */
function readAvailable(file: number, buffer: Buffer, offset: number): number | null {
  try {
    return readSync(file, buffer, offset, buffer.length - offset, null);
  } catch (error) {
    if (hasCode(error, 'EAGAIN')) return null;
    throw error;
  }
}

/** Reads up to `bytesMax`, since a pipe or a device has no size. Null when one of those does not end in time. */
function readBounded(path: string, bytesMax: number): Buffer | null {
  const buffer = Buffer.allocUnsafe(bytesMax);
  const deadlineMs = performance.now() + PIPE_WAIT_SECONDS * 1000;
  // A blocking open of a named pipe waits for a writer for ever.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const isPipe = fstatSync(file).isFIFO();
    let length = 0;
    while (length < bytesMax) {
      const count = readAvailable(file, buffer, length);
      // A named pipe also reads as ended until its writer has opened it.
      if (count === null || (count === 0 && length === 0 && isPipe)) {
        if (performance.now() > deadlineMs) return null;
        sleepSync(PIPE_RETRY_MS);
      } else if (count === 0) break;
      else length += count;
    }
    return buffer.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

/** Reads a file that a user wrote, or a pipe such as `<(command)`. `role` says what it is for, in errors. */
export function readUserFile(path: string, role: string): string {
  const subject = `The ${role} ${path}`;
  let bytes: Buffer | null;
  try {
    bytes = readBounded(path, USER_FILE_BYTES_MAX + 1);
  } catch (error) {
    const why = hasCode(error, 'EISDIR')
      ? 'is a folder'
      : hasCode(error, 'EACCES')
        ? 'is not readable by you'
        : 'does not exist';
    throw new UsageError(`${subject} ${why}. Check the path.`);
  }
  if (bytes === null)
    throw new UsageError(
      `${subject} is a pipe or a device that gave no complete text in ${PIPE_WAIT_SECONDS} seconds. Use a regular file.`,
    );
  if (bytes.length > USER_FILE_BYTES_MAX)
    throw new UsageError(`${subject} is over 1 MB. Use a smaller file.`);
  return decodeText(bytes, subject);
}

export function readUserFileIfPresent(path: string, role: string): string | null {
  return existsSync(path) ? readUserFile(path, role) : null;
}

/** A file's lines from the last to the first, reading no more of it than is asked for. */
export function* linesBackwards(path: string): Generator<string> {
  let position = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (position === 0) return;
  const file = openSync(path, 'r');
  try {
    let rest = Buffer.alloc(0);
    while (position > 0) {
      const chunk = Buffer.alloc(Math.min(position, Math.max(65_536, rest.length)));
      position -= chunk.length;
      readSync(file, chunk, 0, chunk.length, position);
      rest = Buffer.concat([chunk, rest]);
      for (let cut = rest.lastIndexOf(10); cut >= 0; cut = rest.lastIndexOf(10)) {
        if (cut + 1 < rest.length) yield rest.toString('utf8', cut + 1);
        rest = rest.subarray(0, cut);
      }
    }
    if (rest.length > 0) yield rest.toString('utf8');
  } finally {
    closeSync(file);
  }
}

export function lastLines(path: string, count: number): string[] {
  const lines: string[] = [];
  for (const line of linesBackwards(path)) {
    if (lines.length >= count) break;
    lines.push(line);
  }
  return lines.reverse();
}
