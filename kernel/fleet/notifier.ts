import * as z from 'zod';
import type { Notice } from '../contract/fleet-api.ts';
import type { KeyedNotice } from '../core/notices.ts';
import { readJson, writeAtomic } from '../store/files.ts';

const notifiedSchema = z.object({ version: z.literal(1), keys: z.array(z.string()) });
const KEYS_KEPT = 500;
/** A state that passes this quickly was not worth an interruption. */
const SETTLE_MS = 1000;

/** Tells each notice once, and records it so that the next supervisor does not tell it again. */
export class Notifier {
  readonly #path: string;
  readonly #tell: (notice: Notice) => void;
  readonly #pending = new Map<string, { key: string; timer: NodeJS.Timeout }>();
  #told: string[];

  constructor(path: string, tell: (notice: Notice) => void) {
    this.#path = path;
    this.#tell = tell;
    this.#told = readJson(path, notifiedSchema)?.keys ?? [];
  }

  /** Sets what there is to say about a loop now. Null withdraws what has not been said yet. */
  update(loop: string, notice: KeyedNotice | null): void {
    const pending = this.#pending.get(loop);
    if (pending?.key === notice?.key) return;
    clearTimeout(pending?.timer);
    this.#pending.delete(loop);
    if (notice === null || this.#told.includes(notice.key)) return;
    this.#pending.set(loop, { key: notice.key, timer: setTimeout(() => this.#send(notice), SETTLE_MS) });
  }

  close(): void {
    for (const { timer } of this.#pending.values()) clearTimeout(timer);
  }

  #send({ key, ...notice }: KeyedNotice): void {
    this.#told = [...this.#told.slice(1 - KEYS_KEPT), key];
    try {
      writeAtomic(this.#path, JSON.stringify({ version: 1, keys: this.#told }));
    } catch {
      // With the disk full, a notice told twice is better than one never told.
    }
    this.#tell(notice);
  }
}
