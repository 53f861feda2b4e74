import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { claudeConfigDir, type Environment } from '../claude/environment.ts';
import { findTranscript, readSessionFile, transcriptHasWake } from '../claude/records.ts';
import { messageOf } from '../contract/errors.ts';
import type { LoopEvent } from '../contract/events.ts';
import {
  type ClaudeMessage,
  type FromKernel,
  type ProxyMessage,
  type Request,
  type ToKernel,
  toKernelSchema,
} from '../contract/messages.ts';
import type { Plate } from '../contract/plate.ts';
import type { Ending, History, Snapshot } from '../contract/snapshot.ts';
import { isoTime } from '../core/clock.ts';
import { Pilot } from '../core/pilot/pilot.ts';
import type { Sight } from '../core/pilot/ports.ts';
import { classifyScreen } from '../core/screen/classify.ts';
import { withReading } from '../core/spend.ts';
import { BarPainter } from '../loop/bar-painter.ts';
import { endedSnapshot, endingOf, STOPPED, tearDown } from '../loop/ending.ts';
import { snapshotOfRun } from '../loop/first-snapshot.ts';
import { ProxyLink } from '../loop/proxy-link.ts';
import { Publisher } from '../loop/publisher.ts';
import { type Peer, serveSocket } from '../loop/socket-server.ts';
import { SupervisorWatch } from '../loop/supervisor-watch.ts';
import { Tmux } from '../mux/tmux.ts';
import { buildStamp } from '../store/install.ts';
import { unsettledWake } from '../store/journal.ts';
import type { Log } from '../store/log.ts';
import { readSnapshot } from '../store/loop-files.ts';
import type { LoopPaths } from '../store/paths.ts';
import { identify } from '../store/processes.ts';
import { drainSpool } from '../store/spool.ts';
import { systemClock } from '../store/waiting.ts';
import { watchFolder } from '../store/watch.ts';
import { openSources, type WorkSources } from './work-sources.ts';

/** While the proxy is not connected, nothing else says that the pane has ended. */
const PANE_POLL_MS = 500;
const PANE_POLL_MS_FIRST = 30;

const BUILD = buildStamp();

const wholeSeconds = (epochMs: number | null): number | null =>
  epochMs === null ? null : epochMs - (epochMs % 1000);

/** One session loop: connects the pilot to the real pane, the socket and the disk. */
export class SessionKernel {
  readonly ended: Promise<void>;
  readonly #paths: LoopPaths;
  readonly #plate: Plate;
  readonly #env: Environment;
  readonly #log: Log;
  readonly #tmux: Tmux;
  readonly #first: Snapshot;
  readonly #publisher: Publisher;
  readonly #sources: WorkSources;
  readonly #pilot: Pilot;
  readonly #bar: BarPainter;
  readonly #supervisor: SupervisorWatch;
  readonly #proxy = new ProxyLink();
  readonly #closers: (() => void)[] = [];
  readonly #processes: Snapshot['processes'];
  readonly #done = Promise.withResolvers<undefined>();
  #history: History;
  #exitCode: number | null = null;
  #ending = false;
  #publishing: NodeJS.Immediate | undefined;
  #panePoll: NodeJS.Timeout | undefined;

