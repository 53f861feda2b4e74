/**
 * The kinds of notice, each of which can be muted. An urgent one stays on the desktop, and goes to ntfy with high
 * priority.
 */
export const NOTICE_TYPES = {
  'needs-you': {
    label: 'Needs you',
    when: 'Claude waits for an answer, or a draft, a login or a bill is in the way',
    urgent: true,
  },
  gate: { label: 'Gate waiting', when: 'A goal waits for your approval', urgent: true },
  question: {
    label: 'Question put off',
    when: 'Claude had a question while you were away, and went on',
    urgent: false,
  },
  stuck: { label: 'Stuck', when: 'A loop stalls, circles or repeats an error', urgent: true },
  'gave-up': { label: 'Recovery gave up', when: 'The retries are used up', urgent: true },
  stopped: {
    label: 'Stopped',
    when: 'Claude crashed and is not back, or was ended with work unfinished',
    urgent: true,
  },
  problem: { label: 'Problem', when: 'Something is wrong, such as a check that cannot run', urgent: false },
  limit: { label: 'Limit reached', when: 'An account reaches a usage limit', urgent: false },
  'limit-lifted': { label: 'Limit lifted', when: 'A usage limit resets', urgent: false },
  'daily-cap': {
    label: 'Daily cap reached',
    when: 'A loop or the fleet has spent its cap for the day',
    urgent: false,
  },
  budget: { label: '80% of budget', when: 'A goal has spent four fifths of its budget', urgent: false },
  finished: { label: 'Finished', when: 'A goal ends, done or not', urgent: false },
  review: {
    label: 'Ready for review',
    when: 'A task list that is being followed has work to land',
    urgent: false,
  },
  waiting: {
    label: 'Work waiting',
    when: 'Work has long waited behind Here to stay or a pause',
    urgent: false,
  },
  report: { label: 'Report', when: 'You are back, and loops have worked meanwhile', urgent: false },
} as const;

export type NoticeType = keyof typeof NOTICE_TYPES;
export const NOTICE_TYPE_NAMES = Object.keys(NOTICE_TYPES) as [NoticeType, ...NoticeType[]];

export function isUrgent(type: NoticeType | 'test'): boolean {
  return type !== 'test' && NOTICE_TYPES[type].urgent;
}
