import type { AfkMode, LoopStatus } from './status.ts';

/** The verbs that the command, the tray and the window share. Each rejects with a `LoopError`. */
export interface FleetApi {
  list(): Promise<LoopStatus[]>;
  status(name: string): Promise<LoopStatus>;
  /** Skips the check and the presence hold. The answer's `held` says why the wake must wait, if it must. */
  wake(name: string): Promise<LoopStatus>;
  /** `cycle` is one press of F9. */
  afk(name: string, mode: AfkMode | 'cycle'): Promise<LoopStatus>;
  /** Lets one autonomous turn past the limit that holds the loop. */
  override(name: string): Promise<LoopStatus>;
  /** Queues the text durably, and gives the item's id. */
  send(name: string, text: string): Promise<string>;
  stop(name: string): Promise<LoopStatus>;
  /** Starts a stopped loop again, as it was set up. */
  resume(name: string): Promise<LoopStatus>;
  remove(name: string, force: boolean): Promise<void>;
  /** Starts the demo loop, or finds the one that is running. */
  demo(): Promise<LoopStatus>;
}
