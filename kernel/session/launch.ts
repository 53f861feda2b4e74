import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { choosesConversation, withoutConversation } from '../claude/arguments.ts';
import { claudeCommand } from '../claude/command.ts';
import {
  claudeConfigDir,
  credentialNames,
  type Environment,
  withOwnVariables,
} from '../claude/environment.ts';
import { findTranscript } from '../claude/records.ts';
import { loopSettings } from '../claude/settings.ts';
import type { Config } from '../contract/config.ts';
import { type Plate, PLATE_FORMAT } from '../contract/plate.ts';
import { checkCommandLength, findMux, type NewSession, sessionNameFor, Tmux } from '../mux/tmux.ts';
import { readPhrases } from '../sources/pings.ts';
import { readUserFile, writeAtomic } from '../store/files.ts';
import { proxyPath, resourcePath } from '../store/install.ts';
import { readSnapshot, writePlate } from '../store/loop-files.ts';
import { type LoopPaths, prepareSocketFolder } from '../store/paths.ts';
import { checkSourceConfig } from './work-sources.ts';

export interface SessionSpec {
  cwd: string;
  config: Config;
  variables: Plate['variables'];
  claudeArgs: string[];
  env: Environment;
  wait: boolean;
  /** The loop's own conversation wins over one that `claudeArgs` choose, as at a restart. */
  continuing: boolean;
  size: NewSession['size'];
  forced: boolean;
  demo: boolean;
}

export interface Launch {
  plate: Plate;
  env: Environment;
  resumed: boolean;
  /** Makes the loop's files and its tmux server. */
  run(): Promise<void>;
}

function conversationArgs(
  paths: LoopPaths,
  spec: SessionSpec,
  args: string[],
): { args: string[]; resumed: boolean } {
  const earlier = readSnapshot(paths);
  const sessionId = earlier?.status.cwd === spec.cwd ? earlier.history.sessionId : null;
  const wanted = spec.continuing || (spec.config.resume && !choosesConversation(args));
  if (!wanted || sessionId === null || findTranscript(claudeConfigDir(spec.env), sessionId) === null)
    return { args, resumed: false };
  const rest = withoutConversation(args).filter(
    (arg) => !spec.continuing || arg !== earlier?.history.openingPrompt,
  );
  return { args: ['--resume', sessionId, ...rest], resumed: true };
}

/** Checks everything that can be checked, and writes nothing until `run`. */
export function planLaunch(paths: LoopPaths, spec: SessionSpec): Launch {
  const { cwd, config } = spec;
  const mux = findMux(spec.env);
  const proxy = proxyPath();
  const claude = claudeCommand(config, spec.claudeArgs, cwd, spec.env);
  const settings = loopSettings(spec.claudeArgs, cwd, spec.env, paths, proxy);
  const pingsFile = config.pingsFile === '' ? resourcePath('pings.yaml') : config.pingsFile;
  readPhrases(pingsFile);
  checkSourceConfig(config, spec.env);
  const pings = readUserFile(pingsFile, 'pings file');

  const session = sessionNameFor(paths.name);
  const own = { CL_NAME: paths.name, CL_STATE_DIR: paths.dir, CL_TMUX: session };
  const env = withOwnVariables({ ...spec.env, ...settings.secrets, PWD: cwd }, own);
  const { args, resumed } = conversationArgs(paths, spec, settings.otherArgs);
  const proxyWords =
    proxy === null
      ? []
      : [proxy, 'run', '--socket', paths.socket, '--state-dir', paths.dir, '--afk-key', config.afkKey, '--'];
  const command = [...proxyWords, ...claude, '--settings', paths.settings, ...args];
  checkCommandLength(command);

  const plate: Plate = {
    format: PLATE_FORMAT,
    version: 1,
    name: paths.name,
    kind: 'session',
    cwd,
    runId: randomUUID(),
    startedAt: new Date().toISOString(),
    config,
    variables: spec.variables,
    claudeArgs: settings.storableArgs,
    wait: spec.wait,
    proxied: proxy !== null,
    credentialNames: [...new Set([...credentialNames(env), ...Object.keys(settings.secrets)])],
    mux,
    tmux: { socket: paths.tmuxSocket, session, pane: '%0' },
    forced: spec.forced,
    demo: spec.demo,
  };

  const run = async (): Promise<void> => {
    mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
    for (const socket of [paths.socket, paths.tmuxSocket]) prepareSocketFolder(socket);
    rmSync(paths.spool, { recursive: true, force: true });
    writeAtomic(paths.settings, settings.json);
    writeAtomic(paths.pings, pings);
    writePlate(paths, plate);
    const userConfig = join(paths.root, 'tmux.conf');
    const pane = await new Tmux(mux, paths.tmuxSocket, env).startServer({
      name: session,
      cwd,
      command,
      userConfig,
      size: spec.size,
    });
    if (pane === plate.tmux.pane) return;
    plate.tmux.pane = pane;
    writePlate(paths, plate);
  };
  return { plate, env, resumed, run };
}
