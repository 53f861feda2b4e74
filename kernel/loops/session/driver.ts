import { existsSync } from 'node:fs';
import type { SessionRequests } from '../../approvals/rules/session-requests.ts';
import { CARRY_ON, type HookDecision } from '../../claude/hooks/decisions.ts';
import type { ClaudeEvent, CostReading, HookCaller } from '../../claude/hooks/events.ts';
import { classifyScreen, showsRetry } from '../../claude/screen/classify.ts';
import { type DialogKind, dialogTitle, endsClaudeIfDeclined } from '../../claude/screen/dialogs.ts';
import { withSubmitKey } from '../../claude/submit-key.ts';
import type { Leaving } from '../../contract/context.ts';
import { messageOf } from '../../contract/errors.ts';
import type { TurnOutcome } from '../../contract/events.ts';
import type { SessionSpec } from '../../contract/loop-spec.ts';
import type { Counters, Keystrokes, ProxyMessage, Request } from '../../contract/messages.ts';
import type { Snapshot } from '../../contract/snapshot.ts';
import type { LoopStatus } from '../../contract/status.ts';
import { Alarm } from '../../platform/clock.ts';
import { identify } from '../../platform/processes/processes.ts';
import { PaneCache } from '../../platform/state/pane-cache.ts';
import { PaneReader } from '../../platform/tmux/pane-reader.ts';
import { Tmux } from '../../platform/tmux/tmux.ts';
import { systemClock } from '../../platform/waiting.ts';
import { promptSource } from '../../sources/prompt-source.ts';
import { OWED_SOURCE, type Work } from '../../sources/rules/source.ts';
import { openSources, withoutSources, type WorkSources } from '../../sources/work-sources.ts';
import { TRANSCRIPT_LAG_MS, UNPRICED_MS_MAX } from '../../spending/rules/budget.ts';
import type { ScreenSample } from '../../waking/ports.ts';
import { DEFAULT_SCREEN_DELAYS } from '../../waking/turn-tracker.ts';
import { BarPainter } from '../runtime/bar-painter.ts';
import { Conversation } from '../runtime/conversation.ts';
import { endingOf, STOPPED, tearDown } from '../runtime/ending.ts';
import { InputWithoutProxy } from '../runtime/input-without-proxy.ts';
import type { Driver, KernelPeer, LoopRuntime } from '../runtime/loop-runtime.ts';
import { PaneRuntime } from '../runtime/pane-runtime.ts';
import { ProxyLink } from '../runtime/proxy-link.ts';
import { markHooksSeen } from '../runtime/repair.ts';
import { ContinuationMonitor } from './continuation-monitor.ts';
import { GoalSession } from './goal-session.ts';
import { openRequests } from './open-requests.ts';
import { turnPorts } from './session-turns-ports.ts';
import { SessionTurns } from './session-turns.ts';
import { StuckMonitor } from './stuck-monitor.ts';
import { tmuxOptions } from './tmux-options.ts';
import { toolEventOf } from './tool-events.ts';

/** While no proxy is connected, nothing else says that the pane has changed or ended. */
const PANE_POLL_MS_FIRST = 30;
/** A proxy that cannot set itself up runs Claude directly, and never connects. */
const PROXY_WAIT_MS = 10_000;

/** A session loop: an interactive Claude in its own tmux server, behind the proxy when there is one. */
export class SessionDriver implements Driver {
  readonly interactive: GoalSession;
  readonly #runtime: LoopRuntime;
  readonly #turns: SessionTurns;
  readonly #requests: SessionRequests;
  /** A goal runs in it, and has its own work and its own detectors. */
  readonly #runsGoal: boolean;
  readonly #spec: SessionSpec;
  readonly #tmux: Tmux;
  readonly #reader: PaneReader;
  readonly #sources: WorkSources;
  readonly #pane: PaneRuntime;
  readonly #bar: BarPainter;
  readonly #conversation: Conversation;
  readonly #stuck: StuckMonitor;
  /** The dialog on the last screen that was understood. */
  #lastDialog: DialogKind | null = null;
  readonly #continuations: ContinuationMonitor;
  readonly #cache: PaneCache | null;
  readonly #spendCheck = new Alarm(systemClock, () => this.#checkSpend());
  readonly #proxy = new ProxyLink();
  readonly #poll = new Alarm(systemClock, () => void this.#pollPane());
  readonly #processes: Omit<Snapshot['processes'], 'kernel'>;
  #unproxiedInput: InputWithoutProxy | null = null;
  #pollMs = PANE_POLL_MS_FIRST;
  #exitCode: number | null = null;
  #hooksMarked = false;

