import { type Environment, isMetered } from '../claude/environment.ts';
import { ConfigSaves, SAVE_MS } from '../config/config-saves.ts';
import type { Spend } from '../contract/account.ts';
import { UsageError } from '../contract/errors.ts';
import type { LoopEvent } from '../contract/events.ts';
import { hold, holdTraits } from '../contract/holds.ts';
import type { FleetLimits, LoopUsage, Quota } from '../contract/limits.ts';
import { backendOf, type LoopSpec } from '../contract/loop-spec.ts';
import type { History, Snapshot } from '../contract/snapshot.ts';
import type { Hold } from '../contract/status.ts';
import { Alarm } from '../platform/clock.ts';
import { watchFolder } from '../platform/files/watch.ts';
import { identify } from '../platform/processes/processes.ts';
import { demoHome, type LoopPaths } from '../platform/state/paths.ts';
import { systemClock } from '../platform/waiting.ts';
import type { ZonedTime } from './rules/calendar.ts';
import {
  dayWith,
  hasFreeSlot,
  hoursHold,
  type LimitsState,
  overrideFor,
  overrideOf,
  requestHold,
  type SlotDemand,
  slotHold,
  spentToday,
} from './rules/fleet-limits.ts';
import { readFleetLimits, readUsage, readUsages, watchUsages, writeUsage } from './usage-files.ts';

/** Each step of priority counts as having waited this much longer, so that no loop waits for ever. */
const PRIORITY_STEP_MS = 10 * 60_000;
/** A kernel that dies writes nothing, so loops that wait for a slot read the files again this often. */
const QUEUE_LOOK_MS = 2000;
/** The time of day can begin a hold too, so the limits are checked at least this often. */
const CLOCK_LOOK_MS = 60_000;

const NO_OVERRIDE: Partial<LoopUsage> = { overrides: [], overriding: false };

/** What the limiter needs of the kernel that it limits. */
export interface LimitedLoop {
  readonly paths: LoopPaths;
  readonly spec: LoopSpec;
  readonly env: Environment;
  readonly first: Snapshot;
  readonly history: History;
  readonly closing: boolean;
  record(event: LoopEvent): void;
  onClose(close: () => void): void;
}

const now = (): ZonedTime => ({ nowMs: Date.now(), zone: 'system' });

/** The demo goes by its HOME, since a loop of the demo that is resumed with the user's own account spends money. */
function spendsNothing({ spec, env, paths }: LimitedLoop): boolean {
  return (spec.kind === 'goal' && backendOf(spec) === 'mock') || env.HOME === demoHome(paths.root);
}

/** Holds one kernel to the fleet's limits, its working hours and its daily budget, with no supervisor between the loops. */
export class FleetLimiter {
  /** What the loop may have spent and not yet recorded, with room for one more request. */
  needUsd: () => number = () => 0;
  readonly #runtime: LimitedLoop;
  readonly #changed: () => void;
  readonly #alarm = new Alarm(systemClock, () => this.#refresh());
  readonly #saves: ConfigSaves;
  readonly #afterSave = new Alarm(systemClock, () => this.reread());
  #fleet: { limits: FleetLimits; problem: string | null };
  #own: LoopUsage;
  #others: LoopUsage[] = [];
  #demand: SlotDemand = 'none';
  #permitted = false;
  #unwritten = false;
  #unwatch: (() => void) | null = null;

