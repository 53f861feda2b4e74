import { type Actor, type AnyActorRef, createActor, type SnapshotFrom } from 'xstate';
import { readStateReport } from '../claude/activity.ts';
import type { HookEvent } from '../claude/hooks/events.ts';
import type { TurnOutcome, TypedWake } from '../contract/events.ts';
import type { Counters, ProxyMessage } from '../contract/messages.ts';
import type { Config } from '../contract/settings.ts';
import type { WakeMemory } from '../contract/snapshot.ts';
import type { AfkMode } from '../contract/status.ts';
import { noncesIn } from '../contract/text.ts';
import { Alarm, SustainedCondition } from '../platform/clock.ts';
import type { Recovery } from '../recovery/rules/recovery.ts';
import { withLostPrompt } from '../recovery/rules/wording.ts';
import { OWED_SOURCE } from '../sources/rules/source.ts';
import type { SlotDemand } from '../spending/rules/fleet-limits.ts';
import { AskedWake } from './asked-wake.ts';
import { ConversationQueue } from './conversation-queue.ts';
import { DialogDismisser } from './dialog-dismisser.ts';
import { HoldDeadline } from './hold-deadline.ts';
import { bootMachine } from './machines/boot.ts';
import { wakeMachine } from './machines/wake.ts';
import type { ScreenSample, WakePorts } from './ports.ts';
import { PresenceTracker } from './presence-tracker.ts';
import { PromptDelivery, type WorkQueue } from './prompt-delivery.ts';
import { type ScreenDelays, TurnTracker } from './turn-tracker.ts';
import { decideWake, type DeliveryFault, type WakeConditions, type WakeDecision } from './wake-policy.ts';
import { WorkScheduler } from './work-scheduler.ts';

export interface WakeOptions {
  config: Config;
  /** The mode to take when boot ends. */
  afkMode: AfkMode;
  startedAtMs: number;
  memory: WakeMemory;
  inFlight: TypedWake | null;
  /** The last wake that an earlier kernel typed, whatever became of it. */
  lastWake: TypedWake | null;
  delays: ScreenDelays;
}

/** Long enough for a human's last key to have reached the screen. */
const INPUT_QUIET_MS = 300;
/** With no grace at all, Claude would be overdue before it could paint. */
const BOOT_GRACE_MS_MIN = 5000;
/** A proxy connects to a new kernel within seconds. Until it has, nothing can be typed. */
const PROXY_ABSENT_MS = 30_000;
const RECOVERY = 'recovery';

/** This is asked at every change, and `matches` is slow. */
const isInFlight = ({ value }: SnapshotFrom<typeof wakeMachine>): boolean => typeof value === 'object';

/**
 * Decides when to wake the Claude in one pane. It feeds events to the state machines, and starts a wake when all
 * allow it.
 */
export class WakeController {
  readonly scheduler: WorkScheduler;
  readonly askedWake: AskedWake;
  readonly presenceTracker: PresenceTracker;
  readonly turnTracker: TurnTracker;
  readonly conversation: ConversationQueue;
  /**
   * The turn may have ended unseen: by Esc, or while no kernel heard its hooks. Background work would keep Claude's
   * report at `working` all the same.
   */
  turnMayBeOver = true;
  readonly #ports: WakePorts;
  readonly #recovery: Recovery;
  readonly #options: WakeOptions;
  readonly #delivery: PromptDelivery;
  readonly #dismisser: DialogDismisser;
  readonly #boot: Actor<typeof bootMachine>;
  readonly #wake: Actor<typeof wakeMachine>;
  readonly #inputSettled: Alarm;
  readonly #deadline: HoldDeadline;
  readonly #proxyAbsent: SustainedCondition;
  #counters: Counters | null = null;
  #interrupted = false;
  #inputFresh = false;
  #booted: boolean;
  #hooksSeen: boolean;
  #inputSeen: number;
  #proxied = false;
  #toolRan = false;
  #midHook = false;
  #running = false;

