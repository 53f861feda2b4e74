import * as z from 'zod';
import { flag, matching, milliseconds, oneOf, seconds, text } from './values.ts';

export interface Setting<T> {
  /** Its dotted path in a config file. */
  key: string;
  variable: string;
  schema: z.ZodType<T>;
  fallback: T;
}

function setting<T>(key: string, variable: string, schema: z.ZodType<T>, fallback: NoInfer<T>): Setting<T> {
  return { key: key.includes('.') ? key : `claude_loop.${key}`, variable, schema, fallback };
}

const KEY = String.raw`(?:(?:ctrl|alt)\+){0,2}(?:f[1-9]|f1[0-2]|esc|tab|enter|space|bs|del|\S)`;
const afkKey = matching('a key such as f9 or ctrl+g', new RegExp(`^${KEY}(?: +${KEY})*$`, 'iu'));
const permissionMode = oneOf('', 'default', 'manual', 'acceptEdits', 'plan', 'auto', 'dontAsk', 'bypassPermissions');

/** Every setting of a session loop. */
export const SETTINGS = {
  intervalSeconds: setting('interval_seconds', 'CL_INTERVAL', seconds(0.1), 30),
  checkCommand: setting('check_cmd', 'CL_CHECK_CMD', text, ''),
  checkTimeoutSeconds: setting('check_timeout_seconds', 'CL_CHECK_TIMEOUT_SEC', seconds(0.1), 30),
  pingsFile: setting('pings', 'CL_PINGS', text, ''),
  noStartupPing: setting('no_startup_ping', 'CL_NO_STARTUP_PING', flag, false),
  wakeTempoSeconds: setting('wake_tempo_seconds', 'CL_WAKE_TEMPO_SEC', seconds(0.1), 10),
  bootGraceSeconds: setting('boot_grace_seconds', 'CL_BOOT_GRACE_SEC', seconds(0), 60),
  bootMinSeconds: setting('boot_min_seconds', 'CL_BOOT_MIN_SEC', seconds(0), 0),
  presenceHoldSeconds: setting('presence_hold_seconds', 'CL_PRESENCE_HOLD_SEC', seconds(1), 600),
  /** Null leaves it to the start: hold when attaching, and not otherwise. */
  wait: setting('wait', 'CL_WAIT', z.nullable(flag), null),
  escTakeover: setting('esc_takeover', 'CL_ESC_TAKEOVER', flag, true),
  afkKey: setting('afk_key', 'CL_AFK_KEY', afkKey, 'f9'),
  afkWindowMs: setting('afk_window_ms', 'CL_AFK_WINDOW_MS', milliseconds(0), 60),
  permissionMode: setting('permission_mode', 'CL_PERMISSION_MODE', permissionMode, ''),
  claudeCommand: setting('claude_cmd', 'CL_CLAUDE_CMD', text, ''),
  resume: setting('claude.always_resume', 'CL_RESUME', flag, true),
};

export type SettingName = keyof typeof SETTINGS;
export type Config = { [Name in SettingName]: (typeof SETTINGS)[Name]['fallback'] };

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

export const DEFAULT_CONFIG = Object.fromEntries(
  SETTING_NAMES.map((name) => [name, SETTINGS[name].fallback]),
) as Config;

/** A stored config. A setting that a later release adds takes its default. */
export const configSchema: z.ZodType<Config> = z.record(z.string(), z.unknown()).transform((stored) => {
  const entries = SETTING_NAMES.map((name) => {
    const parsed = SETTINGS[name].schema.safeParse(stored[name]);
    return [name, name in stored && parsed.success ? parsed.data : SETTINGS[name].fallback];
  });
  return Object.fromEntries(entries) as Config;
});