  constructor(runtime: LimitedLoop, changed: () => void) {
    const { paths, env } = runtime;
    const stored = readUsage(paths.root, paths.name);
    this.#runtime = runtime;
    this.#changed = changed;
    this.#saves = new ConfigSaves(paths.root, env);
    this.#fleet = readFleetLimits(paths.root, env);
    // The last kernel's requests may still be out, so what it reserved stands until they are settled.
    this.#own = { ...stored, kernel: identify(process.pid), slot: 'none' };
    this.#publish({
      account: runtime.history.account ?? '',
      metered: isMetered(env),
      ...(runtime.first.writtenAtMs === 0 && NO_OVERRIDE),
    });
    this.#look();
    runtime.onClose(
      watchFolder(paths.root, (file) => {
        if (file === null || file === 'config.json') this.reread();
      }),
    );
    runtime.onClose(() => {
      this.#alarm.clear();
      this.#afterSave.clear();
      this.#unwatch?.();
      this.#publish({ slot: 'none' });
    });
  }

  /** Whether any limit is set that could hold this loop. */
  get applies(): boolean {
    const { limits, problem } = this.#fleet;
    const { workingHours, dailyBudgetUsd } = this.#runtime.spec.config;
    const fleetWide = Object.values(limits).some((limit) => limit !== null && limit !== '');
    return fleetWide || problem !== null || workingHours.length > 0 || dailyBudgetUsd !== null;
  }

  get capsUsd(): number[] {
    return [this.#fleet.limits.dailyBudgetUsd, this.#runtime.spec.config.dailyBudgetUsd].filter(
      (usd) => usd !== null,
    );
  }

  get todayUsd(): number {
    return spentToday([this.#own], now());
  }

  /** Why no autonomous request may go out, even in the middle of a turn. */
  get requestHold(): Hold | null {
    if (spendsNothing(this.#runtime)) return null;
    const { problem } = this.#fleet;
    if (problem !== null)
      return hold('bad-limits', `The limits cannot be read, so nothing runs by itself. ${problem}`);
    if (!this.applies) return null;
    if (this.#unwritten && this.capsUsd.length > 0)
      return hold('disk', 'Its spend cannot be written. Free some space.');
    return requestHold(this.#state);
  }

  /** Why no autonomous turn may begin, apart from the limit on how many loops are busy. */
  get startHold(): Hold | null {
    const { workingHours } = this.#runtime.spec.config;
    return this.requestHold ?? (this.#overrides('hours') ? null : hoursHold(now(), workingHours));
  }

  /** Like `startHold`, and it also covers the wait for a slot under `max_busy`. */
  get hold(): Hold | null {
    const waits = this.#own.slot === 'waiting' && !this.#overrides('turn');
    return this.startHold ?? (waits ? slotHold(this.#fleet.limits.busyMax ?? 0) : null);
  }

  /** Takes or gives up a slot under `max_busy`. A loop that is already working has one, whatever the limit. */
  demand(demand: SlotDemand): void {
    const before = this.#demand;
    this.#demand = demand;
    if (before === 'working' && demand !== 'working') this.#publish({ slot: 'none' });
    if (demand === 'working' && this.#permitted && this.#own.overrides.length > 0)
      this.#publish({ overriding: true });
    // A dialog or background work interrupts a turn, and does not end it.
    else if (demand !== 'working' && this.#own.overriding && !this.#runtime.history.turnOpen)
      this.#publish(NO_OVERRIDE);
    const { busyMax } = this.#fleet.limits;
    if (busyMax === null || demand === 'none') this.#publish({ slot: 'none' });
    else if (demand === 'working') this.#publish({ slot: 'busy' });
    else if (this.#own.slot !== 'busy') this.#queue(busyMax);
  }

  /** Reserves the next request, then looks at what the others have reserved, so that two cannot take the same dollar. */
  permit(): Hold | null {
    this.#permitted = true;
    if (this.#fleet.limits.dailyBudgetUsd !== null && !spendsNothing(this.#runtime))
      this.#publish({ ...dayWith(this.#own, { usd: 0, assumedUsd: 0 }, now()), reservedUsd: this.needUsd() });
    this.#look();
    return this.requestHold;
  }

  /** No request is under way any more. */
  release(): void {
    this.#publish({ reservedUsd: 0 });
  }

  spent(spend: Spend): void {
    if (!spendsNothing(this.#runtime)) this.#publish(dayWith(this.#own, spend, now()));
  }

  /** An idle Claude repeats its last figures, which are news only if they came with an `answer` from the API. */
  noteQuota(figures: Quota, answer: boolean): void {
    if (figures.fiveHour === null && figures.sevenDay === null) return;
    const { fiveHour, sevenDay } = this.#own.quota ?? {};
    if (!answer && JSON.stringify(figures) === JSON.stringify({ fiveHour, sevenDay })) return;
    this.#publish({ metered: false, quota: { readAtMs: Date.now(), ...figures } });
    this.#refresh();
  }

  /** Lets one autonomous turn past the limit that holds it. */
  override(): void {
    const { name } = this.#own;
    const held = this.hold;
    if (held === null || !holdTraits(held.reason).overridable)
      throw new UsageError(`No limit that can be overridden holds ${name}. See: claude-loop status ${name}`);
    const kept = this.#own.overrides.filter(({ reason }) => reason !== held.reason);
    this.#permitted = false;
    this.#publish({ overrides: [...kept, overrideFor(this.#state, held)], overriding: false });
    this.#runtime.record({ type: 'limit.overridden' });
    this.#changed();
  }

  reread(): void {
    const fleet = this.#saves.between(() => readFleetLimits(this.#runtime.paths.root, this.#runtime.env));
    if (fleet === null) this.#afterSave.set(SAVE_MS);
    else this.#fleet = fleet;
    this.#refresh();
  }

  get #state(): LimitsState {
    const { dailyBudgetUsd } = this.#runtime.spec.config;
    const usages = { own: this.#own, others: this.#others };
    return { ...now(), ...usages, limits: this.#fleet.limits, dailyBudgetUsd, needUsd: this.needUsd() };
  }

  #overrides(reason: string): boolean {
    return overrideOf(this.#own, reason, Date.now()) !== undefined;
  }

  #queue(busyMax: number): void {
    const { priority } = this.#runtime.spec.config;
    if (this.#own.slot === 'none') {
      this.#publish({ slot: 'waiting', rankMs: Date.now() - priority * PRIORITY_STEP_MS });
      this.#look();
    }
    if (!hasFreeSlot(busyMax, this.#own, this.#others)) return;
    // This is written before the second read, so that of two loops that take the last slot at least one sees the
    // other.
    this.#publish({ slot: 'busy' });
    this.#look();
    if (!hasFreeSlot(busyMax, this.#own, this.#others)) this.#publish({ slot: 'waiting' });
    this.#arm();
  }

  #refresh(): void {
    if (this.#runtime.closing) return;
    if (this.#unwritten) this.#publish({});
    this.#look();
    this.demand(this.#demand);
    this.#changed();
  }

  #look(): void {
    const { root, name } = this.#runtime.paths;
    const watches = this.applies && !this.#runtime.closing;
    if (watches) {
      this.#unwatch ??= watchUsages(root, (file) => {
        if (file !== `${name}.json` && file?.startsWith('.') !== true) this.#refresh();
      });
    }
    this.#others = watches ? readUsages(root).filter((other) => other.name !== name) : [];
    this.#arm();
  }

  #arm(): void {
    if (!this.applies || this.#runtime.closing) return this.#alarm.clear();
    // This is deferred, because the driver that sets `needUsd` may still be under construction.
    queueMicrotask(() => {
      const held = this.hold;
      const leftMs = held?.until == null ? QUEUE_LOOK_MS : Date.parse(held.until) - Date.now();
      this.#alarm.set(held === null ? CLOCK_LOOK_MS : Math.min(leftMs, CLOCK_LOOK_MS));
    });
  }

  #publish(part: Partial<LoopUsage>): void {
    const next = { ...this.#own, ...part };
    if (!this.#unwritten && JSON.stringify(next) === JSON.stringify(this.#own)) return;
    this.#own = next;
    try {
      writeUsage(this.#runtime.paths.root, next, 'dayUsd' in part && this.applies);
      this.#unwritten = false;
    } catch {
      this.#unwritten = true;
    }
  }
}
