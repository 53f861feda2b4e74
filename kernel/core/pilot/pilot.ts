import { type Actor, type AnyActorRef, createActor } from 'xstate';
import type { HookPayload, Report } from '../../contract/claude.ts';
import type { Config } from '../../contract/config.ts';
import type { TypedWake } from '../../contract/events.ts';
import type { Counters, ProxyMessage } from '../../contract/messages.ts';
import type { PilotMemory } from '../../contract/snapshot.ts';
import type { AfkMode } from '../../contract/status.ts';
import { Alarm } from '../clock.ts';
import { type Activity, judge, type Situation, type Verdict } from '../holds.ts';
import { bootMachine } from '../machines/boot.ts';
import { QUIET_PROOF_MS, turnMachine } from '../machines/turn.ts';
import { wakeMachine } from '../machines/wake.ts';
import { clip, noncesIn } from '../text.ts';
import { Agenda } from './agenda.ts';
import { Attendance } from './attendance.ts';
import { Courier } from './courier.ts';
import { Eyes } from './eyes.ts';
import { QUESTION_DENIAL, sightEvent, turnEventFor } from './evidence.ts';
import type { PilotPorts, Sight } from './ports.ts';

export interface PilotOptions {
  config: Config;
  /** Arm the presence hold when boot ends. */
  wait: boolean;
  startedAtMs: number;
  /** When the last kernel last wrote its memory. */
  unwatchedSinceMs: number;
  memory: PilotMemory;
  inFlight: TypedWake | null;
}

/** Long enough for a human's last key to have reached the screen. */
const INPUT_QUIET_MS = 300;

/** Flies one pane: feeds evidence to the four machines, and starts a wake when they all allow it. */
export class Pilot {
  readonly agenda: Agenda;
  readonly attendance: Attendance;
  readonly #ports: PilotPorts;
  readonly #options: PilotOptions;
  readonly #eyes: Eyes;
  readonly #courier: Courier;
  readonly #boot: Actor<typeof bootMachine>;
  readonly #turn: Actor<typeof turnMachine>;
  readonly #wake: Actor<typeof wakeMachine>;
  readonly #inputSettled: Alarm;
  #counters: Counters | null = null;
  #inputFresh = false;
  #sealed: boolean;
  #hooksSeen: boolean;
  #lastSaid: string | null = null;
  #running = false;

