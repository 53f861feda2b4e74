import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { parseJson } from '../store/files.ts';
import { nodeRuntime } from '../store/install.ts';
import { homeOf } from '../store/paths.ts';
import { runProgram, shellQuote } from '../store/run-command.ts';
import { type Environment, withoutParentMarkers } from './environment.ts';

const TIMEOUT_MS = 10_000;

/** What the user's login shell adds to this environment, for a loop that no shell started. It never rejects. */
export async function loginEnvironment(env: NodeJS.ProcessEnv): Promise<Environment> {
  const runtime = nodeRuntime();
  // The marker fences off whatever the shell's start-up files print.
  const marker = randomUUID();
  const print = [runtime.file, '-p', `"${marker}" + JSON.stringify(process.env) + "${marker}"`]
    .map(shellQuote)
    .join(' ');
  const options = {
    cwd: homeOf(env),
    env: { ...env, ...runtime.env },
    timeoutMs: TIMEOUT_MS,
    outputCharsMax: 4 * 1024 * 1024,
  };
  const { stdout } = await runProgram(env.SHELL ?? '/bin/sh', ['-i', '-l', '-c', print], options);
  const login = parseJson(stdout.split(marker)[1] ?? null, z.record(z.string(), z.string())) ?? {};
  // A system profile may replace PATH outright.
  const folders = [login.PATH, env.PATH].flatMap((path) => path?.split(':') ?? []);
  return withoutParentMarkers({ ...env, ...login, PATH: [...new Set(folders)].join(':') });
}
