// Works out the command, the environment and the files that start an interactive session.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  choosesConversation,
  conversationArguments,
  defaultModeArguments,
  permissionModeIn,
  printsAndExits,
  settingsArguments,
  withoutConversation,
} from '../../claude/arguments.ts';
import { checkClaudeVersion, claudeCommand } from '../../claude/command.ts';
import {
  claudeConfigDir,
  configDirOfTranscript,
  credentialNames,
  type Environment,
  NO_UNCOUNTED_REQUESTS,
  withoutRetries,
  shellVariables,
  withOwnVariables,
} from '../../claude/environment.ts';
import { managedWarnings } from '../../claude/managed-settings.ts';
import { wantedConversation } from '../../claude/open-conversations.ts';
import { findTranscript, isResumable } from '../../claude/session-files.ts';
import { loopSettings } from '../../claude/settings.ts';
import { usualAgentName } from '../../config/agent-name.ts';
import { LoopError } from '../../contract/errors.ts';
import { type LoopSpec, type SessionSpec, SPEC_FORMAT } from '../../contract/loop-spec.ts';
import { awaitsContinue } from '../../contract/recovery.ts';
import type { Config, SettingName } from '../../contract/settings.ts';
import type { History } from '../../contract/snapshot.ts';
import type { AfkMode } from '../../contract/status.ts';
import { readUserFile, writeAtomic } from '../../platform/files/files.ts';
import { proxyFix } from '../../platform/install-fixes.ts';
import { proxyPath, resourcePath } from '../../platform/install.ts';
import { MARK_VARIABLE } from '../../platform/processes/marked.ts';
import { readSnapshot, writeSpec } from '../../platform/state/loop-files.ts';
import { type LoopPaths, prepareSocketFolder } from '../../platform/state/paths.ts';
import {
  checkCommandLength,
  type NewSession,
  requireMux,
  sessionNameFor,
  Tmux,
} from '../../platform/tmux/tmux.ts';
import { readPhrases } from '../../sources/phrases.ts';
import { checkSourceConfig } from '../../sources/work-sources.ts';
import { readFleetLimits } from '../../spending/usage-files.ts';
import { refuseOpenConversation } from '../lifecycle/one-claude.ts';
import { commandWords } from '../runtime/escalation.ts';
import { ownCommand } from './own-command.ts';

export interface LaunchRequest {
  cwd: string;
  config: Config;
  variables: SessionSpec['variables'];
  claudeArgs: string[];
  env: Environment;
  afkMode: AfkMode;
  /** Where each setting came from. */
  origins: Record<SettingName, string>;
  /** At a restart the loop's `own` conversation, or a `new` one, wins over any that `claudeArgs` choose. */
  conversation: 'as-configured' | 'own' | 'new';
  continuesTurn?: boolean;
  hadPermissionMode?: boolean;
  /** A goal runs in it, under the goal's budget. */
  runsGoal?: boolean;
  /** A new `start` leaves this out, and begins a new budget. */
  budgetFromUsd?: number;
  /** Those of the last run, whose secrets are no longer among `claudeArgs`. */
  credentialNames?: string[];
  size: NewSession['size'];
  forced: boolean;
  demo: boolean;
  worktree?: SessionSpec['worktree'];
}

export interface Launch {
  spec: SessionSpec;
  env: Environment;
  /** The mode that Claude will run in; null when it is left to Claude's own default. */
  permissionMode: string | null;
  /** Ways in which the loop will differ from what was asked for. */
  notes: string[];
  /** Makes the loop's files and its tmux server. `whole` gives the spec of a goal that the session runs in. */
  run(whole?: (session: SessionSpec) => LoopSpec): Promise<void>;
}

/** Whether a turn that is open is to go on, or an earlier one still waits for its continue. */
function owesTurn({ turnOpen, recovery }: History, { continuesTurn }: LaunchRequest): boolean {
  return (turnOpen && continuesTurn === true) || awaitsContinue(recovery);
}

