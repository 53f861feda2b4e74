// What recovery says: to the user while it waits, and to Claude when it continues.
import { FREE_CONTEXT_ADVICE } from '../../claude/advice.ts';
import { NEW_CONVERSATIONS_MAX } from '../../contract/context.ts';
import { hold } from '../../contract/holds.ts';
import type { Cause, RecoveryMemory } from '../../contract/recovery.ts';
import type { Hold } from '../../contract/status.ts';
import { attemptsAllowed, conversationFault, type RecoveryPolicy } from './policy.ts';

const ADVICE = {
  auth: 'Claude cannot log in',
  billing: 'The account needs credit',
  context: 'The context is full',
  fatal: 'The API refused the request',
};

const hasAdvice = (cause: Cause): cause is keyof typeof ADVICE => cause in ADVICE;

const CONTINUES: Partial<Record<Cause, string>> = {
  limit: 'A usage limit stopped your last turn.',
  paused: 'You paused ahead of a usage limit.',
  crash: 'Claude Code was restarted in the middle of your last turn.',
};

export interface RecoveryHold {
  state: 'recovering' | 'limited' | 'needs-you';
  held: Hold;
}

export function continueText({ trouble }: RecoveryMemory): string {
  const why = CONTINUES[trouble?.cause ?? 'transient'] ?? 'An API error cut your last turn short.';
  return `Continue. ${why} Carry on where you left off, and do not repeat what is done.`;
}

/** For a Claude that died after its hook had seen a prompt, and before its transcript had it. */
export function withLostPrompt(text: string, prompt: string): string {
  return `${text} That turn's message was lost, so here it is:\n\n${prompt}`;
}

/** Why ordinary work must wait; null when it need not. */
export function recoveryHold(
  memory: RecoveryMemory,
  policy: RecoveryPolicy,
  nowMs: number,
): RecoveryHold | null {
  const { phase, trouble, dueAtMs, attempts, escalated } = memory;
  if (trouble === null || phase === 'well' || phase === 'trying') return null;
  const { cause, message, resetsAtMs } = trouble;
  if (cause === 'limit' || cause === 'paused') {
    const coming = resetsAtMs !== null && resetsAtMs > nowMs;
    return { state: 'limited', held: hold('limit', message, coming ? resetsAtMs : dueAtMs) };
  }
  if (memory.fresh) {
    const text = `New conversation ${memory.newConversations + 1} of ${NEW_CONVERSATIONS_MAX}: ${message}`;
    return { state: 'recovering', held: hold('retry', text, dueAtMs) };
  }
  const advice = policy.conversationAdvice ?? `In its pane, ${FREE_CONTEXT_ADVICE}`;
  const wayOut = conversationFault(trouble) !== null && phase === 'halted' ? ` · ${advice}` : '';
  if (hasAdvice(cause))
    return {
      state: phase === 'halted' ? 'needs-you' : 'recovering',
      held: hold(cause, `${ADVICE[cause]}: ${message}${wayOut}`, dueAtMs),
    };
  if (phase === 'halted')
    return { state: 'needs-you', held: hold('outage', `Gave up after ${attempts} retries: ${message}`) };
  if (escalated === 'transient') {
    return {
      state: 'recovering',
      held: hold('outage', `Still failing after ${attempts} retries, so probing slowly: ${message}`, dueAtMs),
    };
  }
  const count =
    cause === 'crash' ? 'Continuing' : `Retry ${attempts + 1} of ${attemptsAllowed(policy, cause)}`;
  return { state: 'recovering', held: hold('retry', `${count}: ${message}`, dueAtMs) };
}
