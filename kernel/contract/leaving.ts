/** Something that would keep loops from working, or the user from hearing of it, once the user has gone. */
export interface Stall {
  /** Null when it bears on every loop. */
  loop: string | null;
  /** A stable word for scripts. */
  reason: string;
  text: string;
  fix: string;
  /** What to run for it, where a command helps. */
  command: string | null;
}
