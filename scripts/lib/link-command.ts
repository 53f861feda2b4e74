import { lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../bootstrap/process.js';

/** Makes `link` point at `target`, and returns what to tell the user. */
export function linkCommand(link: string, target: string, force: boolean): string {
  const existing = lstatSync(link, { throwIfNoEntry: false });
  const previous = existing?.isSymbolicLink() ? readlinkSync(link) : undefined;
  if (previous === target) return `${link} already points at ${target}`;
  if (existing?.isDirectory()) throw new Failure(`${link} is a folder. Move it away, then try again.`);
  const what = previous ? `a link to ${previous}` : 'another file';
  if (existing && !force) {
    throw new Failure(`${link} is ${what}, and was left alone. To replace it: npm run link -- --force`);
  }
  mkdirSync(dirname(link), { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(target, link);
  return `Linked ${link} to ${target}${existing ? `, in place of ${what}` : ''}`;
}
