// The values that a page needs at run time. They are apart from the schemas, so that its bundle has no zod.

export const EVENTS_PAGE_MAX = 5000;

/** The settings of a session that its forms show. */
export const SESSION_FIELDS = [
  'checkCommand',
  'intervalSeconds',
  'checkTimeoutSeconds',
  'onChange',
  'schedule',
  'message',
  'permissionMode',
  'presenceHoldSeconds',
  'restart',
  'autostart',
  'escalateCommand',
  'budgetUsd',
  'dailyBudgetUsd',
  'workingHours',
  'priority',
] as const;