  constructor(paths: LoopPaths, plate: Plate, env: Environment, log: Log) {
    this.ended = this.#done.promise;
    this.#paths = paths;
    this.#plate = plate;
    this.#env = env;
    this.#log = log;
    this.#tmux = new Tmux(plate.mux, plate.tmux.socket, env);
    this.#first = snapshotOfRun(plate, readSnapshot(paths));
    this.#history = this.#first.history;
    this.#processes = { ...this.#first.processes, kernel: identify(process.pid) };
    this.#publisher = new Publisher(paths, log, this.#first.status);
    this.#sources = openSources(paths, plate, env, {
      log,
      changed: () => this.#pilot.evaluate(),
      stop: () => void this.stop(),
      recall: (source) => this.#history.sources[source],
      remember: (source, memory) => {
        this.#history = { ...this.#history, sources: { ...this.#history.sources, [source]: memory } };
        void this.#publish();
      },
    });
    this.#pilot = new Pilot(
      {
        clock: systemClock,
        nonce: () => randomBytes(4).toString('hex'),
        look: () => this.#look(),
        type: (keystrokes, counters) => this.#proxy.inject(keystrokes, counters),
        transcriptHas: (nonce) => Promise.resolve(this.#transcriptHas(nonce)),
        record: (event) => this.#record(event),
        changed: () => this.#changed(),
        sources: this.#sources.all,
        phrase: this.#sources.phrase,
        dress: this.#sources.dress,
        outerHold: () => null,
      },
      {
        config: plate.config,
        wait: plate.wait,
        startedAtMs: Date.parse(plate.startedAt),
        unwatchedSinceMs: this.#first.writtenAtMs,
        memory: this.#first.pilot,
        inFlight: unsettledWake(paths.journal),
      },
    );
    this.#bar = new BarPainter(this.#tmux, this.#pilot.afkKey);
    this.#supervisor = new SupervisorWatch(paths.root, env, log);
  }

  async start(): Promise<void> {
    const { dir, spool, socket, plate } = this.#paths;
    this.#record({ type: 'kernel.started', pid: process.pid, runId: this.#plate.runId });
    mkdirSync(spool, { recursive: true, mode: 0o700 });
    const drain = (): void => drainSpool(spool, (message) => this.#fromSpool(message));
    // A hook that found no kernel can write its file after this one has begun.
    this.#closers.push(watchFolder(spool, drain));
    drain();
    this.#closers.push(
      watchFolder(dir, () => {
        if (!existsSync(plate)) void this.#end(STOPPED);
      }),
      await serveSocket<ToKernel, FromKernel>(socket, toKernelSchema, {
        message: (peer, message) => this.#fromPeer(peer, message),
        closed: (peer) => this.#peerLeft(peer),
      }),
    );
    this.#pilot.start();
    this.#watchPane(PANE_POLL_MS_FIRST);
  }

  stop(): Promise<void> {
    return this.#end(STOPPED);
  }

  #fromPeer(peer: Peer<FromKernel>, message: ToKernel | null): void {
    if (message === null)
      peer.send({ type: 'error', message: 'The kernel does not know this message. Reload the loop.' });
    else if (message.type === 'hook' || message.type === 'status-line') {
      this.#noteConversation(message);
      peer.send({
        type: 'hook.reply',
        stdout: message.type === 'hook' ? this.#pilot.fromHook(message.payload) : '',
      });
    } else if (message.type === 'request') {
      this.#obey(message.request).then(
        () => peer.send({ type: 'status', status: this.#publisher.status }),
        (error: unknown) => peer.send({ type: 'error', message: messageOf(error) }),
      );
    } else if (message.type === 'subscribe') {
      if (message.supervisor) this.#supervisor.arrived(peer);
      this.#publisher.subscribers.add(peer);
      peer.send({ type: 'status', status: this.#publisher.status });
    } else this.#fromProxy(peer, message);
  }

  #fromProxy(peer: Peer<FromKernel>, message: ProxyMessage): void {
    if (message.type === 'proxy.hello') {
      this.#proxy.attach(peer);
      this.#processes.proxy = identify(message.proxyPid);
      this.#processes.claude = identify(message.childPid);
    }
    if (!this.#proxy.is(peer)) return;
    if (message.type === 'proxy.injected') this.#proxy.answered(message.id, message.refused);
    else if (message.type === 'proxy.exit') this.#exitCode = message.code;
    else if (!this.#ending) this.#pilot.fromProxy(message);
  }

  #fromSpool(message: ToKernel): void {
    if (message.type === 'proxy.exit') this.#exitCode = message.code;
    if (message.type === 'hook' || message.type === 'status-line') this.#noteConversation(message);
    if (message.type === 'hook') this.#pilot.fromSpool(message.payload);
  }

  #peerLeft(peer: Peer<FromKernel>): void {
    this.#publisher.subscribers.delete(peer);
    this.#supervisor.left(peer);
    if (!this.#proxy.is(peer)) return;
    this.#proxy.attach(null);
    this.#pilot.proxyLost();
    this.#watchPane(PANE_POLL_MS_FIRST);
  }

  async #obey(request: Request): Promise<void> {
    if (request.verb === 'stop' || this.#ending) return this.stop();
    this.#sources.inbox.ask();
    if (request.verb === 'afk') this.#pilot.chooseAfk(request.mode);
    else await this.#pilot.refresh();
    if (request.verb === 'wake') this.#pilot.askWake();
    this.#pilot.evaluate();
    await this.#publish();
  }

  #noteConversation(message: ClaudeMessage): void {
    const sessionId = message.payload.session_id;
    if (sessionId === undefined) return;
    if (message.type === 'hook') {
      const { transcript_path: transcriptPath = null, hook_event_name: name, prompt = '' } = message.payload;
      const opening = name === 'UserPromptSubmit' && this.#plate.claudeArgs.includes(prompt);
      this.#history = {
        ...this.#history,
        sessionId,
        transcriptPath,
        ...(opening && { openingPrompt: prompt }),
      };
    } else if (message.payload.cost !== undefined) {
      const before = this.#history.spendUsd;
      this.#history = withReading(this.#history, sessionId, message.payload.cost.total_cost_usd);
      if (this.#history.spendUsd > before)
        this.#record({ type: 'spend', usd: this.#history.spendUsd - before });
    }
    this.#changed();
  }

  async #look(): Promise<Sight | null> {
    try {
      const screen = classifyScreen(await this.#tmux.capture(this.#plate.tmux.pane));
      const pids = this.#processes.claude === null ? [] : [this.#processes.claude.pid];
      const session = readSessionFile(claudeConfigDir(this.#env), pids);
      if (session?.sessionId !== undefined && session.sessionId !== this.#history.sessionId) {
        this.#history = { ...this.#history, sessionId: session.sessionId, transcriptPath: null };
      }
      return { screen, session };
    } catch (error) {
      if (!this.#ending) this.#log('warning', 'pane', messageOf(error));
      return null;
    }
  }

  #transcriptHas(nonce: string): boolean {
    const { sessionId, transcriptPath } = this.#history;
    const path =
      transcriptPath ?? (sessionId === null ? null : findTranscript(claudeConfigDir(this.#env), sessionId));
    return path !== null && transcriptHasWake(path, nonce);
  }

  #record(event: LoopEvent): void {
    this.#publisher.record(event);
    if (event.type !== 'wake.delivered') return;
    this.#history = {
      ...this.#history,
      wakes: this.#history.wakes + 1,
      lastWakeAt: new Date().toISOString(),
    };
  }

  #changed(): void {
    this.#publishing ??= setImmediate(() => void this.#publish());
  }

  async #publish(): Promise<void> {
    clearImmediate(this.#publishing);
    this.#publishing = undefined;
    if (this.#ending) return;
    this.#publisher.publish(this.#snapshot());
    this.#sources.statusChanged(this.#publisher.status);
    await this.#bar.paint(this.#publisher.status);
  }

  #snapshot(): Snapshot {
    const { state, presence, detail, held } = this.#pilot.verdict;
    const { spendUsd, wakes, lastWakeAt } = this.#history;
    const { kernel, proxy, claude } = this.#processes;
    // To the second, so that typing does not rewrite the snapshot at every key.
    const afkUntilMs = wholeSeconds(this.#pilot.attendance.untilMs);
    const problems = [this.#publisher.diskProblem, ...this.#sources.all.map((source) => source.problem())];
    const status = {
      ...this.#first.status,
      ...{ state, presence, detail, spendUsd, wakes, lastWakeAt },
      held: held?.reason === 'presence' ? { ...held, until: isoTime(afkUntilMs) } : held,
      afk: { mode: this.#pilot.attendance.mode, until: isoTime(afkUntilMs) },
      problems: problems.filter((problem) => problem !== null),
      wakesOn: this.#sources.all.flatMap((source) => source.wakesOn ?? []),
      agent: this.#plate.config.agent,
      aiball: this.#sources.aiball(),
      queued: this.#sources.inbox.queued,
      workWaiting: this.#pilot.agenda.waiting,
      nextCheckAt: isoTime(this.#pilot.agenda.nextTickMs),
      pids: { kernel: kernel?.pid ?? null, proxy: proxy?.pid ?? null, claude: claude?.pid ?? null },
    };
    const pilot = { ...this.#pilot.memory, afkUntilMs };
    return {
      ...this.#first,
      build: BUILD,
      status,
      processes: { ...this.#processes },
      pilot,
      history: this.#history,
    };
  }

  #watchPane(delayMs: number): void {
    clearTimeout(this.#panePoll);
    this.#panePoll = setTimeout(() => void this.#checkPane(delayMs), delayMs);
  }

  async #checkPane(delayMs: number): Promise<void> {
    if (this.#proxy.connected || this.#ending) return;
    const { pane } = this.#plate.tmux;
    const state = await this.#tmux.paneState(pane).catch(() => undefined);
    if (state === undefined || state?.exitStatus === null)
      this.#watchPane(Math.min(delayMs * 2, PANE_POLL_MS));
    else await this.#end(await endingOf(this.#tmux, pane, state, this.#exitCode));
  }

  async #end(ending: Ending): Promise<void> {
    if (this.#ending) return this.ended;
    this.#ending = true;
    this.#pilot.close();
    this.#bar.close();
    this.#supervisor.close();
    for (const source of this.#sources.all) source.close();
    await tearDown(this.#tmux, this.#paths, this.#processes);
    this.#record({ type: 'loop.ended', cause: ending.cause });
    this.#publisher.publish(endedSnapshot(this.#snapshot(), ending));
    rmSync(this.#paths.pid, { force: true });
    // The answer to a stop goes out first.
    setImmediate(() => {
      for (const close of this.#closers) close();
      this.#done.resolve(undefined);
    });
  }
}
