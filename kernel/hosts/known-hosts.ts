// What was last known of each host. The supervisor keeps it in a file, so no reader waits for a link.
import { mkdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { hostStateSchema, type KnownHost } from '../contract/hosts.ts';
import { LINK_SILENCE_MS } from '../contract/link-limits.ts';
import { processIdSchema } from '../contract/snapshot.ts';
import { loopStatusSchema } from '../contract/status.ts';
import { readJson, UNCOMPILED, writeAtomic } from '../platform/files/files.ts';
import { identify, isAlive } from '../platform/processes/processes.ts';
import { socketPath } from '../platform/state/paths.ts';
import { supervisorPaths } from '../platform/state/supervisor-files.ts';
import { servedHost } from './far-end.ts';
import { type Host, readHosts } from './hosts-file.ts';

const recordSchema = hostStateSchema.extend({
  version: z.literal(1),
  target: z.string(),
  /** The supervisor that holds the link. */
  holder: processIdSchema.nullable(),
  loops: z.array(loopStatusSchema),
});

const pathOf = (root: string, name: string): string =>
  join(supervisorPaths(root).dir, 'hosts', `${encodeURIComponent(name)}.json`);

export function linkSocket(root: string): string {
  return socketPath(supervisorPaths(root).dir, 'hosts.sock');
}

/** Marks the loops of a host that is not connected with their age. */
export function withAge(host: KnownHost): KnownHost {
  const staleSince = host.state === 'connected' ? null : host.seenAt;
  return { ...host, loops: host.loops.map((loop) => ({ ...loop, staleSince })) };
}

export function knownHost(root: string, { name, target }: Host): KnownHost {
  const path = pathOf(root, name);
  const record = readJson(path, recordSchema, UNCOMPILED);
  if (record?.target !== target) return { name, state: 'connecting', seenAt: null, problem: null, loops: [] };
  const { state, seenAt, problem, loops } = record;
  if (state !== 'connected') return withAge({ name, state, seenAt, problem, loops });
  // The file's time is the last beat, which is the age to show if the supervisor has died or slept since.
  const beatMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - beatMs < LINK_SILENCE_MS && isAlive(record.holder)
    ? { name, state, seenAt, problem, loops }
    : withAge({ name, state: 'connecting', seenAt: new Date(beatMs).toISOString(), problem: null, loops });
}

/** Each host's state and last known loops. A hosts file that cannot be read gives none, and `host list` says why. */
export function knownHosts(root: string): KnownHost[] {
  try {
    return servedHost() === null ? readHosts(root).map((host) => knownHost(root, host)) : [];
  } catch {
    return [];
  }
}

export function recordHost(root: string, { target }: Host, known: KnownHost): void {
  const path = pathOf(root, known.name);
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeAtomic(path, JSON.stringify({ version: 1, target, holder: identify(process.pid), ...known }));
  } catch {
    // A full disk must not take the link down.
  }
}

export function recordBeat(root: string, name: string): void {
  try {
    utimesSync(pathOf(root, name), new Date(), new Date());
  } catch {
    // The next change writes the file again.
  }
}

export function forgetHost(root: string, name: string): void {
  rmSync(pathOf(root, name), { force: true });
}
