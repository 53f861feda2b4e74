import { appendFileSync, copyFileSync, statSync, truncateSync } from 'node:fs';
import { oneLine } from '../core/text.ts';

const LOG_BYTES_MAX = 2 * 1024 * 1024;

export type Log = (level: 'error' | 'warning' | 'info' | 'debug', tag: string, text: string) => void;

/** A text log that keeps one older generation. It never throws: a full disk must not end a loop. */
export function openLog(path: string): Log {
  return (level, tag, text) => {
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES_MAX) {
        // Copied, not renamed, as the process's own stderr has this file open.
        copyFileSync(path, `${path}.1`);
        truncateSync(path);
      }
      appendFileSync(path, `${new Date().toISOString()} ${level} [${tag}] ${oneLine(text, 2000)}\n`, {
        mode: 0o600,
      });
    } catch {
      // There is nowhere left to report this.
    }
  };
}
