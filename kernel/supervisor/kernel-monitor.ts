import { existsSync, statSync } from 'node:fs';
import type { WebSocket } from 'ws';
import { messageOf } from '../contract/errors.ts';
import { hold } from '../contract/holds.ts';
import { toClientSchema, type ToKernel } from '../contract/messages.ts';
import type { ProcessId } from '../contract/snapshot.ts';
import type { LoopStatus } from '../contract/status.ts';
import { loopEnvironment, reviveKernel } from '../loops/lifecycle/kernels.ts';
import {
  FALSE_STARTS_MAX,
  slowTryDelayMs,
  wantsAutostart,
  whatFollowsEnding,
} from '../loops/lifecycle/restart-policy.ts';
import { awaitsFirstKernel, isOurs, type Loop, peekLoop } from '../loops/lifecycle/stored-loops.ts';
import { type KeyedNotice, noticesFor } from '../notifications/rules/notices.ts';
import { Alarm } from '../platform/clock.ts';
import { parseJson } from '../platform/files/files.ts';
import type { Log } from '../platform/files/log.ts';
import { watchFolder } from '../platform/files/watch.ts';
import { isAlive, signal } from '../platform/processes/processes.ts';
import { openSocket } from '../platform/sockets/client.ts';
import { frameText } from '../platform/sockets/server.ts';
import type { LoopPaths } from '../platform/state/paths.ts';
import { systemClock } from '../platform/waiting.ts';
import { autostart } from './autostart.ts';

const RECHECK_MS = 100;
/** Silence is counted in checks and not in time, so that a machine waking from sleep raises no alarm. */
const SILENT_CHECKS_MAX = 3;
export const KERNEL_CHECK_INTERVAL_MS = 5000;

/**
 * Watches one loop for the supervisor. It keeps the status fresh, and restarts the kernel while the loop is meant
 * to run.
 */
export class KernelMonitor {
  status: LoopStatus | null = null;
  notices: KeyedNotice[] = [];
  readonly #paths: LoopPaths;
  readonly #env: NodeJS.ProcessEnv;
  readonly #log: Log;
  readonly #changed: () => void;
  readonly #unwatch: () => void;
  readonly #recheck = new Alarm(systemClock, () => this.review());
  #link: { socket: WebSocket; kernel: ProcessId; silentChecks: number; status: LoopStatus | null } | null =
    null;
  #revived: ProcessId | 'starting' | null = null;
  #runId = '';
  /** The run that autostart has been tried for. */
  #autostarted = '';
  #falseStarts = 0;
  #lastTryMs = 0;
  #inboxStamp = 0;
  #unwatchInbox: (() => void) | undefined;
  #closed = false;

