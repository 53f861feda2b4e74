import type { Moment, Source, Work } from '../core/work.ts';

/** The `post_boot_skill_reminder` prompt: one wake, when Claude has started. */
export class ReminderSource implements Source {
  readonly name = 'reminder';
  readonly wakesOn = null;
  readonly standing = false;
  readonly ticks = false;
  readonly #text: string;
  #due = false;

  constructor(text: string) {
    this.#text = text;
  }

  ask(moment: Moment): void {
    if (moment === 'boot') this.#due = true;
  }

  waiting(): boolean {
    return this.#due;
  }

  peek(): Promise<Work | null> {
    return Promise.resolve(this.#due ? { source: this.name, ref: null, text: this.#text } : null);
  }

  whenBlocked(work: Work): Work {
    return work;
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