function chooseConversation(
  paths: LoopPaths,
  request: LaunchRequest,
  given: string[],
): { args: string[] } & Pick<SessionSpec, 'resumed' | 'conversationLost'> {
  const { conversation, config } = request;
  if (conversation === 'as-configured' && choosesConversation(given)) return { args: given, resumed: false };
  const earlier = readSnapshot(paths);
  const lastTranscript = earlier?.history.transcriptPath ?? null;
  // The user's own command or wrapper may choose another folder, and then only the last transcript shows which.
  const sameCommand = conversation === 'own' || config.claudeCommand !== '';
  const configDirs = [
    claudeConfigDir(request.env),
    ...(sameCommand && lastTranscript !== null ? [configDirOfTranscript(lastTranscript)] : []),
  ];
  const transcripts = (id: string): string[] => configDirs.flatMap((dir) => findTranscript(dir, id) ?? []);
  const args = withoutConversation(given);
  if (conversation === 'as-configured' && config.sessionId !== '') {
    const found = transcripts(config.sessionId);
    const resumed = found.some(isResumable);
    // Claude can neither resume an id whose transcript has no message, nor begin it again.
    if (!resumed && found.length > 0) return { args, resumed };
    return { args: [...conversationArguments(config.sessionId, resumed), ...args], resumed };
  }
  const own =
    earlier !== null && (conversation === 'own' || earlier.status.cwd === request.cwd)
      ? earlier.history.sessionId
      : null;
  const wanted = conversation === 'own' || (conversation === 'as-configured' && config.resume);
  if (!wanted || own === null) return { args, resumed: false };
  const unsaid = args.filter((arg) => conversation !== 'own' || arg !== earlier?.history.openingPrompt);
  if (transcripts(own).some(isResumable))
    return { args: [...conversationArguments(own, true), ...unsaid], resumed: true };
  // A turn that was lost with its conversation is resumed from the journal, unless the arguments ask for it again.
  const lostTurn = earlier !== null && owesTurn(earlier.history, request);
  return lostTurn && unsaid.length === args.length
    ? { args, resumed: true, conversationLost: true }
    : { args, resumed: false };
}

function isCapped({ root }: LoopPaths, { config, env, runsGoal }: LaunchRequest): boolean {
  const capUsd =
    config.budgetUsd ?? config.dailyBudgetUsd ?? readFleetLimits(root, env).limits.dailyBudgetUsd;
  return runsGoal === true || capUsd !== null;
}

/** An aiball identity that was chosen, or that aiball's tools would not derive from the folder, is Claude's too. */
function identityVariables({ config, origins }: LaunchRequest): Environment {
  return {
    ...((origins.agent !== 'default' || config.agent !== usualAgentName(config.project)) && {
      AIBALL_AGENT: config.agent,
    }),
    ...(origins.project !== 'default' && { AIBALL_PROJECT: config.project }),
    ...(config.role !== '' && { AIBALL_ROLE: config.role }),
    ...(config.aiballUrl !== '' && { AIBALL_URL: config.aiballUrl }),
  };
}

/** Checks the settings that a kernel reads, and gives a function that copies the pings file into the loop's folder. */
export function prepareWakes(paths: LoopPaths, config: Config, env: Environment, isNew = false): () => void {
  commandWords(config.escalateCommand, env);
  checkSourceConfig(config, env);
  // The loop's own copy stands once its source has gone, and keeps any edit if it has no source.
  const kept = !isNew && existsSync(paths.pings) && !existsSync(config.pingsFile);
  const source = kept ? paths.pings : config.pingsFile === '' ? resourcePath('pings.yaml') : config.pingsFile;
  readPhrases(source);
  const pings = readUserFile(source, 'pings file');
  return () => writeAtomic(paths.pings, pings);
}

