import { randomInt } from 'node:crypto';
import type { Environment } from '../claude/environment.ts';
import type { Plate } from '../contract/plate.ts';
import type { Source } from '../core/work.ts';
import { CheckSource } from '../sources/check-source.ts';
import { InboxSource } from '../sources/inbox-source.ts';
import { readPhrases } from '../sources/pings.ts';
import { TimerSource } from '../sources/timer-source.ts';
import { readEnvFile } from '../store/env-file.ts';
import { resourcePath } from '../store/install.ts';
import type { LoopPaths } from '../store/paths.ts';

export interface WorkSources {
  inbox: InboxSource;
  /** In order of precedence. */
  all: Source[];
  phrase: () => string;
}

function phrasesOf(paths: LoopPaths): string[] {
  try {
    return readPhrases(paths.pings);
  } catch {
    // The loop's copy was sound at start. Losing it is no reason to lose the loop.
    return readPhrases(resourcePath('pings.yaml'));
  }
}

export function openSources(paths: LoopPaths, { config, cwd }: Plate, loopEnv: Environment, changed: () => void): WorkSources {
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
  return { inbox, all, phrase };
}