  constructor(paths: LoopPaths, env: NodeJS.ProcessEnv, log: Log, changed: () => void) {
    this.#paths = paths;
    this.#env = env;
    this.#log = log;
    this.#changed = changed;
    this.#unwatch = watchFolder(paths.dir, (file) => {
      if (file === null || ['plate.json', 'snapshot.json', 'landings.json'].includes(file)) this.review();
      if (file === 'inbox') this.#watchInbox();
    });
    this.#watchInbox();
  }

  review(): void {
    if (this.#closed) return;
    try {
      const loop = peekLoop(this.#paths);
      this.status = loop?.status ?? null;
      this.notices = [];
      if (isOurs(loop)) this.#check(loop);
    } catch (error) {
      this.#log('error', this.#paths.name, messageOf(error));
    }
    this.#changed();
  }

  checkKernel(): void {
    this.#reviewQueue();
    const link = this.#link;
    if (link === null) return;
    if (++link.silentChecks > SILENT_CHECKS_MAX) {
      this.#log(
        'warning',
        this.#paths.name,
        `Killing kernel ${link.kernel.pid}, which has stopped answering`,
      );
      signal(link.kernel, 'SIGKILL');
    } else if (link.socket.readyState === link.socket.OPEN) link.socket.ping();
  }

  close(): void {
    this.#closed = true;
    this.#unwatch();
    this.#unwatchInbox?.();
    this.#recheck.clear();
    this.#link?.socket.terminate();
  }

  #watchInbox(): void {
    this.#unwatchInbox?.();
    if (this.#closed || !existsSync(this.#paths.inbox)) return;
    this.#unwatchInbox = watchFolder(this.#paths.inbox, () => {
      if (this.status?.state === 'stopped') this.#recheck.set(0);
    });
    this.#reviewQueue();
  }

  /** A stopped loop has no kernel to say that its queue has changed. */
  #reviewQueue(): void {
    if (this.status?.state === 'stopped' && this.#queueChanged()) this.review();
  }

  #queueChanged(): boolean {
    const before = this.#inboxStamp;
    try {
      this.#inboxStamp = statSync(this.#paths.inbox).mtimeMs;
    } catch {
      // Nothing has been queued yet.
    }
    return this.#inboxStamp !== before;
  }

  #check(loop: Loop): void {
    const { snapshot, spec } = loop;
    const { kernel } = snapshot.processes;
    if (spec.runId !== this.#runId) {
      this.#runId = spec.runId;
      this.#falseStarts = 0;
    }
    let { status } = loop;
    if (wantsAutostart(spec, snapshot) && this.#autostarted !== spec.runId) {
      this.#autostarted = spec.runId;
      autostart(loop, this.#env).catch((error: unknown) => this.#log('error', spec.name, messageOf(error)));
    }
    if (snapshot.ending === null) {
      if (isAlive(kernel)) {
        this.#connect(loop, kernel);
        // A kernel that cannot write its snapshot can only say so over its socket.
        status = { ...status, problems: this.#link?.status?.problems ?? status.problems };
      } else if (!this.#revive(loop)) {
        const text = `Its background process died ${FALSE_STARTS_MAX} times while starting, and is tried again every few minutes. See: claude-loop tail ${spec.name} --timer`;
        status = { ...status, state: 'needs-you', held: hold('no-kernel', text) };
      }
    }
    this.status = status;
    const restarts = whatFollowsEnding(spec, snapshot, Date.now())?.kind === 'restart';
    this.notices = noticesFor(status, snapshot, { autostart: spec.config.autostart, restarts });
  }

  #connect(loop: Loop, kernel: ProcessId): void {
    if (this.#link !== null) return;
    const socket = openSocket(loop.paths.socket, { type: 'subscribe', supervisor: true } satisfies ToKernel);
    const link = { socket, kernel, silentChecks: 0, status: null as LoopStatus | null };
    this.#link = link;
    socket.on('pong', () => (link.silentChecks = 0));
    socket.once('message', () => {
      this.#falseStarts = 0;
      // Kept for when the loop is started again after its tmux server has gone.
      void loopEnvironment(loop, this.#env);
    });
    socket.on('message', (data) => {
      const message = parseJson(frameText(data), toClientSchema);
      if (message?.type !== 'status') return;
      link.status = message.status;
      if (message.status.problems.join() !== this.status?.problems.join()) this.review();
    });
    socket.on('close', () => {
      this.#link = null;
      if (!this.#closed) this.#recheck.set(RECHECK_MS);
    });
  }

  /** Restarts the kernel. Returns false once the quick tries are used up. */
  #revive(loop: Loop): boolean {
    const underWay = this.#revived === 'starting' || isAlive(this.#revived) || awaitsFirstKernel(loop);
    const hopeful = this.#falseStarts < FALSE_STARTS_MAX + Number(underWay);
    const waitMs = underWay ? 0 : this.#lastTryMs + slowTryDelayMs(this.#falseStarts) - performance.now();
    this.#recheck.set(waitMs > 0 ? waitMs : RECHECK_MS * 2 ** Math.min(this.#falseStarts, FALSE_STARTS_MAX));
    if (underWay || waitMs > 0) return hopeful;
    this.#falseStarts++;
    this.#lastTryMs = performance.now();
    this.#revived = 'starting';
    this.#log('warning', loop.spec.name, 'Starting a kernel in place of one that has died');
    reviveKernel(loop, this.#env).then(
      (kernel) => (this.#revived = kernel),
      () => (this.#revived = null),
    );
    return hopeful;
  }
}