  constructor(runtime: LoopRuntime, spec: SessionSpec, { runsGoal = false } = {}) {
    const { paths, env, log, first } = runtime;
    const { config } = spec;
    this.#runtime = runtime;
    this.#spec = spec;
    this.#runsGoal = runsGoal;
    this.#tmux = new Tmux(spec.mux, spec.tmux.socket, env);
    this.#reader = new PaneReader(this.#tmux, spec.tmux.pane);
    this.#processes = { proxy: first.processes.proxy, claude: first.processes.claude };
    this.#conversation = new Conversation(runtime, runsGoal ? [] : spec.claudeArgs);
    this.#cache = config.paneCacheFrames > 0 ? new PaneCache(paths.captures, config.paneCacheFrames) : null;
    this.#sources = openSources(paths, this.#runsGoal ? withoutSources(spec) : spec, env, {
      log,
      usesAiball: !this.#runsGoal,
      changed: () => this.#pane.wakeController.evaluate(),
      stop: () => void runtime.end(STOPPED),
      recall: (source) => runtime.history.sources[source],
      remember: (source, memory) => {
        runtime.remember({ sources: { ...runtime.history.sources, [source]: memory } });
        void runtime.publish();
      },
    });
    const goal = {
      ...promptSource(
        'goal',
        () => this.interactive.prompt,
        () => this.interactive.delivered(),
      ),
      restore: () => this.interactive.takenBack(),
      wantsFresh: () => this.#sources.inbox.wantsFresh(),
    };
    const owed = promptSource(
      OWED_SOURCE,
      () => this.#turns.owed,
      () => this.#turns.owedDelivered(),
    );
    const ports = {
      look: () => this.#look(),
      type: (keystrokes: Keystrokes, counters: Counters) => this.#type(keystrokes, counters),
      transcriptHas: (nonce: string) => Promise.resolve(this.#conversation.hasWake(nonce)),
      lostWake: () => this.#conversation.lostWake(),
      sources: this.#runsGoal ? [goal] : [owed, ...this.#sources.all],
      capHold: () => this.#turns.capHold,
      turnEnded: (outcome: TurnOutcome, said: string) => {
        this.#turns.turnEnded();
        this.#spendCheck.set(TRANSCRIPT_LAG_MS);
        this.interactive.turnEnded(outcome, said);
      },
      phrase: this.#sources.phrase,
      finishWording: async (work: Work) => {
        const fresh = runsGoal ? this.interactive.fresh : config.freshEach && work.source !== owed.name;
        return {
          ...(await this.#sources.finishWording(work)),
          ...((fresh || work.fresh === true) && { fresh: true }),
        };
      },
      handOver: (why: Leaving) => this.#conversation.handOver(why),
    };
    this.#pane = new PaneRuntime(runtime, ports, DEFAULT_SCREEN_DELAYS);
    this.#turns = new SessionTurns(
      runtime,
      spec,
      this.#pane,
      turnPorts(paths, () => this.#conversation.transcriptPath),
    );
    this.#conversation.onLeave = () => this.#turns.conversationEnds();
    this.#requests = openRequests(runtime, this.#pane.wakeController);
    this.interactive = new GoalSession(runtime, this.#pane, this.#turns, systemClock);
    this.#continuations = new ContinuationMonitor(this.#turns, this.#pane.wakeController);
    this.#bar = new BarPainter(this.#tmux, {
      afkKey: this.#pane.wakeController.presenceTracker.keyLabel,
      colours: config,
    });
    this.#stuck = new StuckMonitor(
      {
        clock: systemClock,
        retrying: async () => {
          const sample = await this.#look();
          return sample !== null && showsRetry(sample.screen);
        },
        raised: (signal) => runtime.record({ type: 'stuck', ...signal, stops: false }),
        changed: () => runtime.changed(),
      },
      config,
    );
    runtime.onClose(() => {
      this.#poll.clear();
      this.#spendCheck.clear();
      this.#reader.dismissClient();
      for (const part of [this.#bar, this.#stuck, this.#continuations, ...this.#sources.all]) part.close();
    });
  }

  start(): void {
    this.#turns.settleLastClaude();
    this.#spendCheck.set(0);
    if (!this.#spec.proxied) this.#runWithoutProxy();
    else this.#setTmuxOptions();
    this.#pane.wakeController.start();
    this.#poll.set(this.#pollMs);
  }

  describe(): ReturnType<Driver['describe']> {
    const { waking, status } = this.#pane.describe();
    const { all, inbox, aiball } = this.#sources;
    const own: Partial<LoopStatus> = {
      problems: [all.map((source) => source.problem() ?? []), this.#stuck.problems].flat(2),
      wakesOn: all.flatMap((source) => source.wakesOn ?? []),
      queued: inbox.queued,
      guard: this.#unproxiedInput === null ? 'proxy' : 'best-effort',
      agent: this.#spec.config.agent,
      aiball: aiball(),
      budget: this.#turns.budgetStatus,
      context: this.#runtime.history.context,
      ...this.#requests.status(status.held ?? null),
    };
    return { waking, status: { ...status, ...own }, processes: { ...this.#processes } };
  }

  published(status: LoopStatus): Promise<void> {
    this.#turns.mark();
    if (!this.#hooksMarked && this.#pane.wakeController.memory.hooksSeen)
      this.#hooksMarked = markHooksSeen(this.#runtime.paths);
    this.#requests.review();
    this.interactive.review();
    this.#continuations.review();
    // A turn that ended while no kernel ran has no end on record.
    if (this.#runtime.history.turnOpen && this.interactive.restMark !== null) {
      this.#runtime.remember({ turnOpen: false });
      this.#turns.rest();
      this.#spendCheck.set(TRANSCRIPT_LAG_MS);
    }
    this.#sources.statusChanged(status);
    const { busy, activity } = this.#pane.wakeController.turnTracker;
    this.#stuck.update(
      busy,
      !this.#runsGoal && status.state === 'busy' && status.presence === 'loop' && activity !== 'background',
    );
    return this.#bar.paint(status);
  }

  async handleRequest(request: Request): Promise<void> {
    if (request.verb === 'answer') await this.#requests.answer(request.id, request.answer);
    this.#sources.inbox.ask();
    this.#turns.updateSpend();
    return this.#pane.handleRequest(request);
  }

  async fromClaude(event: ClaudeEvent, caller: HookCaller): Promise<HookDecision> {
    if (!this.#note(event, caller.atMs) || event.type === 'cost-reading') return CARRY_ON;
    if (!this.#runsGoal) this.#stuck.hooked(event);
    this.#requests.observe(event, caller.atMs);
    const decision = await this.#turns.answer(event);
    // This comes before the answer, so that a kernel that dies now leaves no doubt that the conversation is new.
    if (event.type === 'session-started') void this.#runtime.publish();
    return decision.type === 'carry-on' ? this.#requests.decide(event, caller) : decision;
  }

  fromSpool(event: ClaudeEvent, refused: boolean, atMs: number): void {
    if (!this.#note(event, atMs, refused) || event.type === 'cost-reading') return;
    this.#requests.observe(event, atMs);
    this.#turns.spooled(event, refused);
  }

  fromProxy(message: ProxyMessage, peer: KernelPeer | null): void {
    if (message.type === 'proxy.hello') {
      this.#proxy.attach(peer);
      // Only a proxy tells us at once that the pane has ended.
      if (!this.#runtime.closing) this.#reader.keepClient();
      this.#unproxiedInput = null;
      this.#processes.proxy = identify(message.proxyPid);
      this.#processes.claude = identify(message.childPid);
    }
    if (peer !== null && !this.#proxy.is(peer)) return;
    if ('submits' in message)
      this.#turns.submitted(message.submits, message.type === 'proxy.hello' ? (message.typingAgeMs ?? 0) : 0);
    if (message.type === 'proxy.injected') this.#proxy.answered(message.id, message.refused);
    else if (message.type === 'proxy.exit') this.#exitCode = message.code;
    else if (!this.#runtime.closing)
      this.#pane.wakeController.fromProxy(message, this.#requests.hidden !== undefined);
    this.#requests.fromProxy(message);
  }

  peerLeft(peer: KernelPeer): void {
    if (!this.#proxy.is(peer) || this.#runtime.closing) return;
    this.#proxy.attach(null);
    this.#reader.dismissClient();
    this.#pane.wakeController.setCounters(null);
    this.#poll.set((this.#pollMs = PANE_POLL_MS_FIRST));
  }

  reconsider(deltaMs: number): void {
    if (deltaMs !== 0) this.#stuck.alive();
    this.#pane.reconsider(deltaMs);
    this.#requests.review();
  }

  atRest(): boolean {
    return this.#pane.wakeController.atRest;
  }

  /** Whether ending the session now would disturb nobody. */
  async isUnattended(): Promise<boolean> {
    const { wakeController } = this.#pane;
    const clients = await this.#tmux.run(['list-clients']).catch(() => '');
    const draft = (await wakeController.turnTracker.sampler.look())?.screen.draft ?? null;
    return (
      clients.trim() === '' &&
      draft === null &&
      wakeController.atRest &&
      wakeController.presenceTracker.mode === 'away'
    );
  }

  async shutDown(): Promise<void> {
    await tearDown(this.#tmux, this.#runtime.paths, this.#processes);
    this.#turns.writeOff();
  }

  /** False for a late prompt or failure, which says nothing of the turn or the conversation that has begun since. */
  #note(event: ClaudeEvent, atMs: number, refused = false): boolean {
    if (event.type === 'cost-reading') {
      this.#noteReading(event);
      return true;
    }
    this.#turns.settleLastClaude();
    if (this.#turns.isOutdated(event, atMs)) return !SessionTurns.misleads(event, refused);
    this.#conversation.note(event);
    this.#lastDialog = null;
    // A goal traces its own calls.
    const toolEvent = this.#runsGoal ? null : toolEventOf(event);
    if (toolEvent !== null) this.#runtime.record(toolEvent);
    return true;
  }

  /** With no hooks or no status line, nothing else would make us read the transcript. */
  #checkSpend(): void {
    this.#turns.updateSpend();
    this.#pane.wakeController.evaluate();
    if (this.#turns.budget.held.length > 0) this.#spendCheck.set(UNPRICED_MS_MAX / 4);
  }

  #noteReading(reading: CostReading): void {
    const { wakeController, recovery, limiter } = this.#pane;
    const { quota, context, sessionId, takenAtMs } = reading;
    const { history } = this.#runtime;
    if (sessionId === history.sessionId && takenAtMs >= (history.reading?.takenAtMs ?? 0))
      this.#runtime.remember({ context });
    const addedUsd = this.#turns.noteReading(reading);
    if (quota !== null) {
      limiter.noteQuota(quota, addedUsd > 0);
      recovery.noteQuota(quota);
    }
    wakeController.evaluate();
  }

  #runWithoutProxy(): void {
    this.#unproxiedInput = new InputWithoutProxy();
    this.#pane.wakeController.setCounters(this.#unproxiedInput.counters);
    this.#setTmuxOptions();
  }

  #setTmuxOptions(): void {
    const { paths, log } = this.#runtime;
    const spec = this.#spec;
    const commands = tmuxOptions(paths, spec.config, this.#unproxiedInput !== null);
    if (commands.length > 0)
      this.#tmux.run(...commands).catch((error: unknown) => log('warning', 'tmux', messageOf(error)));
  }

  async #look(): Promise<ScreenSample | null> {
    try {
      const capture = await this.#reader.capture();
      const screen = classifyScreen(capture);
      if (screen.screen !== 'unknown') this.#lastDialog = screen.dialog;
      if (this.#unproxiedInput?.draftChanged(screen) === true) {
        this.#unproxiedInput.countInput();
        const { counters } = this.#unproxiedInput;
        // With no proxy to see Enter, any typing may have been followed by it.
        this.#turns.submitted(counters.input, 0);
        this.#pane.wakeController.fromProxy({
          type: 'proxy.input',
          kind: 'key',
          counters,
          submits: counters.input,
        });
      }
      this.#cache?.add(capture);
      return { screen, session: this.#conversation.readSession(this.#processes.claude?.pid) };
    } catch (error) {
      if (!this.#runtime.closing) this.#runtime.log('info', 'pane', messageOf(error));
      return null;
    }
  }

  async #type(asked: Keystrokes, counters: Counters): Promise<string | null> {
    if (asked.keys === '\r') this.#turns.beforeWake();
    const keystrokes = withSubmitKey(asked, this.#conversation.configDir);
    if (this.#unproxiedInput === null) return this.#proxy.inject(keystrokes, counters);
    const bytes = this.#unproxiedInput.bytesFor(keystrokes, counters);
    // If tmux fails, the keys may or may not have gone, which the search for them settles.
    if (bytes !== null) await this.#tmux.write(this.#spec.tmux.pane, bytes).catch(() => undefined);
    return bytes === null ? 'input' : null;
  }

  async #pollPane(): Promise<void> {
    const spec = this.#spec;
    if (this.#proxy.connected) return;
    const state = await this.#tmux.paneState(spec.tmux.pane).catch(() => undefined);
    if (this.#runtime.closing) return;
    if (state === null || (state !== undefined && state.exitStatus !== null)) {
      const dialog = this.#lastDialog;
      if (dialog !== null && endsClaudeIfDeclined(dialog) && (this.#exitCode ?? state?.exitStatus) === 1)
        return this.#runtime.end({ ...STOPPED, text: `${dialogTitle(dialog)} was declined` });
      return this.#runtime.end(await endingOf(this.#tmux, spec.tmux.pane, state, this.#exitCode));
    }
    const neverCame = this.#processes.proxy === null && !existsSync(this.#runtime.paths.proxyAlive);
    if (this.#unproxiedInput === null && neverCame && performance.now() > PROXY_WAIT_MS)
      this.#runWithoutProxy();
    if (this.#unproxiedInput !== null) {
      if (state !== undefined) this.#processes.claude ??= identify(state.pid);
      await this.#pane.wakeController.turnTracker.sampler.look();
    }
    this.#pollMs = Math.min(this.#pollMs * 2, spec.config.paneProbeMs);
    this.#poll.set(this.#pollMs);
  }
}
