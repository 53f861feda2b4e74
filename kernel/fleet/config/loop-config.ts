// A loop's settings: flags, then the environment, then the config file, kept in `env` and `env.local`.
import { basename } from 'node:path';
import { looksSecret } from '../../claude/environment.ts';
import type { Plate } from '../../contract/plate.ts';
import { readEnvFile, type Variables, writeEnvFile } from '../../store/env-file.ts';
import type { LoopPaths } from '../../store/paths.ts';
import { type Resolved, resolveConfig, variableLayer } from './resolve.ts';

/** The variables behind a loop's settings, from the strongest to the weakest. */
export interface Overrides {
  /** From the shell that started the loop: `env.local`, which the next start replaces. */
  shell: Variables;
  /** From `reload --set`, or an edit of `env`: these stay. */
  pinned: Variables;
  flags: Variables;
}

export interface LoopConfig extends Resolved {
  variables: Plate['variables'];
  save(): void;
}

function without(variables: Variables, drop: (name: string, value: string) => boolean): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([name, value]) => !drop(name, value)));
}

export function storedOverrides(paths: LoopPaths, plate: Plate): Overrides {
  const { flags, derived } = plate.variables;
  const inFile = readEnvFile(paths.env);
  return {
    shell: readEnvFile(paths.envLocal),
    pinned: without(inFile, (name, value) => (flags[name] ?? derived[name]) === value),
    flags,
  };
}

/** For a cold start, where a flag outranks everything. */
export function freshOverrides(flags: Variables, env: Variables, pinned: Variables): Overrides {
  return {
    shell: without(
      env,
      (name) =>
        !/^(?:CL_\w+|AIBALL_(?:URL|AGENT|PROJECT|NO_CLAIM|ROLE))$/.test(name) ||
        name in flags ||
        looksSecret(name.replace('AFK_KEY', '')),
    ),
    pinned: without(pinned, (name) => name in flags),
    flags,
  };
}

export function configure(
  paths: LoopPaths,
  cwd: string,
  { shell, pinned, flags }: Overrides,
  shellFolder = cwd,
): LoopConfig {
  const lasting = [variableLayer(pinned, paths.env, cwd), variableLayer(flags, 'flag', cwd, true)];
  const { config } = resolveConfig(lasting);
  // What the original's hooks and scripts expect to find in `env`, whether or not anyone set it.
  const derived = {
    CL_NAME: paths.name,
    CL_STATE_DIR: paths.dir,
    CL_INTERVAL: String(config.intervalSeconds),
    CL_CHECK_CMD: config.checkCommand,
    CL_PINGS: paths.pings,
    CL_NO_STARTUP_PING: config.noStartupPing ? '1' : '0',
  };
  const resolved = resolveConfig([variableLayer(shell, 'environment', shellFolder), ...lasting]);
  resolved.config.project ||= basename(cwd);
  resolved.config.agent ||= `${resolved.config.project}-claude`;
  return {
    ...resolved,
    variables: { flags, derived },
    save: () => {
      writeEnvFile(paths.env, { ...derived, ...flags, ...pinned });
      writeEnvFile(paths.envLocal, shell);
    },
  };
}
