import { messageOf } from '../../contract/errors.ts';
import { Alarm } from '../../platform/clock.ts';
import type { Log } from '../../platform/files/log.ts';
import { killHungSupervisor } from '../../platform/state/supervisor-client.ts';
import { ensureSupervisor } from '../../platform/state/supervisor-files.ts';
import { systemClock } from '../../platform/waiting.ts';

const FIRST_WAIT_MS = 700;
/** Whoever starts a kernel starts a supervisor too, and that takes a moment to connect. */
const START_WAIT_MS = 3000;
const WAIT_MS_MAX = 60_000;

/** Brings the daemon back when a kernel is left with no supervisor, or with one that hangs. */
export class SupervisorWatch {
  readonly #alarm: Alarm;
  #peer: unknown = null;
  #waitMs = START_WAIT_MS;
  #isAsking = false;

  constructor(root: string, env: NodeJS.ProcessEnv, log: Log) {
    const bringBack = async (): Promise<void> => {
      ensureSupervisor(root, env);
      if (this.#isAsking) return;
      this.#isAsking = true;
      if (!(await killHungSupervisor(root).finally(() => (this.#isAsking = false)))) return;
      log('warning', 'supervisor', 'Killed the supervisor, which had stopped answering');
      ensureSupervisor(root, env);
    };
    this.#alarm = new Alarm(systemClock, () => {
      bringBack().catch((error: unknown) => log('warning', 'supervisor', messageOf(error)));
      this.#waitMs = Math.min(this.#waitMs * 2, WAIT_MS_MAX);
      this.#wait();
    });
    this.#wait();
  }

  arrived(peer: unknown): void {
    this.#peer = peer;
    this.#waitMs = FIRST_WAIT_MS;
    this.#alarm.clear();
  }

  left(peer: unknown): void {
    if (peer === this.#peer) this.#wait();
  }

  close(): void {
    this.#peer = null;
    this.#alarm.clear();
  }

  /** Spread out, so that ten kernels do not start ten daemons. */
  #wait(): void {
    this.#alarm.set(this.#waitMs * (1 + Math.random()));
  }
}
