import { resolve } from 'node:path';
import { type Config, SETTING_NAMES, type SettingName, SETTINGS } from '../../contract/config.ts';
import { UsageError } from '../../contract/errors.ts';
import { clip } from '../../core/text.ts';
import type { Variables } from '../../store/env-file.ts';

/** One place that settings come from. */
export type Layer = (name: SettingName) => Written | null;

export interface Written {
  value: unknown;
  /** Where it came from, as `claude-loop config` prints it. */
  origin: string;
  /** How an error names it. */
  label: string;
  /** What a relative path in it is relative to. */
  folder: string;
}

export interface Resolved {
  config: Config;
  origins: Record<SettingName, string>;
}

/** An empty variable counts as unset, as a shell user expects, unless `keepEmpty`. */
export function variableLayer(
  variables: Variables,
  origin: string,
  folder: string,
  keepEmpty = false,
): Layer {
  return (name) => {
    const { variable } = SETTINGS[name];
    const value = variable === null ? undefined : variables[variable];
    if (variable === null || value === undefined || (value === '' && !keepEmpty)) return null;
    return { value, origin, label: origin === 'environment' ? variable : `${variable} in ${origin}`, folder };
  };
}

export function parseSetting(name: SettingName, { value, label }: Pick<Written, 'value' | 'label'>): unknown {
  const parsed = SETTINGS[name].schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new UsageError(
    `${label} ${parsed.error.issues[0]?.message ?? 'is wrong'}, not ${clip(JSON.stringify(value), 60)}.`,
  );
}

/** Each setting takes its value from the first layer that has one. */
export function resolveConfig(layers: Layer[]): Resolved {
  const config: Record<string, unknown> = {};
  const origins: Record<string, string> = {};
  for (const name of SETTING_NAMES) {
    const written = layers.map((layer) => layer(name)).find((found) => found !== null);
    const value = written === undefined ? SETTINGS[name].fallback : parseSetting(name, written);
    const isPath = name === 'pingsFile' && typeof value === 'string' && value !== '';
    config[name] = isPath && written !== undefined ? resolve(written.folder, value) : value;
    origins[name] = written?.origin ?? 'default';
  }
  return { config: config as Config, origins };
}
