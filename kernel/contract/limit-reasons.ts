// Apart from the schemas, so that a page need not load them.

/** The `held.reason` of each limit that `override` lifts. */
export const LIMIT_REASONS: readonly string[] = [
  'reserve',
  'fresh-at',
  'fleet-budget',
  'daily-budget',
  'hours',
  'turn',
];
