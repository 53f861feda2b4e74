import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Windows lets a running program be renamed, but neither replaced nor deleted. */
function moveAside(path: string): void {
  const earlier = readdirSync(dirname(path)).filter((name) => name.startsWith(`${basename(path)}.old-`));
  for (const name of earlier) {
    try {
      rmSync(join(dirname(path), name));
    } catch {
      // A loop still runs it.
    }
  }
  renameSync(path, `${path}.old-${Date.now()}`);
}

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
    if (current && process.platform === 'win32' && path.endsWith('.exe')) moveAside(path);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  return true;
}