/** Checks everything that can be checked, and writes nothing until `run`. */
export function planLaunch(paths: LoopPaths, request: LaunchRequest): Launch {
  const { cwd, config } = request;
  const mux = requireMux(request.env);
  const proxy = proxyPath();
  const claude = claudeCommand(config, request.claudeArgs, cwd, request.env);
  // A goal has checked this already, and has warnings of its own.
  if (request.runsGoal !== true) checkClaudeVersion(config, request.env);
  const runId = randomUUID();
  // Only what Claude starts gets the marker. In the environment, tmux would hand it on to the loop's kernels.
  const marker: Environment = request.runsGoal === true ? { [MARK_VARIABLE]: runId } : {};
  const settings = loopSettings(request.claudeArgs, cwd, request.env, paths, proxy, marker);
  if (proxy === null && (config.budgetUsd ?? config.dailyBudgetUsd) !== null)
    throw new LoopError(`A budget needs the proxy, which is not built. Build it with Rust: ${proxyFix()}`);
  const copyPings = prepareWakes(paths, config, request.env, request.conversation === 'as-configured');

  const session = sessionNameFor(paths.name);
  const own = {
    CL_NAME: paths.name,
    CL_STATE_DIR: paths.dir,
    CL_TMUX: session,
    ...identityVariables(request),
    ...(isCapped(paths, request) && { ...NO_UNCOUNTED_REQUESTS, ...withoutRetries(request.env) }),
  };
  const env = withOwnVariables(
    { ...request.env, ...shellVariables(request.env), ...settings.secrets, PWD: cwd },
    own,
  );
  const { args: chosen, resumed, conversationLost } = chooseConversation(paths, request, settings.otherArgs);
  const hadPermissionMode =
    resumed && (request.hadPermissionMode === true || request.origins.permissionMode !== 'default');
  const resetsMode =
    hadPermissionMode && config.claudeCommand === '' && permissionModeIn([...claude, ...chosen]) === null;
  const args = [...(resetsMode ? defaultModeArguments(settings.defaultPermissionMode) : []), ...chosen];
  const proxied = proxy !== null && config.proxy !== 'none';
  // `status` starts a supervisor if the loop has lost its own along with its kernel.
  const proxyOptions = ['--afk-key', config.afkKey, '--summon', ownCommand(paths.root, 'status', paths.name)];
  const proxyWords = proxied
    ? [proxy, 'run', '--socket', paths.socket, '--state-dir', paths.dir, ...proxyOptions, '--']
    : [];
  const command = [...proxyWords, ...claude, ...settingsArguments(paths.settings), ...args];
  checkCommandLength(command);

  const spec: SessionSpec = {
    format: SPEC_FORMAT,
    version: 1,
    name: paths.name,
    kind: 'session',
    cwd,
    runId,
    startedAt: new Date().toISOString(),
    config,
    variables: request.variables,
    claudeArgs: settings.storableArgs,
    afkMode: request.afkMode,
    resumed,
    ...(conversationLost === true && { conversationLost }),
    ...(hadPermissionMode && { hadPermissionMode }),
    continuesTurn: request.continuesTurn === true,
    budgetFromUsd: request.budgetFromUsd ?? readSnapshot(paths)?.history.spendUsd ?? 0,
    proxied,
    credentialNames: [
      ...new Set([
        ...credentialNames(env),
        ...Object.keys(settings.secrets),
        ...(request.credentialNames ?? []),
      ]),
    ],
    namesProviders: true,
    mux,
    tmux: { socket: paths.tmuxSocket, session, pane: '%0' },
    forced: request.forced,
    demo: request.demo,
    worktree: request.worktree ?? null,
  };

  const run = async (whole = (session: SessionSpec): LoopSpec => session): Promise<void> => {
    refuseOpenConversation(paths, wantedConversation(args, cwd), env);
    mkdirSync(paths.dir, { recursive: true, mode: 0o700 });
    for (const socket of [paths.socket, paths.tmuxSocket]) prepareSocketFolder(socket);
    for (const stale of [paths.spool, paths.guarded, paths.humanTurn, paths.hooksSeen])
      rmSync(stale, { recursive: true, force: true });
    writeAtomic(paths.settings, settings.json);
    copyPings();
    writeSpec(paths, whole(spec));
    const userConfig = join(paths.root, 'tmux.conf');
    const pane = await new Tmux(mux, paths.tmuxSocket, env).startServer({
      name: session,
      cwd,
      command,
      userConfig,
      keepsOutput: printsAndExits(args),
      size: request.size,
    });
    if (pane === spec.tmux.pane) return;
    spec.tmux.pane = pane;
    writeSpec(paths, whole(spec));
  };
  const notes = [
    config.proxy === 'python' &&
      'There is no Python proxy, so the Rust one is used. Remove proxy_impl to silence this.',
    proxy === null &&
      `The proxy is not built, so the guard against typing over you is best effort. Build it with Rust: ${proxyFix()}`,
    ...(request.runsGoal === true ? [] : managedWarnings('session')),
  ].filter((note) => note !== false);
  return {
    spec,
    env,
    notes,
    permissionMode: permissionModeIn([...claude, ...args]) ?? settings.defaultPermissionMode,
    run,
  };
}