  constructor(ports: PilotPorts, options: PilotOptions) {
    const { clock } = ports;
    const { config, memory, inFlight } = options;
    this.#ports = ports;
    this.#options = options;
    this.#sealed = memory.sealed;
    this.#hooksSeen = memory.hooksSeen;
    this.#eyes = new Eyes(ports, (sight) => this.#seen(sight));
    this.attendance = new Attendance(clock, config);
    this.attendance.restore(memory.afkMode, memory.afkUntilMs);
    this.agenda = new Agenda(ports, config, memory, {
      busy: () => this.#busy,
      changed: () => this.evaluate(),
    });
    const pane = {
      counters: (): Counters | null => (this.#inputFresh ? null : this.#counters),
      clear: (): boolean => this.verdict.clear,
      busy: (): boolean => this.#busy,
      hooksWork: (): boolean => this.#hooksSeen,
    };
    this.#courier = new Courier(ports, this.agenda, this.#eyes, pane, inFlight);
    this.#inputSettled = new Alarm(clock, () => {
      this.#inputFresh = false;
      void this.#eyes.look();
    });
    const bootedMs = Math.max(0, clock.now() - options.startedAtMs);
    const floorMs = Math.max(0, config.bootMinSeconds * 1000 - bootedMs);
    // With no grace at all, Claude would be overdue before it could paint.
    const graceMs = Math.max(5000, config.bootGraceSeconds * 1000 - bootedMs);
    this.#boot = createActor(bootMachine, {
      clock,
      input: { sealed: memory.sealed, floorMs, graceMs },
    }).start();
    this.#turn = createActor(turnMachine, { clock }).start();
    this.#wake = createActor(wakeMachine, { clock, input: { steps: this.#courier, inFlight } }).start();
  }

  start(): void {
    this.#running = true;
    for (const actor of this.#actors) actor.subscribe(() => this.evaluate());
    this.#turn.on('began', () => {
      this.#courier.turnBegan();
      this.#ports.record({ type: 'turn.began' });
    });
    this.#turn.on('ended', ({ outcome }) => {
      this.#ports.record({ type: 'turn.ended', outcome, said: this.#lastSaid });
      this.#lastSaid = null;
      this.agenda.turnEnded(outcome);
      void this.#eyes.look();
    });
    if (this.#sealed) {
      this.agenda.startTicking();
      this.agenda.ask('turn-end');
    }
    void this.#eyes.look();
    this.evaluate();
  }

  close(): void {
    this.#running = false;
    for (const actor of this.#actors) actor.stop();
    this.#inputSettled.clear();
    this.#eyes.close();
    this.agenda.close();
  }

  get verdict(): Verdict {
    return judge(this.#situation());
  }

  get memory(): PilotMemory {
    const { mode: afkMode, untilMs: afkUntilMs } = this.attendance;
    return { ...this.agenda.memory, afkMode, afkUntilMs, sealed: this.#sealed, hooksSeen: this.#hooksSeen };
  }

  get afkKey(): string {
    return (this.#options.config.afkKey.split(' ')[0] ?? '').replace(/^f\d+$/i, (key) => key.toUpperCase());
  }

  async refresh(): Promise<void> {
    await this.#eyes.look();
  }

  askWake(): void {
    this.agenda.memory.wakeAsked = true;
    this.#wake.send({ type: 'retry' });
  }

  chooseAfk(mode: AfkMode | 'cycle'): void {
    this.attendance.choose(mode);
  }

  fromProxy(message: ProxyMessage): void {
    if ('counters' in message) this.#counters = message.counters;
    switch (message.type) {
      case 'proxy.hello':
        if (message.inputAgeMs !== null) this.#humanInput(message.inputAgeMs);
        if (message.typingAgeMs !== null) this.#missedTyping(message.typingAgeMs);
        for (let press = 0; press < message.afkPresses % 3; press++) this.attendance.choose('cycle');
        if (message.report !== null) this.#reported(message.report);
        void this.#eyes.look();
        break;
      case 'proxy.input':
        this.#humanInput(0);
        if (message.kind === 'click') break;
        this.attendance.typed(
          0,
          this.#sealed && (message.kind !== 'escape' || this.#options.config.escTakeover),
        );
        break;
      case 'proxy.afk':
        this.attendance.pressed();
        break;
      case 'proxy.report':
        this.#reported(message.report);
        if (message.report.state !== 'working') void this.#eyes.look();
        break;
      case 'proxy.output':
        this.#painted();
        break;
      default:
    }
  }

  proxyLost(): void {
    this.#counters = null;
  }

  /** Gives what the hook should print. */
  fromHook(hook: HookPayload): string {
    this.#hooksSeen = true;
    this.#eyes.payAttention();
    const name = hook.hook_event_name;
    if (name === 'UserPromptSubmit') this.#courier.confirm(noncesIn(hook.prompt ?? ''));
    if (name === 'PostToolUse') this.agenda.tools.note(hook);
    if (name === 'Stop') this.#lastSaid = clip(hook.last_assistant_message ?? '', 4000);
    const event = turnEventFor(hook);
    if (event !== null) this.#turn.send(event);
    this.evaluate();
    const away = this.attendance.mode === 'away' && !this.attendance.typing;
    if (name !== 'PreToolUse' || hook.tool_name !== 'AskUserQuestion' || !away) return '';
    this.#ports.record({ type: 'question.denied' });
    return QUESTION_DENIAL;
  }

  /** For a hook that fired while no kernel ran. What it delivered still counts; what it said of Claude is stale. */
  fromSpool(hook: HookPayload): void {
    this.#hooksSeen = true;
    if (hook.hook_event_name === 'UserPromptSubmit') this.#courier.confirm(noncesIn(hook.prompt ?? ''));
    if (hook.hook_event_name === 'PostToolUse') this.agenda.tools.note(hook);
    this.evaluate();
  }

  /** Call after any change. It is cheap, and starts nothing unless there is work and the way is clear. */
  evaluate(): void {
    if (!this.#running) return;
    if (!this.#sealed && this.#boot.getSnapshot().matches('sealed')) this.#seal();
    this.agenda.review();
    const wake = this.#wake.getSnapshot();
    const canStart =
      wake.matches('ready') && this.agenda.waiting && this.#counters !== null && !this.#inputFresh;
    if (wake.matches('inFlight') && this.#courier.isConfirmed(wake.context.inFlight)) {
      this.#wake.send({ type: 'confirmed' });
    } else if ((canStart || wake.hasTag('parked')) && this.verdict.clear) this.#wake.send({ type: 'go' });
    this.#ports.changed();
  }

  get #actors(): AnyActorRef[] {
    return [this.#boot, this.#turn, this.#wake, this.attendance.actor];
  }

  get #activity(): Activity {
    const { value } = this.#turn.getSnapshot();
    if (typeof value === 'object') return value.active;
    return value === 'failed' ? 'failed' : 'idle';
  }

  get #busy(): boolean {
    return this.#turn.getSnapshot().matches('active');
  }

  #situation(): Situation {
    const { report, failure } = this.#turn.getSnapshot().context;
    const wake = this.#wake.getSnapshot();
    const { sight, unreadable } = this.#eyes;
    const blocked = this.#activity === 'blocked' ? (report?.message ?? 'dialog open') : null;
    return {
      boot: this.#sealed ? 'sealed' : this.#boot.getSnapshot().hasTag('overdue') ? 'overdue' : 'loading',
      activity: this.#activity,
      waitingFor:
        blocked ??
        (sight?.session?.status === 'waiting' ? (sight.session.waitingFor ?? 'dialog open') : null),
      failure: this.#activity === 'failed' ? (failure?.message ?? null) : null,
      screen: sight?.screen ?? null,
      unreadable,
      delivering: wake.matches('inFlight') && !wake.hasTag('parked'),
      undelivered: wake.matches('givenUp'),
      typing: this.attendance.typing,
      afkMode: this.attendance.mode,
      afkUntilMs: this.attendance.untilMs,
      afkKey: this.afkKey,
      workWaiting: this.agenda.waiting,
      forced: this.agenda.memory.wakeAsked,
      outer: this.#ports.outerHold(),
      backoff: this.agenda.backoff,
    };
  }

  #seal(): void {
    this.#sealed = true;
    this.attendance.bootEnded(this.#options.wait);
    this.agenda.startTicking();
    if (!this.#options.config.noStartupPing) this.agenda.ask('boot');
  }

  #humanInput(ageMs: number): void {
    if (ageMs >= INPUT_QUIET_MS) return;
    this.#inputFresh = true;
    this.#inputSettled.set(INPUT_QUIET_MS - ageMs);
    this.#eyes.payAttention();
  }

  /** Typing that no kernel saw. Typing that one did see has had its effect, and the user may have left since. */
  #missedTyping(ageMs: number): void {
    if (this.#ports.clock.now() - ageMs > this.#options.unwatchedSinceMs)
      this.attendance.typed(ageMs, this.#sealed);
  }

  #reported(report: Report): void {
    this.#eyes.payAttention();
    this.#turn.send({ type: 'report', report });
  }

  #painted(): void {
    const { sight } = this.#eyes;
    const inTheWay = sight?.screen.screen !== 'ready' || sight.session?.status === 'waiting';
    const reportedBusy =
      this.#activity !== 'blocked' && this.#busy && this.#turn.getSnapshot().context.report !== null;
    const dialog = this.verdict.held?.reason === 'dialog';
    // A spinner paints all the time. The look comes when it stops, in case its report never does.
    if (reportedBusy && !dialog && !this.#eyes.attentive) this.#eyes.lookIn(QUIET_PROOF_MS);
    else if (!this.#sealed || this.#busy || inTheWay || this.#eyes.attentive) void this.#eyes.look();
  }

  #seen(sight: Sight): void {
    if (!this.#running) return;
    const { report } = this.#turn.getSnapshot().context;
    const hasPrompt = sight.screen.screen !== 'dialog' && sight.screen.screen !== 'unknown';
    const announced = report !== null && report.state !== 'blocked';
    this.#boot.send(hasPrompt ? { type: 'prompt-seen', announced } : { type: 'prompt-gone' });
    const event = sightEvent(sight, report, this.#ports.clock.now());
    if (event !== null) this.#turn.send(event);
    // Claude writes its session file a moment after it paints, and that makes no output to look for.
    const fileLags =
      hasPrompt && sight.session !== null && sight.session.status !== 'idle' && this.#eyes.attentive;
    if (fileLags) this.#eyes.lookIn(INPUT_QUIET_MS);
    else if (this.#busy && event?.type === 'seen-quiet') this.#eyes.lookIn(QUIET_PROOF_MS);
    this.evaluate();
  }
}
