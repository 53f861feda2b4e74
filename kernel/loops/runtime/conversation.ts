import type { SessionState } from '../../claude/activity.ts';
import { claudeConfigDir, configDirOfTranscript } from '../../claude/environment.ts';
import type { HookEvent } from '../../claude/hooks/events.ts';
import {
  findTranscript,
  isResumable,
  lastTypedPrompt,
  readSessionFile,
  transcriptHasWake,
} from '../../claude/session-files.ts';
import type { Leaving } from '../../contract/context.ts';
import type { TypedWake } from '../../contract/events.ts';
import { eventsBackwards } from '../../platform/state/journal.ts';
import { conversationFault } from '../../recovery/rules/policy.ts';
import { handOverText, workSoFar } from '../../recovery/rules/hand-over.ts';
import { unansweredWake } from '../../recovery/rules/unanswered-wake.ts';
import type { LoopRuntime } from './loop-runtime.ts';

/** Which conversation a loop's Claude is in. */
export class Conversation {
  configDir: string;
  /** Called while the transcript is still that of the conversation that is being left. */
  onLeave = (): void => undefined;
  readonly #runtime: LoopRuntime;
  readonly #claudeArgs: string[];

  /** A prompt that is among `claudeArgs` is remembered, so that a restart does not send it again. */
  constructor(runtime: LoopRuntime, claudeArgs: string[] = []) {
    this.#claudeArgs = claudeArgs;
    this.#runtime = runtime;
    const { transcriptPath } = runtime.history;
    // Until this run has had a hook, the transcript is that of an earlier one.
    const known = runtime.first.waking.hooksSeen && transcriptPath !== null;
    this.configDir = known ? configDirOfTranscript(transcriptPath) : claudeConfigDir(runtime.env);
  }

  get transcriptPath(): string | null {
    const { sessionId, transcriptPath } = this.#runtime.history;
    return transcriptPath ?? (sessionId === null ? null : findTranscript(this.configDir, sessionId));
  }

  note(hook: HookEvent): void {
    const { sessionId, transcriptPath } = hook;
    if (sessionId === null) return;
    this.#enter(sessionId);
    if (transcriptPath !== null) this.configDir = configDirOfTranscript(transcriptPath);
    const opening = hook.type === 'prompt' && this.#claudeArgs.includes(hook.text);
    this.#runtime.remember({ sessionId, transcriptPath, ...(opening && { openingPrompt: hook.text }) });
  }

  /** Reads Claude's session file, which also names the conversation when no hook does. */
  readSession(pid: number | undefined): SessionState | null {
    const session = pid === undefined ? null : readSessionFile(this.configDir, pid);
    const { previousConversation, transcriptPath } = this.#runtime.history;
    // The file can be behind the hook that has told of a new conversation.
    const lags = session?.sessionId === previousConversation && transcriptPath !== null;
    if (session?.sessionId != null && !lags) this.#enter(session.sessionId);
    return session;
  }

  hasWake(nonce: string): boolean {
    const path = this.transcriptPath;
    return path !== null && transcriptHasWake(path, nonce);
  }

  /** Claude confirms a wake before it saves it, so a crash in between leaves the wake in no conversation. */
  lostWake(): TypedWake | null {
    if (!isResumable(this.transcriptPath)) return null;
    const wake = unansweredWake(eventsBackwards(this.#runtime.paths.journal));
    return wake === null || this.hasWake(wake.nonce) ? null : wake;
  }

  async handOver(why: Leaving): Promise<string> {
    await this.#runtime.gitChangesRecorded;
    const { paths, spec } = this.#runtime;
    const work = workSoFar(eventsBackwards(paths.journal), spec.kind === 'goal' ? { item: null } : undefined);
    const typed = work.sessionIds.flatMap((id) => {
      const path = findTranscript(this.configDir, id);
      return (path === null ? null : lastTypedPrompt(path)) ?? [];
    });
    return handOverText(why, { ...work, messages: [...work.messages, ...typed] });
  }

  #enter(sessionId: string): void {
    const runtime = this.#runtime;
    const { sessionId: last, recovery } = runtime.history;
    if (sessionId === last) return;
    const path = this.transcriptPath;
    if (last !== null) this.onLeave();
    runtime.remember({ sessionId, transcriptPath: null, context: null, configDir: this.configDir });
    if (last === null || !isResumable(path)) return;
    const why = (recovery.fresh ? conversationFault(recovery.trouble) : null) ?? 'asked';
    const handedOver = why === 'asked' && recovery.fresh && recovery.phase !== 'trying';
    runtime.record({ type: 'conversation.left', sessionId: last, why, ...(handedOver && { handedOver }) });
  }
}
