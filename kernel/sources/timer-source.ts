import { formatDuration } from '../core/clock.ts';
import type { Moment, Source, Work } from '../core/work.ts';

/** The check `true`: work on every tick, and only then. Ticks that pass behind a hold make one wake. */
export class TimerSource implements Source {
  readonly name = 'timer';
  readonly standing = false;
  readonly ticks = true;
  readonly wakesOn: string;
  readonly #message: () => string;
  #due = false;

  constructor(intervalMs: number, message: () => string) {
    this.wakesOn = `a timer fires, every ${formatDuration(intervalMs)}`;
    this.#message = message;
  }

  ask(moment: Moment): void {
    if (moment === 'tick') this.#due = true;
  }

  waiting(): boolean {
    return this.#due;
  }

  peek(): Promise<Work | null> {
    return Promise.resolve(this.#due ? { source: this.name, ref: null, text: this.#message() } : null);
  }

  delivered(): void {
    this.#due = false;
  }

  problem(): null {
    return null;
  }

  close(): void {
    this.#due = false;
  }
}
