import { Dice } from './dice.ts';
import { Timeline } from './timeline.ts';

/** How likely each fault is, at each of its chances, in a night that has it. */
const FAULT_ODDS = {
  'lost hook': 0.06,
  'late hook': 0.04,
  'repeated hook': 0.06,
  'lost reading': 0.15,
  'racing key': 0.15,
  'swallowed Enter': 0.1,
  'dropped paste': 0.06,
  'failed look': 0.03,
  dialog: 0.08,
  'API error': 0.1,
  'usage limit': 0.02,
  'lost login': 0.01,
  'background work': 0.1,
  'kernel death': 0.3,
  'clock step': 0.15,
};
export type Fault = keyof typeof FAULT_ODDS;
export const FAULTS = Object.keys(FAULT_ODDS) as Fault[];

export type Evidence = 'OSC 7501' | 'hooks' | 'session file';

/** What all the actors of a night share: time, chance, the night's faults, and its record. */
export class Stage {
  readonly time = new Timeline();
  readonly dice: Dice;
  /** The kind of evidence that tonight's Claude does not give. */
  readonly missing: Evidence | null;
  readonly faults: Fault[];
  readonly counts: Record<string, number> = {};
  readonly trace: string[] | null;
  /** Set when faults have stopped. */
  calm = false;
  violation: string | null = null;

  constructor(seed: number, traced: boolean) {
    this.dice = new Dice(seed);
    this.trace = traced ? [] : null;
    this.missing = this.dice.pick([null, null, 'OSC 7501', 'OSC 7501', 'hooks', 'session file']);
    // With every fault in every night, the frequent ones would mask the rare.
    this.faults = FAULTS.filter(() => this.dice.chance(0.6));
  }

  strikes(fault: Fault): boolean {
    if (this.calm || !this.faults.includes(fault) || !this.dice.chance(FAULT_ODDS[fault])) return false;
    this.count(fault);
    this.note('fault', fault);
    return true;
  }

  count(what: string): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  note(who: string, what: string, detail?: unknown): void {
    if (this.trace === null || this.violation !== null) return;
    const time = new Date(this.time.nowMs).toISOString().slice(11, 23);
    this.trace.push(
      `${time} ${who.padEnd(6)} ${what} ${detail === undefined ? '' : JSON.stringify(detail)}`.trimEnd(),
    );
  }

  /** Ends the night, at the first thing that is not so. */
  require(holds: boolean, otherwise: string): void {
    if (holds) return;
    this.note('BROKEN', otherwise);
    this.violation ??= otherwise;
  }
}
