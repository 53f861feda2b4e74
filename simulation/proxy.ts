import type { Report } from '../kernel/contract/claude.ts';
import type { Counters, Keystrokes, ProxyMessage } from '../kernel/contract/messages.ts';
import type { Kernel } from './kernel.ts';
import type { Timer } from './timeline.ts';
import type { World } from './world.ts';

const QUIET_MS = 100;
const TELL_INPUT_AFTER_MS = 50;

/** A model of the proxy: its counters, its guard, and its connection to whichever kernel lives. */
export class Proxy {
  readonly #world: World;
  #counters: Counters = { input: 0, report: 0 };
  #submits = 0;
  #report: Report | null = null;
  #inputAtMs: number | null = null;
  #peer: Kernel | null = null;
  #arrivalMs = 0;
  #paintPending = false;
  #untold: { kind: 'key' | 'escape'; timer: Timer } | null = null;

  constructor(world: World) {
    this.#world = world;
  }

  connect(kernel: Kernel): void {
    const ageMs = this.#inputAtMs === null ? null : this.#world.time.nowMs - this.#inputAtMs;
    this.#peer = kernel;
    this.#send({
      ...{ type: 'proxy.hello', protocol: 1, proxyPid: 1, childPid: 2, afkPresses: 0 },
      ...{ counters: this.#counters, report: this.#report, submits: this.#submits },
      ...{ inputAgeMs: ageMs, typingAgeMs: ageMs },
    });
  }

  humanPressed(key: 'key' | 'enter' | 'escape'): void {
    const { time, disk } = this.#world;
    this.#counters = { ...this.#counters, input: this.#counters.input + 1 };
    this.#inputAtMs = time.nowMs;
    this.#untold ??= { kind: 'escape', timer: time.after(TELL_INPUT_AFTER_MS, () => this.#tellInput()) };
    if (key !== 'escape') this.#untold.kind = 'key';
    if (key !== 'enter') return;
    this.#submits++;
    if (disk.marks.guarded) disk.enteredAtMs = time.wallMs;
    this.#tellInput();
  }

  reported(report: Report): void {
    if (report.state === this.#report?.state && report.message === this.#report.message) return;
    this.#tellInput();
    this.#report = report;
    this.#counters = { ...this.#counters, report: this.#counters.report + 1 };
    this.#send({ type: 'proxy.report', report, counters: this.#counters });
  }

  painted(): void {
    if (this.#paintPending) return;
    this.#paintPending = true;
    this.#world.time.after(QUIET_MS, () => {
      this.#paintPending = false;
      this.#tellInput();
      this.#send({ type: 'proxy.output' });
    });
  }

  /** Gives the reason for refusing, or null once the keys are typed. */
  async inject(keystrokes: Keystrokes, counters: Counters): Promise<string | null> {
    const { time, dice, referee, claude, human } = this.#world;
    if (this.#world.strikes('racing key')) human.burstIn();
    await time.sleep(dice.between(1, 20));
    this.#tellInput();
    if (counters.input !== this.#counters.input) return 'input';
    if (counters.report !== this.#counters.report) return 'report';
    referee.injected(keystrokes);
    claude.injected(keystrokes);
    await time.sleep(dice.between(1, 40));
    return null;
  }

  #tellInput(): void {
    if (this.#untold === null) return;
    const { kind, timer } = this.#untold;
    timer.run = null;
    this.#untold = null;
    this.#send({ type: 'proxy.input', kind, counters: this.#counters, submits: this.#submits });
  }

  /** Messages take a moment, and keep their order. */
  #send(message: ProxyMessage): void {
    const { time, dice } = this.#world;
    const peer = this.#peer;
    if (peer?.alive !== true) return;
    this.#arrivalMs = Math.max(this.#arrivalMs, time.nowMs + dice.between(0, 10));
    time.after(this.#arrivalMs - time.nowMs, () => peer.fromProxy(message));
  }
}
