import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/**
 * Running loops start these files at any moment, so a reader gets the old file or the new one,
 * never a part, and an unchanged file is left alone. Returns whether it wrote.
 */
export function replaceFile(path: string, bytes: Uint8Array, executable = false): boolean {
  const current = statSync(path, { throwIfNoEntry: false });
  if (current?.size === bytes.length && readFileSync(path).equals(bytes)) {
    if (executable && !(current.mode & 0o100)) chmodSync(path, 0o755);
    return false;
  }
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, bytes, { mode: executable ? 0o755 : 0o644 });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  return true;
}
