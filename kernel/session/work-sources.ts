import { randomInt } from 'node:crypto';
import type { Environment } from '../claude/environment.ts';
import type { Plate } from '../contract/plate.ts';
import type { AiballStatus, LoopStatus } from '../contract/status.ts';
import type { Source, Work } from '../core/work.ts';
import { CheckSource } from '../sources/check-source.ts';
import { InboxSource } from '../sources/inbox-source.ts';
import { readPhrases } from '../sources/pings.ts';
import { TimerSource } from '../sources/timer-source.ts';
import { readEnvFile } from '../store/env-file.ts';
import { resourcePath } from '../store/install.ts';
import type { Log } from '../store/log.ts';
import type { LoopPaths } from '../store/paths.ts';

export interface WorkSources {
  inbox: InboxSource;
  /** In order of precedence. */
  all: Source[];
  /** What to say when the user asks for a wake and no source has work. */
  phrase: () => string;
  /** The last touches to work that is about to be typed. */
  dress: (work: Work) => Promise<Work>;
  aiball: () => AiballStatus | null;
  /** Hears of every change of the loop's status. */
  statusChanged: (status: LoopStatus) => void;
}

/** What a kernel offers its sources. None of it may be called before `openSources` has returned, except `recall`. */
export interface SourceHost {
  log: Log;
  /** Something that a source reports has changed. */
  changed: () => void;
  /** Stops the loop, as `claude-loop stop` does. */
  stop: () => void;
  /** What a source has stored with `remember`. It outlives the kernel and the run. */
  recall: (source: string) => unknown;
  remember: (source: string, memory: unknown) => void;
}

function phrasesOf(paths: LoopPaths): string[] {
  try {
    return readPhrases(paths.pings);
  } catch {
    // The loop's copy was sound at start. Losing it is no reason to lose the loop.
    return readPhrases(resourcePath('pings.yaml'));
  }
}

export function openSources(
  paths: LoopPaths,
  { config, cwd }: Plate,
  loopEnv: Environment,
  host: SourceHost,
): WorkSources {
  const { changed } = host;
  const env = { ...loopEnv, ...readEnvFile(paths.env), ...readEnvFile(paths.envLocal) };
  const phrases = phrasesOf(paths);
  const phrase = (): string => phrases[randomInt(phrases.length)] ?? 'ping';
  const inbox = new InboxSource(paths.inbox, changed);
  const all: Source[] = [inbox];
  const command = config.checkCommand.trim();
  const intervalMs = config.intervalSeconds * 1000;
  if (command === 'true') all.push(new TimerSource(intervalMs, phrase));
  else if (command !== '') {
    const timeoutMs = config.checkTimeoutSeconds * 1000;
    all.push(new CheckSource({ command, intervalMs, timeoutMs, cwd, env, message: phrase, changed }));
  }
  return {
    inbox,
    all,
    phrase,
    dress: (work) => Promise.resolve(work),
    aiball: () => null,
    statusChanged: () => undefined,
  };
}
