import type { HookPayload } from '../kernel/contract/claude.ts';
import type { LoopEvent } from '../kernel/contract/events.ts';
import type { ProxyMessage } from '../kernel/contract/messages.ts';
import type { History } from '../kernel/contract/snapshot.ts';
import type { Clock } from '../kernel/core/clock.ts';
import { roundUsd } from '../kernel/core/goal/budget.ts';
import { Pilot } from '../kernel/core/pilot/pilot.ts';
import type { PilotPorts, Sight } from '../kernel/core/pilot/ports.ts';
import { DEFAULT_PATIENCE } from '../kernel/core/pilot/witness.ts';
import { Recovery } from '../kernel/core/recovery/recovery.ts';
import { classifyScreen, type ScreenReading } from '../kernel/core/screen/classify.ts';
import { withReading } from '../kernel/core/spend.ts';
import { bystander, type Source } from '../kernel/core/work.ts';
import { TurnGuard } from '../kernel/session/turn-guard.ts';
import { offerSource } from '../kernel/sources/offer-source.ts';
import type { Timer } from './timeline.ts';
import type { World } from './world.ts';

const nothing = (): undefined => undefined;
const NO_FLEET_LIMITS = {
  ...{ applies: false, capsUsd: [], todayUsd: 0, requestHold: null, startHold: null, hold: null },
  ...{ needUsd: () => 0, demand: nothing, permit: () => null, release: nothing },
};

/** One life of a kernel: the real pilot, recovery and turn guard, wired as a session's driver wires them. */
export class Kernel {
  alive = true;
  /** It dies instead of making this many more writes, so that a death can fall between any two. */
  writesLeft = Infinity;
  history: History;
  readonly pilot: Pilot;
  readonly #world: World;
  readonly #guard: TurnGuard;
  readonly #clock: Clock;
  readonly #recovery: Recovery;
  #publishing = false;
  #written = '';
  #reserving = false;
  #lastRead: { capture: string; screen: ScreenReading } | null = null;

