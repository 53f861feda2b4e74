// Reads and writes a loop's spec (plate.json) and its snapshot (snapshot.json).
import * as z from 'zod';
import { LoopError } from '../../contract/errors.ts';
import { type LoopSpec, loopSpecSchema, SPEC_FORMAT } from '../../contract/loop-spec.ts';
import { type Snapshot, SNAPSHOT_KEYS, storedSnapshotSchema } from '../../contract/snapshot.ts';
import { withStoredKeys } from '../../contract/stored-keys.ts';
import { namesIn, parseJson, readIfPresent, readJson, writeAtomic, UNCOMPILED } from '../files/files.ts';
import { isLoopName, type LoopPaths } from './paths.ts';

export type SpecReading =
  | { kind: 'ours'; spec: LoopSpec }
  | { kind: 'foreign'; cwd: string }
  | { kind: 'unreadable'; why: string }
  | { kind: 'absent' };

const anySpecSchema = z.object({
  format: z.unknown().optional(),
  version: z.unknown().optional(),
  cwd: z.string().catch(''),
});

export function inspectSpec(paths: LoopPaths): SpecReading {
  const text = readIfPresent(paths.spec);
  if (text === null) return { kind: 'absent' };
  const spec = parseJson(text, loopSpecSchema, UNCOMPILED);
  if (spec !== null) return { kind: 'ours', spec };
  const other = parseJson(text, anySpecSchema);
  if (other !== null && other.format !== SPEC_FORMAT) return { kind: 'foreign', cwd: other.cwd };
  const why =
    other !== null && other.version !== 1
      ? `${paths.spec} was written by a newer claude-loop. Upgrade this one.`
      : `${paths.spec} is damaged. Remove the loop with: claude-loop rm ${paths.name} --force`;
  return { kind: 'unreadable', why };
}

export function readSpec(paths: LoopPaths): LoopSpec {
  const reading = inspectSpec(paths);
  if (reading.kind === 'ours') return reading.spec;
  if (reading.kind === 'unreadable') throw new LoopError(reading.why);
  if (reading.kind === 'absent')
    throw new LoopError(`There is no loop named ${paths.name}. See: claude-loop list`);
  throw new LoopError(
    `${paths.name} belongs to the original claude-loop and is left alone. Use that tool on it, or pick another name.`,
  );
}

export function writeSpec(paths: LoopPaths, spec: LoopSpec): void {
  writeAtomic(paths.spec, `${JSON.stringify(spec, null, 2)}\n`, true);
}

export function readSnapshot(paths: LoopPaths): Snapshot | null {
  return readJson(paths.snapshot, storedSnapshotSchema, UNCOMPILED);
}

/** The snapshot, if it belongs to the spec's run and is not left from an earlier one. */
export function readRunSnapshot(paths: LoopPaths, spec: LoopSpec): Snapshot | null {
  const snapshot = readSnapshot(paths);
  return snapshot?.runId === spec.runId ? snapshot : null;
}

export function writeSnapshot(paths: LoopPaths, snapshot: Snapshot, durable = false): void {
  writeAtomic(
    paths.snapshot,
    JSON.stringify(withStoredKeys(snapshot, SNAPSHOT_KEYS)),
    durable || snapshot.ending !== null,
  );
}

export function loopNames(root: string): string[] {
  return namesIn(root).filter((name) => isLoopName(name));
}
