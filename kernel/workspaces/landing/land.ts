// Lands one piece of work: rebases it on the target, verifies the result, then fast-forwards or opens a pull request.
import { LoopError, messageOf } from '../../contract/errors.ts';
import type { Landed } from '../../contract/landings.ts';
import type { LandResult } from '../../contract/review.ts';
import { oneLine } from '../../contract/text.ts';
import { packHistory } from '../pack-history.ts';
import { buildCandidate, type Failure, failure, withTick } from './candidate.ts';
import { LandingWorktree } from './landing-worktree.ts';
import { committedListPath } from './list-file.ts';
import { markersLeft } from './markers.ts';
import type { LandOptions, Piece } from './piece.ts';
import { fetchBase, openPullRequest } from './pull-request.ts';
import { type Combination, Rebase } from './rebase.ts';
import { readRecord, updateRecord } from './records.ts';
import { withLandingLock } from './repository-lock.ts';
import { agentWords, fileList, titledMessage } from './rules/messages.ts';
import { CLOSED_NOTE } from './rules/review-state.ts';
import { adoptSubmodules } from './submodules.ts';
import {
  checkoutOf,
  fastForward,
  requireNoOverlap,
  targetOf,
  tipOf,
  settleInterrupted,
  updateSubmodules,
} from './target.ts';
import { earlierLanding, readWork, type Work } from './work.ts';

/** How often it starts again because the target moved while the verifier ran. */
const ATTEMPTS_MAX = 5;

export function landResult(
  ref: string,
  outcome: LandResult['outcome'],
  detail: string,
  rest: Partial<LandResult> = {},
): LandResult {
  return {
    ref,
    outcome,
    detail: oneLine(detail, 1000),
    output: '',
    commit: null,
    pullRequest: null,
    ...rest,
  };
}

/** For work that fails although the target has added nothing to it. */
function withHint({ kind, verdict }: Failure): Failure {
  const hint =
    'It has passed in its own worktree, so it may need a file that git ignores, or a set-up command.';
  return failure(kind, `${verdict.summary.replace(/\.$/, '')}. ${hint}`, verdict.output);
}

class Landing {
  readonly #piece: Piece;
  readonly #options: LandOptions;
  readonly #worktree: LandingWorktree;

  constructor(piece: Piece, options: LandOptions, worktree: LandingWorktree) {
    this.#piece = piece;
    this.#options = options;
    this.#worktree = worktree;
  }