  constructor(world: World) {
    const { time, dice, disk, config } = world;
    this.#world = world;
    this.history = disk.snapshot.history;
    this.#clock = {
      now: () => time.wallMs,
      setTimeout: (run, delayMs) =>
        time.after(delayMs, () => {
          if (this.alive) run();
        }),
      clearTimeout: (timer) => ((timer as Timer).run = null),
    };
    this.#recovery = new Recovery(
      {
        clock: this.#clock,
        random: () => dice.fraction(),
        record: (event) => this.record(event),
        changed: () => {
          this.remember({ recovery: this.#recovery.memory });
          this.pilot.evaluate();
        },
        ...{ bookResume: () => time.wallMs, escalated: nothing, recovered: nothing },
      },
      config,
      this.history.recovery,
    );
    this.pilot = new Pilot(this.#pilotPorts(), this.#recovery, {
      ...{ config, afkMode: 'away', patience: DEFAULT_PATIENCE, startedAtMs: world.startedAtMs },
      memory: disk.snapshot.pilot,
      inFlight: disk.unsettledWake,
      lastWake: disk.lastWake,
    });
    this.#guard = new TurnGuard(
      this,
      { name: 'night', config, budgetFromUsd: 0 },
      { pilot: this.pilot, recovery: this.#recovery, governor: { ...NO_FLEET_LIMITS } },
      {
        monotonicMs: () => time.nowMs,
        waitFor: async (timeoutMs, condition) => {
          for (let waitedMs = 0; waitedMs < timeoutMs && !condition(); waitedMs += 100) await time.sleep(100);
        },
        isMarked: (mark) => disk.marks[mark],
        setMarked: (mark, marked) => this.#write(() => (disk.marks[mark] = marked)),
      },
    );
  }

  start(): void {
    this.drainSpool();
    this.pilot.start();
    this.#clock.setTimeout(() => this.#world.proxy.connect(this), this.#world.dice.between(10, 500));
  }

  die(): void {
    if (!this.alive) return;
    this.alive = false;
    this.#world.kernelDied();
  }

  /** Null when it is dead before its answer is out. */
  async fromHook(payload: HookPayload): Promise<string | null> {
    if (!this.alive) return null;
    this.#world.note('kernel', `hears ${payload.hook_event_name}`);
    let reply: string | null = null;
    const answer = await this.#guard.answer(payload);
    this.#write(() => (reply = answer));
    return reply;
  }

  fromStatusLine(totalUsd: number): void {
    if (!this.alive) return;
    const beforeUsd = this.history.spendUsd;
    this.#world.note('kernel', 'reads the cost', totalUsd);
    this.remember(withReading(this.history, 'night', totalUsd));
    this.#guard.noteReading(roundUsd(this.history.spendUsd - beforeUsd));
    this.pilot.evaluate();
  }

  fromProxy(message: ProxyMessage): void {
    if (!this.alive) return;
    if ('submits' in message)
      this.#guard.submitted(message.submits, message.type === 'proxy.hello' ? (message.typingAgeMs ?? 0) : 0);
    this.pilot.fromProxy(message);
  }

  drainSpool(): void {
    const { disk } = this.#world;
    const { spool } = disk;
    for (let hook = spool[0]; hook !== undefined && this.alive; hook = spool[0]) {
      this.#guard.spooled(hook.payload, hook.refused);
      this.#write(() => spool.shift());
    }
    if (disk.spooledUsd === null) return;
    this.fromStatusLine(disk.spooledUsd);
    this.#write(() => (disk.spooledUsd = null));
  }

  inboxChanged(): void {
    if (this.alive) this.pilot.evaluate();
  }

  clockStepped(deltaMs: number): void {
    if (this.alive) this.pilot.clockStepped(deltaMs);
  }

  goAway(): void {
    if (this.alive) this.pilot.attendance.choose('away');
  }

  askWake(): void {
    this.pilot.askWake();
    this.pilot.evaluate();
  }

  record(event: LoopEvent): void {
    this.#changed();
    this.#write(() => {
      this.#world.disk.journal.push(event);
      this.#world.note('kernel', 'journals', event);
    });
  }

  remember(part: Partial<History>): void {
    this.#reserving ||= (part.purse?.unread ?? 0) > this.history.purse.unread;
    this.history = { ...this.history, ...part };
    this.#changed();
  }

  publish(): Promise<void> {
    this.commit();
    this.#guard.mark();
    return Promise.resolve();
  }

  commit(): boolean {
    const { disk, referee } = this.#world;
    const snapshot = { pilot: this.pilot.memory, history: this.history };
    const { state, held } = this.pilot.verdict;
    const content = JSON.stringify([snapshot, state, held]);
    if (content === this.#written && !this.#reserving) return true;
    this.#written = content;
    this.#write(() => {
      if (this.#reserving) referee.reservationWritten();
      this.#reserving = false;
      disk.snapshot = snapshot;
      this.#world.note('kernel', `is ${state}`, [
        held?.reason,
        this.history.recovery.phase,
        this.history.purse,
      ]);
    });
    return true;
  }

  #write(write: () => unknown): void {
    if (this.writesLeft-- <= 0) this.die();
    if (this.alive) write();
  }

  #changed(): void {
    if (this.#publishing) return;
    this.#publishing = true;
    this.#clock.setTimeout(() => {
      this.#publishing = false;
      void this.publish();
    }, 0);
  }

  #pilotPorts(): PilotPorts {
    const { claude, proxy, dice } = this.#world;
    const owed = offerSource(
      'limits',
      () => this.#guard.owed,
      () => this.#guard.owedDelivered(),
    );
    return {
      clock: this.#clock,
      nonce: () => dice.between(0, 2 ** 32 - 1).toString(16),
      look: () => this.#look(),
      type: (keystrokes, counters) => {
        if (keystrokes.keys === '\r') this.#guard.beforeWake();
        return new Promise((resolve) => this.#write(() => proxy.inject(keystrokes, counters).then(resolve)));
      },
      transcriptHas: (nonce) => Promise.resolve(claude.transcript.some((prompt) => prompt.includes(nonce))),
      record: (event) => this.record(event),
      changed: () => this.#changed(),
      sources: [owed, this.#inboxSource()],
      phrase: () => 'Wake up.',
      dress: (work) => Promise.resolve(work),
      outerHold: () => null,
      limitHold: () => this.#guard.capHold,
      demand: nothing,
      turnEnded: () => this.#guard.turnEnded(),
    };
  }

  #inboxSource(): Source {
    const { disk } = this.#world;
    return {
      ...bystander('inbox', { problem: () => null, close: nothing }),
      waiting: () => disk.inbox.length > 0,
      peek: () => {
        const [item] = disk.inbox;
        return Promise.resolve(
          item === undefined ? null : { source: 'inbox', ref: item.id, text: item.text },
        );
      },
      holds: (ref) => disk.inbox.some(({ id }) => id === ref),
      delivered: (ref) => {
        this.#write(() => (disk.inbox = disk.inbox.filter(({ id }) => id !== ref)));
      },
      restore: ({ ref, text }) => {
        if (ref !== null && disk.inbox[0]?.id !== ref)
          this.#write(() => disk.inbox.unshift({ id: ref, text }));
      },
    };
  }

  /** The pane is captured at once, and the capture takes a while to come back. */
  #look(): Promise<Sight | null> {
    const world = this.#world;
    const { screen: capture, sessionFile: session } = world.claude;
    if (this.alive) world.referee.looked();
    if (this.#lastRead?.capture !== capture) this.#lastRead = { capture, screen: classifyScreen(capture) };
    const sight = world.strikes('failed look') ? null : { screen: this.#lastRead.screen, session };
    return new Promise((resolve) => this.#clock.setTimeout(() => resolve(sight), world.dice.between(3, 30)));
  }
}
