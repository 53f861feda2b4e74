import { randomBytes } from 'node:crypto';
import { sessionOf } from '../../contract/loop-spec.ts';
import type { Request } from '../../contract/messages.ts';
import type { Hold } from '../../contract/status.ts';
import { isoTime } from '../../contract/time.ts';
import { lastWake, unsettledWake } from '../../platform/state/journal.ts';
import { systemClock } from '../../platform/waiting.ts';
import type { Recovery } from '../../recovery/rules/recovery.ts';
import { FleetLimiter } from '../../spending/fleet-limiter.ts';
import type { WakePorts } from '../../waking/ports.ts';
import type { ScreenDelays } from '../../waking/turn-tracker.ts';
import { WakeController } from '../../waking/wake-controller.ts';
import type { Driver, LoopRuntime } from './loop-runtime.ts';
import { openRecovery } from './open-recovery.ts';

type PanePorts = Pick<
  WakePorts,
  | 'look'
  | 'type'
  | 'transcriptHas'
  | 'sources'
  | 'phrase'
  | 'finishWording'
  | 'turnEnded'
  | 'handOver'
  | 'lostWake'
> & {
  /** The loop's own cap, if it has reached one. */
  capHold(): Hold | null;
};

/** The wake controller, recovery and fleet limiter of a kernel that has a pane, set up on the real clock. */
export class PaneRuntime {
  readonly wakeController: WakeController;
  readonly recovery: Recovery;
  readonly limiter: FleetLimiter;

  constructor(runtime: LoopRuntime, ports: PanePorts, delays: ScreenDelays) {
    const { spec, first, paths } = runtime;
    this.recovery = openRecovery(runtime, () => this.wakeController.evaluate());
    this.limiter = new FleetLimiter(runtime, () => this.wakeController.evaluate());
    this.wakeController = new WakeController(
      {
        ...ports,
        clock: systemClock,
        nonce: () => randomBytes(4).toString('hex'),
        record: (event) => runtime.record(event),
        changed: () => runtime.changed(),
        outerHold: () => runtime.pauseHold,
        limitHold: () => ports.capHold() ?? this.limiter.hold,
        demand: (demand) => this.limiter.demand(demand),
      },
      this.recovery,
      {
        config: spec.config,
        afkMode: sessionOf(spec)?.afkMode ?? 'away',
        delays,
        startedAtMs: Date.parse(spec.startedAt),
        memory: first.waking,
        inFlight: unsettledWake(paths.journal),
        lastWake: lastWake(paths.journal),
      },
    );
    runtime.onClose(() => this.wakeController.close());
  }

  describe(): Required<Omit<ReturnType<Driver['describe']>, 'processes'>> {
    const { decision, presenceTracker, scheduler, memory, workWaiting, hasDraft } = this.wakeController;
    const { state, presence, detail, held } = decision;
    // To the second, so that typing does not rewrite the snapshot at every key.
    const afkUntilMs =
      presenceTracker.untilMs === null ? null : presenceTracker.untilMs - (presenceTracker.untilMs % 1000);
    return {
      waking: { ...memory, afkUntilMs },
      status: {
        ...{ state, presence, detail, workWaiting },
        wakeAsked: memory.wakeAsked,
        draftInPrompt: hasDraft,
        held: held?.reason === 'presence' ? { ...held, until: isoTime(afkUntilMs) } : held,
        afk: { mode: presenceTracker.mode, until: isoTime(afkUntilMs) },
        afkKey: presenceTracker.keyLabel,
        nextCheckAt: isoTime(scheduler.nextTickMs),
      },
    };
  }

  async handleRequest(request: Request): Promise<void> {
    if (request.verb === 'afk') this.wakeController.presenceTracker.choose(request.mode);
    else await this.wakeController.turnTracker.sampler.look();
    if (request.verb === 'override') this.limiter.override();
    if (request.verb === 'compact') this.wakeController.conversation.askCompact();
    if (request.verb === 'wake') this.wakeController.askWake();
    if (request.verb === 'cancel-wake') this.wakeController.askedWake.cancel('You cancelled it');
    this.wakeController.evaluate();
  }

  reconsider(deltaMs: number): void {
    if (deltaMs !== 0) this.wakeController.clockStepped(deltaMs);
    this.limiter.reread();
  }
}