  async run(): Promise<LandResult> {
    const piece = this.#piece;
    const { key, ref } = piece;
    const { pending } = readRecord(key);
    if (pending !== null && (await settleInterrupted(piece, pending))) await this.#finish(pending);
    const target = await targetOf(piece, this.#options.into);
    const work = await readWork(piece);
    if (work === null) throw new LoopError('It has no work to land.');
    const { pullRequest } = readRecord(key);
    const earlier = await earlierLanding(piece, `refs/heads/${target}`);
    if (earlier?.tree === work.tree && this.#options.pullRequest)
      throw new LoopError(`It has already landed on ${target}. Push that branch.`);
    if (earlier?.tree === work.tree) {
      await updateRecord(key, { state: 'landed', note: '', conflict: null });
      return landResult(ref, 'landed', `It has already landed on ${target}`, { commit: earlier.commit });
    }
    if (this.#options.pullRequest && pullRequest?.tree === work.tree)
      return landResult(ref, 'pull-request', 'Its pull request is already open', {
        pullRequest: pullRequest.url,
      });
    try {
      if (this.#options.pullRequest) return await this.#openPullRequest(work, target, earlier);
      for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
        const result = await this.#landOn(work, target, earlier);
        if (result !== null) return result;
      }
      throw new LoopError(`${target} kept moving while the verifier ran. Land again when it is at rest.`);
    } finally {
      await this.#worktree.endProcesses();
    }
  }

  /** Null when the target or the list has changed meanwhile. */
  async #landOn(work: Work, target: string, earlier: Landed | null): Promise<LandResult | null> {
    const piece = this.#piece;
    const { git, key } = piece;
    const from = await tipOf(git, target);
    await this.#requireNoObstacle();
    await this.#requireNeeds(target, from);
    const combined = await this.#combine(work, from, earlier);
    if ('kind' in combined) return this.#conflict(combined, target);
    const landed = { target, from, commit: from, tree: work.tree, head: work.head, ticked: false };
    if (!combined.changes) return this.#finish(landed, `${target} already has all of it`);

    const tree = await this.#adoptSubmodules(from, combined.tree);
    const checkout = await checkoutOf(git, target);
    if (checkout !== null) await requireNoOverlap(checkout, from, tree);
    const listPath = await committedListPath(piece, checkout, from);
    const ticked = listPath === null ? null : await withTick(piece, this.#worktree, tree, listPath);
    const steps = await combined.rebase.steps(ticked ?? tree, this.#options);
    const commit = await buildCandidate(piece, this.#worktree, steps, this.#options);
    // A failure with a target that is no longer the latest says nothing.
    if ((await tipOf(git, target)) !== from) return null;
    if (typeof commit !== 'string') {
      const unchanged = commit.kind === 'red' && piece.passed && combined.tree === work.tree;
      return this.#conflict(unchanged ? withHint(commit) : commit, target);
    }

    await this.#requireNoObstacle();
    if (listPath !== null && (await committedListPath(piece, checkout, from)) === null) return null;
    const pending = { ...landed, commit, ticked: ticked !== null };
    await updateRecord(key, { pending });
    return (await fastForward(piece, pending)) ? this.#finish(pending) : null;
  }

  async #openPullRequest(work: Work, target: string, earlier: Landed | null): Promise<LandResult> {
    const piece = this.#piece;
    const { signal } = this.#options;
    await this.#requireNoObstacle();
    const base = await fetchBase(piece, target, signal);
    const name = `${base.remote}/${base.branch}`;
    await this.#requireNeeds(name, base.tip);
    const combined = await this.#combine(work, base.tip, earlier);
    if ('kind' in combined) return this.#conflict(combined, name);
    if (!combined.changes) throw new LoopError(`${name} already has all of it.`);
    const steps = await combined.rebase.steps(
      await this.#adoptSubmodules(base.tip, combined.tree),
      this.#options,
    );
    const commit = await buildCandidate(piece, this.#worktree, steps, this.#options);
    if (typeof commit !== 'string') return this.#conflict(commit, name);
    await this.#requireNoObstacle();
    const pullRequest = await openPullRequest(piece, base, { commit, tree: work.tree }, signal);
    return landResult(piece.ref, 'pull-request', `Its pull request into ${base.branch} is open`, {
      commit,
      pullRequest,
    });
  }

  async #combine(
    work: Work,
    tip: string,
    earlier: Landed | null,
  ): Promise<Failure | (Combination & { rebase: Rebase; changes: boolean })> {
    const { git, key } = this.#piece;
    await this.#worktree.open(tip);
    const rebase = new Rebase(this.#piece, this.#worktree, work, tip, earlier);
    const combined = await rebase.combine();
    if (combined.conflicts.length > 0)
      return failure('text', `It conflicts in ${fileList(combined.conflicts)}`);
    const markers = await markersLeft(git, key, tip, combined.tree);
    if (markers !== null) return failure('markers', markers);
    return { ...combined, rebase, changes: combined.tree !== (await git.run('rev-parse', `${tip}^{tree}`)) };
  }

  #adoptSubmodules(tip: string, tree: string): Promise<string> {
    const { title, lastSaid } = this.#piece;
    const message = this.#options.message ?? titledMessage(title, agentWords(lastSaid));
    return adoptSubmodules(this.#piece, [tip, tree], message);
  }

  async #requireNoObstacle(): Promise<void> {
    this.#options.signal.throwIfAborted();
    const obstacle = await this.#piece.obstacle();
    if (obstacle !== null) throw new LoopError(obstacle);
  }

  async #requireNeeds(target: string, tip: string): Promise<void> {
    const { needs, git } = this.#piece;
    for (const { ref, key, discarded } of needs) {
      const { landed, pullRequest } = readRecord(key);
      if (this.#options.pullRequest && pullRequest?.url != null) continue;
      if (landed !== null && (landed.target === target || (await git.contains(tip, landed.commit)))) continue;
      if (discarded === true)
        throw new LoopError(
          `It builds on ${ref}, which was discarded. Bring that back first: claude-loop restore ${ref}`,
        );
      throw new LoopError(`It builds on ${ref}, which is not on ${target} yet. That must come first.`);
    }
  }

  async #conflict({ kind, verdict }: Failure, target: string): Promise<LandResult> {
    const { key, ref } = this.#piece;
    await updateRecord(key, {
      state: 'conflict',
      note: '',
      pending: null,
      conflict: { kind, target, verdict, at: new Date().toISOString() },
    });
    return landResult(ref, 'conflict', verdict.summary, { output: verdict.output });
  }

  /** These steps come before the landing stops being pending, so that a crash cannot leave one out. */
  async #finish(landed: Landed, detail = `Landed on ${landed.target}`): Promise<LandResult> {
    const { key, ref, git } = this.#piece;
    const noting = (problem: string, step: Promise<void>): Promise<string> =>
      step.then(
        () => '',
        (error: unknown) => `${problem}: ${messageOf(error)}`,
      );
    if (this.#piece.sandboxed === true) await packHistory(git);
    const notes = [
      await noting('Its submodules are not checked out', updateSubmodules(git, landed)),
      landed.ticked ? '' : await noting('It is still open in its list', this.#piece.tick(git.folder)),
      await noting('A new run may do it again', this.#piece.rememberLanded()),
      await noting('Its worktree is still there', this.#piece.removeWorktree(landed)),
    ];
    const note = oneLine(notes.filter(Boolean).join(' '), 600);
    await updateRecord(key, {
      state: 'landed',
      note,
      conflict: null,
      pending: null,
      landed,
      conflictedFiles: [],
    });
    return landResult(ref, 'landed', note === '' ? detail : `${detail}. ${note}`, { commit: landed.commit });
  }
}

/** It rejects only when it is aborted. Whatever else goes wrong is a refusal. */
export async function landPiece(piece: Piece, options: LandOptions): Promise<LandResult> {
  try {
    return await withLandingLock(piece, options, (commonDir) =>
      new Landing(piece, options, new LandingWorktree(piece, commonDir, options.signal)).run(),
    );
  } catch (error) {
    options.signal.throwIfAborted();
    const result = landResult(piece.ref, 'refused', messageOf(error));
    // Any other reason would go stale in `review`, and whoever asked is told of it now.
    const note = result.detail === CLOSED_NOTE ? CLOSED_NOTE : '';
    if (note !== readRecord(piece.key).note) await updateRecord(piece.key, { note }).catch(() => undefined);
    return result;
  }
}
