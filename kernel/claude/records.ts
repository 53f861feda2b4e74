// What Claude Code keeps on disk about a session. We only read it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type SessionFile, sessionFileSchema } from '../contract/claude.ts';
import { wakeTag } from '../core/text.ts';
import { linesBackwards, namesIn, readJson } from '../store/files.ts';

/** A wake that is still in doubt is among the last things in a transcript. */
const TRANSCRIPT_CHARS_MAX = 32 * 1024 * 1024;

export function readSessionFile(configDir: string, pid: number): SessionFile | null {
  const file = readJson(join(configDir, 'sessions', `${pid}.json`), sessionFileSchema);
  return file?.status === undefined ? null : file;
}

/** Null for a conversation in which nothing was said: Claude cannot resume that. */
export function findTranscript(configDir: string, sessionId: string): string | null {
  const projects = join(configDir, 'projects');
  return (
    namesIn(projects)
      .map((project) => join(projects, project, `${sessionId}.jsonl`))
      .find(existsSync) ?? null
  );
}

export function transcriptHasWake(path: string, nonce: string): boolean {
  let chars = 0;
  for (const line of linesBackwards(path)) {
    if (line.includes(wakeTag(nonce))) return true;
    if ((chars += line.length) > TRANSCRIPT_CHARS_MAX) break;
  }
  return false;
}