  constructor(ports: WakePorts, recovery: Recovery, options: WakeOptions) {
    const { clock } = ports;
    const { config, memory, inFlight } = options;
    this.#ports = ports;
    this.#recovery = recovery;
    this.#options = options;
    this.#booted = memory.booted;
    this.#hooksSeen = memory.hooksSeen;
    this.#inputSeen = memory.inputSeen;
    this.turnTracker = new TurnTracker(ports, recovery, options.delays, config.backgroundWaitSeconds * 1000, {
      // Where hooks work, no turn of an empty conversation is real until a prompt's hook has come.
      clearing: () =>
        this.conversation.clearing ||
        (this.#hooksSeen && this.conversation.memory.conversationEmpty && recovery.memory.fresh),
      began: () => this.#turnBegan(),
      ended: (outcome, said) => this.#turnEnded(outcome, said),
      seen: (sample) => this.#seen(sample),
    });
    const { sampler } = this.turnTracker;
    this.presenceTracker = new PresenceTracker(clock, config, () =>
      this.askedWake.cancel('You said that you are here'),
    );
    this.presenceTracker.restore(memory.afkMode, memory.afkUntilMs);
    this.scheduler = new WorkScheduler(ports, config, memory, {
      busy: () => this.turnTracker.busy,
      changed: () => this.evaluate(),
    });
    this.askedWake = new AskedWake(ports, this.scheduler, () => this.evaluate());
    const pane = {
      counters: (): Counters | null => this.#settledCounters,
      clear: (): boolean => this.decision.clear,
      busy: (): boolean => this.turnTracker.busy,
      hooksWork: (): boolean => this.#hooksSeen,
      paintsHeard: (): boolean => this.#proxied,
    };
    this.conversation = new ConversationQueue(this.#queue(), ports, recovery, memory, options.lastWake);
    this.#delivery = new PromptDelivery(ports, this.conversation, sampler, pane, inFlight);
    this.#dismisser = new DialogDismisser(ports, sampler, () =>
      this.#away && ports.outerHold() === null ? this.#settledCounters : null,
    );
    this.#inputSettled = new Alarm(clock, () => {
      this.#inputFresh = false;
      void sampler.look();
    });
    this.#proxyAbsent = new SustainedCondition(clock, PROXY_ABSENT_MS, () => this.evaluate());
    this.#deadline = new HoldDeadline(clock, config, () => this.evaluate());
    const bootedMs = Math.max(0, clock.now() - options.startedAtMs);
    const floorMs = Math.max(0, config.bootMinSeconds * 1000 - bootedMs);
    const graceMs = Math.max(BOOT_GRACE_MS_MIN, config.bootGraceSeconds * 1000 - bootedMs);
    this.#boot = createActor(bootMachine, {
      clock,
      input: { booted: memory.booted, floorMs, graceMs },
    }).start();
    this.#wake = createActor(wakeMachine, { clock, input: { steps: this.#delivery, inFlight } }).start();
  }

  start(): void {
    this.#running = true;
    for (const actor of this.#actors) actor.subscribe(() => this.evaluate());
    if (this.#booted) {
      this.scheduler.startTicking();
      this.scheduler.ask('turn-end');
    }
    void this.turnTracker.sampler.look();
    this.evaluate();
  }

  close(): void {
    this.#running = false;
    for (const actor of this.#actors) actor.stop();
    this.#inputSettled.clear();
    this.askedWake.close();
    for (const part of [this.turnTracker, this.scheduler, this.#dismisser, this.#deadline, this.#proxyAbsent])
      part.close();
  }

  get decision(): WakeDecision {
    const decision = decideWake(this.#conditions());
    return this.#deadline.isOverdue(decision.held) ? { ...decision, state: 'needs-you' } : decision;
  }

  get memory(): WakeMemory {
    const { mode: afkMode, untilMs: afkUntilMs } = this.presenceTracker;
    return {
      ...this.scheduler.memory,
      ...this.conversation.memory,
      afkMode,
      afkUntilMs,
      booted: this.#booted,
      hooksSeen: this.#hooksSeen,
      inputSeen: this.#inputSeen,
    };
  }

  /** False until the proxy has said what Claude last reported. */
  get hearsInput(): boolean {
    return this.#counters !== null;
  }

  get workWaiting(): boolean {
    return this.#recovery.due || this.scheduler.waiting || this.conversation.waiting;
  }

  /** Whether the prompt held text of the user's when it was last seen. */
  get hasDraft(): boolean {
    return this.turnTracker.sampler.sample?.screen.draft != null && !this.#delivering;
  }

  /** Nothing is going on that a change of kernel could disturb. */
  get atRest(): boolean {
    return (
      this.#booted &&
      !this.turnTracker.busy &&
      !this.presenceTracker.typing &&
      this.#wake.getSnapshot().value === 'ready'
    );
  }

  /** Presses Esc if Claude is plainly at work, with no dialog or draft and nobody typing. */
  async interrupt(): Promise<void> {
    const counters = this.#settledCounters;
    const screen = (await this.turnTracker.sampler.look())?.screen;
    if (counters === null || screen?.screen !== 'busy' || screen.draft !== null) return;
    this.#interrupted = true;
    await this.#ports.type({ paste: null, keys: '\x1b' }, counters);
  }

  askWake(): void {
    this.askedWake.ask();
    this.#recovery.retryNow();
    this.#wake.send({ type: 'retry' });
  }

  clockStepped(deltaMs: number): void {
    this.presenceTracker.clockStepped(deltaMs);
    this.turnTracker.background.clockStepped(deltaMs);
    this.#recovery.clockStepped(deltaMs);
  }

  /** `opensDialog` says that a key now brings up the dialog of a request. */
  fromProxy(message: ProxyMessage, opensDialog = false): void {
    if ('counters' in message) this.#counters = message.counters;
    switch (message.type) {
      case 'proxy.hello':
        this.#proxied = true;
        if (message.inputAgeMs !== null) this.#humanInput(message.inputAgeMs);
        // Typing that a kernel did see has had its effect, and the user may have left since.
        if (message.typingAgeMs !== null && message.counters.input !== this.#inputSeen)
          this.presenceTracker.typed(message.typingAgeMs, this.#booted);
        for (let press = 0; press < message.afkPresses % 3; press++) this.presenceTracker.choose('cycle');
        if (message.report !== null) this.turnTracker.reported(readStateReport(message.report));
        void this.turnTracker.sampler.look();
        break;
      case 'proxy.input':
        this.#humanInput(0);
        this.turnMayBeOver ||= message.kind === 'escape';
        if (message.kind === 'click') break;
        this.presenceTracker.typed(
          0,
          this.#booted &&
            !opensDialog &&
            !this.#asks &&
            (message.kind !== 'escape' || this.#options.config.escTakeover),
        );
        break;
      case 'proxy.afk':
        this.presenceTracker.pressed();
        break;
      case 'proxy.report': {
        const report = readStateReport(message.report);
        this.turnTracker.reported(report);
        if (report.activity !== 'working') void this.turnTracker.sampler.look();
        break;
      }
      case 'proxy.output':
        this.#delivery.painted();
        if (this.#wake.getSnapshot().hasTag('unread')) this.#wake.send({ type: 'painted' });
        this.turnTracker.painted(!this.#booted);
        break;
      default:
    }
  }

  /** For a pane with no proxy, which counts input as best it can. Null while nothing counts it. */
  setCounters(counters: Counters | null): void {
    this.#counters = counters;
    if (counters === null) this.evaluate();
  }

  fromHook(hook: HookEvent): void {
    // Between the next two calls a wake is delivered and its turn has not begun, so the pane would seem free.
    this.#midHook = true;
    if (hook.subagentId === null && (hook.type === 'prompt' || hook.type === 'before-tool'))
      this.turnMayBeOver = false;
    this.#takeDelivery(hook);
    this.turnTracker.hooked(hook);
    this.#midHook = false;
    this.evaluate();
  }

  isOwnPrompt(prompt: string): boolean {
    return this.#delivery.carries(noncesIn(prompt));
  }

  /** For a prompt that was refused on our behalf: its work stays in the queue. */
  fromRefusedPrompt(prompt: string): void {
    const nonces = noncesIn(prompt);
    if (this.#delivery.withdraw(nonces)) this.#wake.send({ type: 'withdrawn' });
    // This refusal ends the turn, and must not pass for a refusal of the wake that Claude took before it.
    if (nonces.length === 0) this.#delivery.takeUntouched();
    this.evaluate();
  }

  /**
   * For a prompt that its hook refused for want of an answer. A kernel may have taken it for delivered first. True if it
   * was a continue, ours or Claude's own, which has no queue to go back to.
   */
  fromUnansweredPrompt(prompt: string): boolean {
    const wake = this.#delivery.takeBack(noncesIn(prompt), this.#options.lastWake);
    if (wake?.nonce === this.#wake.getSnapshot().context.inFlight?.nonce)
      this.#wake.send({ type: 'withdrawn' });
    this.evaluate();
    return noncesIn(prompt).length === 0 || wake?.source === RECOVERY || wake?.source === OWED_SOURCE;
  }

  /** For a hook that fired while no kernel ran. What it delivered still counts; what it said of Claude is stale. */
  fromSpool(hook: HookEvent): void {
    this.#takeDelivery(hook);
    if (hook.subagentId === null && (hook.type === 'turn-stopped' || hook.type === 'turn-failed')) {
      this.turnMayBeOver = true;
      this.turnTracker.endUnread = hook.type === 'turn-failed' && this.turnTracker.sampler.sample === null;
    }
    // So that a failure that is found next counts as a new one.
    if (hook.type === 'prompt' && !this.#running) this.#recovery.tell('began');
    this.evaluate();
  }

  /** Call after any change. It is cheap, and starts nothing unless there is work and the way is clear. */
  evaluate(): void {
    if (!this.#running || this.#midHook) return;
    if (!this.#booted && this.#boot.getSnapshot().matches('booted')) this.#finishBoot();
    // This waits until typing stops, because each change rewrites the snapshot.
    if (!this.presenceTracker.typing) this.#inputSeen = this.#counters?.input ?? this.#inputSeen;
    this.scheduler.review();
    this.#dismisser.review();
    this.#proxyAbsent.update(this.#counters === null && this.workWaiting);
    this.askedWake.review(
      this.askedWake.waits && !this.#away && (this.presenceTracker.typing || this.hasDraft),
    );
    if (this.askedWake.waits) this.turnTracker.background.lift();
    this.#deadline.update(this.workWaiting && this.#away ? this.decision.held : null);
    this.#ports.demand(this.#demand);
    const wake = this.#wake.getSnapshot();
    const canStart = wake.value === 'ready' && this.workWaiting && this.#settledCounters !== null;
    if (isInFlight(wake) && this.#delivery.isConfirmed(wake.context.inFlight)) {
      this.#wake.send({ type: 'confirmed' });
    } else if ((canStart || wake.hasTag('parked')) && this.decision.clear) this.#wake.send({ type: 'go' });
    this.#ports.changed();
  }

  get #actors(): AnyActorRef[] {
    return [this.#boot, this.turnTracker.turn, this.#wake, this.presenceTracker.actor];
  }

  get #settledCounters(): Counters | null {
    return this.#inputFresh ? null : this.#counters;
  }

  get #delivering(): boolean {
    const wake = this.#wake.getSnapshot();
    return (isInFlight(wake) && !wake.hasTag('parked')) || this.#delivery.commandLingers;
  }

  get #away(): boolean {
    return this.presenceTracker.mode === 'away' && !this.presenceTracker.typing;
  }

  /** Claude's own dialog waits for an answer, and a key that gives one is not presence. */
  get #asks(): boolean {
    const dialog = this.turnTracker.sampler.sample?.screen.dialog ?? null;
    if (dialog === 'usage-limit' || dialog === 'feedback') return false;
    const { report, busy } = this.turnTracker;
    const isRequest = dialog === 'permission' || dialog === 'question' || dialog === 'plan';
    return report === null ? isRequest && busy : report.activity === 'blocked';
  }

  get #demand(): SlotDemand {
    const now = this.#conditions();
    if (now.delivering || now.activity === 'working' || now.activity === 'compacting') return 'working';
    const limit = now.limit?.reason === 'turn' ? null : now.limit;
    return now.workWaiting && decideWake({ ...now, limit }).clear ? 'ready' : 'none';
  }

  get #deliveryFault(): DeliveryFault | null {
    const wake = this.#wake.getSnapshot();
    if (wake.value === 'givenUp') return 'undelivered';
    if (wake.hasTag('unread') || this.#proxyAbsent.lasted) return 'unresponsive';
    if (wake.hasTag('parked') && this.#delivery.isLeftInPrompt(wake.context.inFlight)) return 'unsubmitted';
    return this.scheduler.memory.refused ? 'refused' : null;
  }

  #turnBegan(): void {
    this.#delivery.turnBegan();
    if (!isInFlight(this.#wake.getSnapshot())) this.askedWake.otherTurnBegan();
    this.#wake.send({ type: 'alive' });
  }

  #turnEnded(outcome: TurnOutcome, said: string): void {
    const wake = this.#delivery.takeUntouched();
    // With no key pressed and no tool run, only a prompt hook of the user's ends a turn like this.
    const refused =
      outcome === 'interrupted' && this.turnTracker.report?.activity === 'idle' && !this.#toolRan;
    if (refused && !this.#interrupted && wake !== null) {
      this.scheduler.refused(wake);
      this.#ports.record({ type: 'wake.withdrawn', nonce: wake.nonce, why: 'a hook refused it' });
    }
    this.#toolRan = this.#interrupted = false;
    this.scheduler.turnEnded(outcome);
    this.#ports.turnEnded(outcome, said);
  }

  #continueText(): string {
    const { memory, continueText } = this.#recovery;
    const lost = memory.trouble?.cause === 'crash' ? (this.#ports.lostWake?.() ?? null) : null;
    if (lost === null) return continueText;
    // A continue that was lost has all that the next one needs.
    return lost.source === RECOVERY ? lost.text : withLostPrompt(continueText, lost.text);
  }

  /** A continue that recovery owes goes ahead of all other work. */
  #queue(): WorkQueue {
    const recovery = this.#recovery;
    return {
      next: () =>
        recovery.due
          ? Promise.resolve({ source: RECOVERY, ref: null, text: this.#continueText() })
          : this.scheduler.next(),
      stands: (work) =>
        work.source === RECOVERY ? recovery.due : !recovery.due && this.scheduler.stands(work),
      restore: (work) => this.scheduler.restore(work),
      typed: (source) => {
        if (source === RECOVERY) recovery.tell('typed');
      },
      withdrawn: (source) => {
        if (source === RECOVERY) recovery.tell('withdrawn');
      },
      delivered: (source, ref, turnSeen) => {
        this.scheduler.delivered(source, ref);
        if (source === RECOVERY) recovery.tell('sent');
        // With no hook and no report, a quick turn can come and go between two looks.
        const showsFailure = this.turnTracker.sampler.sample?.screen.failure != null;
        // A failure that recovery has heard of needs no turn, which the last turn's late Stop hook could finish.
        const mayHaveFailed = source === RECOVERY || (showsFailure && recovery.memory.phase === 'well');
        const lostItsHook = mayHaveFailed && this.#running && !this.#midHook;
        if (turnSeen || (this.#hooksSeen && !lostItsHook) || this.turnTracker.report !== null) return;
        this.turnTracker.turn.send({ type: 'prompt' });
        void this.turnTracker.sampler.look();
      },
    };
  }

  #takeDelivery(hook: HookEvent): void {
    this.#hooksSeen = true;
    if (hook.type === 'prompt') this.#delivery.confirm(noncesIn(hook.text));
    if (hook.type === 'compacting') this.#delivery.confirm(hook.nonces);
    if (hook.type === 'session-started' && hook.cleared) this.#delivery.confirmClear();
    this.conversation.hooked(hook);
    if (hook.type === 'after-tool' && hook.outcome === 'succeeded') this.scheduler.tools.note(hook);
    this.#toolRan ||= 'call' in hook;
  }

  #conditions(): WakeConditions {
    const { turnTracker, presenceTracker, scheduler } = this;
    return {
      boot: this.#booted ? 'booted' : this.#boot.getSnapshot().hasTag('overdue') ? 'overdue' : 'loading',
      activity: turnTracker.activity,
      backgroundUntilMs: turnTracker.background.over ? null : turnTracker.background.untilMs,
      reportedDialog: turnTracker.reportedDialog,
      screen: turnTracker.sampler.sample?.screen ?? null,
      unreadable: turnTracker.sampler.unreadable,
      looks: turnTracker.sampler.looks,
      queueStalled: turnTracker.queueStalled,
      recovery: this.conversation.liftsRecovery ? null : this.#recovery.hold,
      doubtedFailure: turnTracker.doubtsFailure,
      continueDue: this.#recovery.due,
      delivering: this.#delivering,
      deliveryFault: this.#deliveryFault,
      typing: presenceTracker.typing,
      afkMode: presenceTracker.mode,
      afkUntilMs: presenceTracker.untilMs,
      afkKey: presenceTracker.keyLabel,
      workWaiting: this.workWaiting || turnTracker.endUnread,
      forced: scheduler.memory.wakeAsked || this.conversation.memory.compactAsked,
      outer: this.#ports.outerHold(),
      limit: this.#ports.limitHold(),
      backoff: scheduler.backoff,
    };
  }

  #finishBoot(): void {
    this.#booted = true;
    this.presenceTracker.bootEnded(this.#options.afkMode);
    this.scheduler.startTicking();
    if (!this.#options.config.noStartupPing) this.scheduler.ask('boot');
  }

  #humanInput(ageMs: number): void {
    if (ageMs >= INPUT_QUIET_MS) return;
    this.#inputFresh = true;
    this.conversation.humanTyped();
    this.askedWake.humanInput();
    this.#inputSettled.set(INPUT_QUIET_MS - ageMs);
    this.turnTracker.sampler.payAttention();
  }

  #seen({ screen }: ScreenSample): void {
    if (!this.#running) return;
    const { report } = this.turnTracker;
    const hasPrompt = screen.screen !== 'dialog' && screen.screen !== 'unknown';
    const announced = report !== null && report.activity !== 'blocked' && report.activity !== 'needs-login';
    if (!this.#booted)
      this.#boot.send(hasPrompt ? { type: 'prompt-seen', announced } : { type: 'prompt-gone' });
    // The search for the wake would come seconds later, and the next wake would have to wait for it.
    const { inFlight } = this.#wake.getSnapshot().context;
    if (inFlight !== null && this.#delivery.showsArrival(screen, inFlight))
      this.#delivery.delivered(inFlight);
    this.evaluate();
  }
}
