// Brings what the user has committed on a task's branch into its worktree. The next checkpoint would undo it otherwise.
import { type Git, OWN_EMAIL } from '../platform/git/git.ts';
import { applyChanges } from './apply-changes.ts';

/** Gives the files whose changes in the worktree are in the way, or null if the user has committed nothing. */
export async function takeInCommits(
  git: Git,
  { top, branch, base }: Record<'top' | 'branch' | 'base', string>,
  stateRoot: string,
): Promise<string[] | null> {
  const tip = await git.commitOf(`refs/heads/${branch}`);
  if (tip === null || !(await git.isForeign(tip))) return null;
  const ownLine = ['--first-parent', '--fixed-strings', `--committer=${OWN_EMAIL}`, tip, `^${base}`];
  const checkpoint = await git.run('rev-list', '-1', ...ownLine, '--');
  return checkpoint === '' ? null : applyChanges(git.at(top), checkpoint, tip, stateRoot);
}
