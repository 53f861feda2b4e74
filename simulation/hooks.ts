import type { HookPayload } from '../kernel/contract/claude.ts';
import type { World } from './world.ts';

const REPLY_TIMEOUT_MS = 2000;
const GUARDED_TIMEOUT_MS = 5000;
const RECONNECT_GAP_MS = 250;
const ENTER_LIFE_MS = 30_000;
const AUTOMATIC = /^(?:<task-notification>|\[loop )/;
const REFUSABLE = ['UserPromptSubmit', 'PreToolUse', 'PostToolBatch'];

/** A model of the proxy's `hook` and `status-line` modes, and of what can befall their messages. */
export class Hooks {
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  /** Gives what the hook prints. */
  async run(payload: HookPayload): Promise<string> {
    const world = this.#world;
    const { time, dice, disk } = world;
    if (world.missing === 'hooks') return '';
    world.note('hook', payload.hook_event_name);
    await time.sleep(dice.between(5, 60));
    const gates = REFUSABLE.includes(payload.hook_event_name);
    const isPrompt = payload.hook_event_name === 'UserPromptSubmit';
    const byHuman = isPrompt
      ? this.#takeEnter() && !AUTOMATIC.test(payload.prompt ?? '')
      : disk.marks.humanTurn;
    const guarded = gates && disk.marks.guarded && !byHuman;
    const deadlineMs = time.nowMs + (guarded ? GUARDED_TIMEOUT_MS : REPLY_TIMEOUT_MS);
    const lost = world.strikes('lost hook');
    // A hook that never runs stops no request, so under a cap these three are lost only on their way.
    if (lost && !(gates && world.config.budgetUsd !== null)) return '';
    let reply = lost ? null : await this.#ask(payload, deadlineMs);
    while (reply === null && guarded && time.nowMs < deadlineMs) {
      await time.sleep(RECONNECT_GAP_MS);
      if (!lost) reply = await this.#ask(payload, deadlineMs);
    }
    if (reply !== null) return reply;
    world.note('hook', `${payload.hook_event_name} gets no answer, and is spooled`, { guarded });
    if (isPrompt && byHuman && disk.marks.guarded) disk.marks.humanTurn = true;
    disk.spool.push({ payload, refused: guarded });
    time.after(5, () => world.kernel.drainSpool());
    return guarded ? '{"continue":false}' : '';
  }

  statusLine(totalUsd: number): void {
    const { kernel, disk } = this.#world;
    if (this.#world.strikes('lost reading')) return;
    if (kernel.alive) kernel.fromStatusLine(totalUsd);
    else disk.spooledUsd = totalUsd;
  }

  #takeEnter(): boolean {
    const { disk, time } = this.#world;
    const { enteredAtMs } = disk;
    disk.enteredAtMs = null;
    return enteredAtMs !== null && Math.abs(time.wallMs - enteredAtMs) < ENTER_LIFE_MS;
  }

  /** Null when the kernel is dead, dies, or answers too late. A message that is late still arrives. */
  #ask(payload: HookPayload, deadlineMs: number): Promise<string | null> {
    const world = this.#world;
    const { kernel, time, dice } = world;
    if (!kernel.alive || time.nowMs >= deadlineMs) return Promise.resolve(null);
    return new Promise((resolve) => {
      const timeout = time.after(deadlineMs - time.nowMs, () => resolve(null));
      const lateMs = world.strikes('late hook') ? dice.between(200, 8000) : 0;
      // A kernel that stalls can do so before it reads the message, or before its answer is out.
      const outwardMs = lateMs > 0 && dice.chance(0.5) ? lateMs : 0;
      time.after(outwardMs, () => {
        void kernel.fromHook(payload).then((reply) => {
          timeout.run = lateMs > outwardMs ? timeout.run : null;
          time.after(lateMs - outwardMs, () => resolve(reply));
        });
      });
      if (world.strikes('repeated hook'))
        time.after(outwardMs + dice.between(1, 500), () => void kernel.fromHook(payload));
    });
  }
}
