import * as z from 'zod';
import type { Notice } from '../contract/fleet-api.ts';
import type { KeyedNotice } from '../core/notices.ts';
import { readJson, writeAtomic } from '../store/files.ts';

const toldSchema = z.object({
  version: z.literal(1),
  keys: z.array(z.string()),
  shared: z.array(z.string()),
});
type Told = z.infer<typeof toldSchema>;

const KEYS_KEPT = 500;
/** A state that passes this quickly was not worth an interruption. */
const SETTLE_MS = 1000;

/** Tells each notice once, and records it so that the next supervisor does not tell it again. */
export class Notifier {
  readonly #path: string;
  readonly #tell: (notice: Notice) => void;
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #standing: KeyedNotice[] = [];
  #told: Told;

  constructor(path: string, tell: (notice: Notice) => void) {
    this.#path = path;
    this.#tell = tell;
    this.#told = readJson(path, toldSchema) ?? { version: 1, keys: [], shared: [] };
  }

  /** Sets all that there is to say about the fleet now. What is left out, and has not been said yet, never is. */
  update(notices: KeyedNotice[]): void {
    this.#standing = notices;
    const shared = this.#told.shared.filter((key) => notices.some((notice) => notice.key === key));
    if (shared.length < this.#told.shared.length) this.#store({ ...this.#told, shared });
    const told = [...this.#told.keys, ...shared];
    const due = new Set(
      notices.filter(({ key, muted }) => !muted && !told.includes(key)).map(({ key }) => key),
    );
    for (const [key, timer] of this.#timers) {
      if (due.delete(key)) continue;
      clearTimeout(timer);
      this.#timers.delete(key);
    }
    for (const key of due)
      this.#timers.set(
        key,
        setTimeout(() => this.#send(key), SETTLE_MS),
      );
  }

  close(): void {
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  #send(key: string): void {
    this.#timers.delete(key);
    const [first, ...others] = this.#standing.filter((notice) => notice.key === key);
    if (first === undefined) return;
    const { keys, shared } = this.#told;
    this.#store(
      first.shared
        ? { version: 1, keys, shared: [...shared, key] }
        : { version: 1, keys: [...keys.slice(1 - KEYS_KEPT), key], shared },
    );
    const also = others.length === 0 ? '' : ` Also: ${others.map(({ loop }) => loop).join(', ')}.`;
    this.#tell({ loop: first.loop, title: first.title, body: `${first.body}${also}` });
  }

  #store(told: Told): void {
    this.#told = told;
    try {
      writeAtomic(this.#path, JSON.stringify(told));
    } catch {
      // With the disk full, a notice told twice is better than one never told.
    }
  }
}
