// Keeps the credentials in an inline --mcp-config off the disk and the command line.
import * as z from 'zod';
import { parseJson } from '../store/files.ts';
import { type Environment, looksSecret } from './environment.ts';

const stringsSchema = z.record(z.string(), z.string());
const configSchema = z.looseObject({
  mcpServers: z.record(
    z.string(),
    z.looseObject({ env: stringsSchema.optional(), headers: stringsSchema.optional() }),
  ),
});

const INLINE = /^(--mcp-config=)?(\s*\{.*)$/s;

/** Replaces each secret with a `${VARIABLE}`, which Claude expands, and gives the variables. */
export function withoutMcpSecrets(args: string[]): { args: string[]; secrets: Environment } {
  const secrets: Environment = {};
  const lift = (server: string, values: Record<string, string> = {}): void => {
    for (const [key, value] of Object.entries(values)) {
      const name = `MCP_${server}_${key}`.replace(/\W/g, '_').toUpperCase();
      const secret = looksSecret(key.replaceAll('-', '_')) || /^(?:authorization|cookie)$/i.test(key);
      if (!secret || value === '' || value.includes('${')) continue;
      secrets[name] = value;
      values[key] = `\${${name}}`;
    }
  };
  const lifted = args.map((arg) => {
    const [, flag = '', json = null] = INLINE.exec(arg) ?? [];
    const config = parseJson(json, configSchema);
    if (config === null) return arg;
    for (const [server, { env, headers }] of Object.entries(config.mcpServers)) {
      lift(server, env);
      lift(server, headers);
    }
    return `${flag}${JSON.stringify(config)}`;
  });
  return { args: lifted, secrets };
}
