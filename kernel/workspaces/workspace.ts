import { existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf } from '../contract/errors.ts';
import type { Repository, Task } from '../contract/goal-ledger.ts';
import type { Work } from '../contract/goal-status.ts';
import type { GoalSpec } from '../contract/loop-spec.ts';
import { fits } from '../contract/money.ts';
import { clip } from '../contract/text.ts';
import { workRefOf } from '../contract/work-ref.ts';
import { isSandboxed } from '../contract/workspace-settings.ts';
import { writeAtomic } from '../platform/files/files.ts';
import { Git } from '../platform/git/git.ts';
import { physicalPath } from '../platform/files/physical-path.ts';
import type { LoopPaths } from '../platform/state/paths.ts';
import { isOurBranch, taskBranch } from './branch-names.ts';
import { Checkpoints, type GoalSpend } from './checkpoints.ts';
import { folderHash } from './folder-hash.ts';
import { taskLanding } from './landing/records.ts';
import { packHistory } from './pack-history.ts';
import { checkoutOf, gitRefusal } from './repository.ts';
import { dropPrivateFromCommits } from './set-up/private-commits.ts';
import { FILE_MEGABYTES_MAX, type Snapshot, takeSnapshot } from './snapshot.ts';
import { patchBetween, pinsOf, pinSubmodules, repositoriesIn, submoduleChanges } from './submodules.ts';
import { TakenWork } from './taken-work.ts';
import { trashLoopWorktrees } from './trash/loop-worktrees.ts';
import { recordStart, settleIgnored } from './trash/start-record.ts';
import { moveToTrash, type Removal } from './trash/trash.ts';
import { takeInCommits } from './user-commits.ts';
import { workCommands } from './work-commands.ts';
import { namedPaths, noteFailure, setNote } from './work-notes.ts';
import { addWorktree, isWholeWorktree } from './worktrees.ts';

const DIFF_CHARS_MAX = 60_000;

/** Where a goal's work is: its folders, and its checkpoints in git. */
export class Workspace {
  readonly #paths: LoopPaths;
  readonly #spec: GoalSpec;
  readonly #budget: GoalSpend;
  readonly #env: NodeJS.ProcessEnv;
  readonly #git: Git;
  readonly #checkpoints: Checkpoints;
  readonly #works = new WeakMap<Task, { key: string; work: Work }>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(paths: LoopPaths, spec: GoalSpec, budget: GoalSpend, env: NodeJS.ProcessEnv) {
    this.#paths = paths;
    this.#spec = spec;
    this.#budget = budget;
    this.#git = new Git(checkoutOf(spec.cwd, budget.ledger.repository), env);
    this.#env = env;
    this.#checkpoints = new Checkpoints(this.#git, spec, budget);
  }

  get #repository(): Repository | null {
    return this.#budget.ledger.repository;
  }

  get #itemized(): boolean {
    return this.#spec.definition.strategy.type === 'orchestrator';
  }

  /** Git, at the top of the user's own checkout. */
  get git(): Git {
    return this.#git;
  }

  /** The top of the task's worktree, or of the user's checkout if it works there. */
  topOf(task: Task): string {
    return this.#repository?.isolated === true
      ? join(this.#paths.worktrees, String(task.id + 1))
      : this.#git.folder;
  }

  /** The branch that has the task's checkpoints. Null with no repository. */
  branchOf(task: Task): string | null {
    return this.#repository && this.#branchOf(this.#repository, task);
  }

  /** The commit that the task's work starts from and is compared with. Null with no repository. */
  baseOf(task: Task): string | null {
    return this.#repository && (task.base ?? this.#repository.base);
  }

  /** Where the agent and the verifier run. */
  folderOf(task: Task): string {
    const repository = this.#repository;
    return repository?.isolated === true ? resolve(this.topOf(task), repository.prefix) : this.#spec.cwd;
  }

  /** Whether the file is one of ours, another task's, or in the user's folder while the task has a worktree. */
  isOutOfBounds(task: Task, file: string): boolean {
    const path = physicalPath(resolve(this.folderOf(task), file));
    const holds = (folder: string): boolean => `${path}/`.startsWith(`${physicalPath(folder)}/`);
    if (this.#repository?.isolated !== true) return holds(this.#paths.root);
    return !holds(this.topOf(task)) && (holds(this.#paths.root) || holds(this.#git.folder));
  }

  /** Creates the task's worktree, if it should have one and has none. Every worktree of a goal begins here. */
  async prepare(task: Task): Promise<void> {
    const repository = this.#repository;
    if (repository?.isolated !== true) return;
    await this.#ensureWorktree(repository, task);
    if (task.iterations === 0) return;
    const [branch, base] = [this.#branchOf(repository, task), task.base ?? repository.base];
    const blocking = await takeInCommits(
      this.#git,
      { top: this.topOf(task), branch, base },
      this.#paths.root,
    );
    if (blocking === null) return;
    const text = `The worktree lacks your commits on ${branch}, since it has other changes to ${namedPaths(blocking)}.`;
    this.#note(`commits ${task.id}`, blocking.length === 0 ? null : text);
  }

  async #ensureWorktree(repository: Repository, task: Task): Promise<void> {
    const top = this.topOf(task);
    const base = task.base ?? repository.base;
    if (task.iterations > 0 ? existsSync(join(top, '.git')) : isWholeWorktree(top, base)) return;
    await this.#queued(async () => {
      const tip =
        task.iterations === 0
          ? null
          : await this.#git.commitOf(`refs/heads/${this.#branchOf(repository, task)}`);
      await this.#trash(task, 'Its worktree was made anew');
      const empty = await addWorktree(this.#git, top, tip ?? base);
      this.#note(
        'submodules',
        empty.length === 0 ? null : `Submodules are empty in the worktree. ${empty.join('; ')}`,
      );
    });
  }

  /** Whether the task has work to show. In a session a human may have done some before any iteration. */
  hasWork(task: Task): boolean {
    const inSession = this.#spec.session !== null && this.#repository?.isolated === true;
    return !task.discarded && (task.iterations > 0 || inSession);
  }

  /** A hash of the files as they are now. */
  async treeOf(task: Task): Promise<string> {
    const repository = this.#repository;
    const { cwd, definition } = this.#spec;
    if (repository === null)
      return folderHash(cwd, [this.#paths.root, resolve(cwd, definition.state.statePath ?? '.claude-loop')]);
    return (await this.#noting(`task ${task.id}`, () => this.#snapshot(repository, task))).tree;
  }

  async #snapshot(repository: Repository, task: Task): Promise<Snapshot> {
    const { name, root, ignored } = this.#paths;
    const [top, base] = [this.topOf(task), task.base ?? repository.base];
    const spared = repository.isolated ? undefined : ignored;
    const snapshot = await takeSnapshot(this.#git.at(top), {
      statePath: repository.statePath,
      stateRoot: root,
      spared,
      base,
    });
    const { tree, submodules, large, unread } = snapshot;
    await pinSubmodules(this.#git, top, name, tree, base, submodules);
    const changed = submodules.length === 0 ? [] : await submoduleChanges(this.#git, base, tree);
    task.submodules = changed.map(({ path, from, to }) => ({ path, from, to }));
    const leftOut = (paths: string[], why: string): string | null =>
      paths.length === 0 ? null : `No checkpoint has ${namedPaths(paths)}, in ${top}: ${why}.`;
    this.#note(`large ${task.id}`, leftOut(large, `files over ${FILE_MEGABYTES_MAX} MB stay out`));
    this.#note(`unread ${task.id}`, leftOut(unread, 'git cannot add what is there'));
    return snapshot;
  }

  async changesOf(task: Task, charsMax = DIFF_CHARS_MAX): Promise<string> {
    const base = this.baseOf(task);
    if (base === null || task.tree === null) return '';
    const patch = await patchBetween(this.#git, base, task.tree).catch(() => '');
    return clip(patch.toString().trimEnd(), charsMax);
  }

  /** Commits the ledger, and the task's files if one is given. Returns the commit, or null with no repository. */
  checkpoint(subject: string, task: Task | null): Promise<string | null> {
    return this.#queued(() => this.#commit(subject, task).finally(() => this.#packHistory()));
  }

  async #packHistory(): Promise<void> {
    if (this.#repository?.isolated === true && isSandboxed(this.#spec)) await packHistory(this.#git);
  }

  async #commit(subject: string, task: Task | null): Promise<string | null> {
    const repository = this.#repository;
    if (repository === null) return null;
    const commitLedger = async (tree: string | null = null, head: string | null = null): Promise<string> => {
      const commit = await this.#noting('ledger', () =>
        this.#checkpoints.commitLedger(repository, subject, tree, head),
      );
      this.#note('ledger', null);
      return commit;
    };
    const tree = task?.tree ?? null;
    if (task === null || tree === null || task.discarded) return commitLedger();
    const commit = await this.#noting(`task ${task.id}`, async () => {
      await dropPrivateFromCommits(this.#git.at(this.topOf(task)), task.base ?? repository.base);
      // The agent's own commits stay in the history.
      const head = await this.#git.at(this.topOf(task)).commitOf('HEAD');
      return this.#itemized
        ? this.#checkpoints.advance(this.#branchOf(repository, task), tree, head, subject)
        : commitLedger(tree, head);
    });
    this.#note(`task ${task.id}`, null);
    // A list's ledger can be long, and the next request commits it anyway.
    if (this.#itemized && task.listed === null) await commitLedger();
    return commit;
  }

  /** The first checkpoint of a run. The branch's earlier runs stay in its history. */
  async begin(): Promise<void> {
    const repository = this.#repository;
    if (repository === null) return;
    // After an edit of .gitignore these would pass for the agent's files, which a discard deletes.
    const ignored = repository.isolated ? '' : await this.#git.ignored();
    if (ignored === '') rmSync(this.#paths.ignored, { force: true });
    else writeAtomic(this.#paths.ignored, ignored);
    const tree = await this.#git.run('rev-parse', `${repository.base}^{tree}`);
    await this.#checkpoints.commitLedger(repository, 'Begin', tree, repository.base);
  }

  /** Records the user's branches, stashes and edits, before an agent can touch them. A failure is a problem. */
  async recordStart(): Promise<void> {
    const { ledger } = this.#budget;
    const { repository, goalId } = ledger;
    const { name, root, ignored } = this.#paths;
    const { cwd, definition, sim } = this.#spec;
    if (repository === null) {
      const refusal = sim === null && definition.state.git ? await gitRefusal(cwd, this.#env) : null;
      return setNote(ledger, 'start', refusal && `No checkpoints are made. ${refusal}`, true);
    }
    await this.#packHistory();
    try {
      const options = {
        statePath: repository.statePath,
        stateRoot: root,
        spared: ignored,
        base: repository.base,
      };
      const tree = repository.isolated ? null : (await takeSnapshot(this.#git, options)).tree;
      const isOurs = (branch: string): boolean => isOurBranch(repository, branch);
      await recordStart({ root, env: this.#env }, this.#git, { name, goalId, tree, isOurs });
      this.#note('start', null);
    } catch (error) {
      setNote(
        ledger,
        'start',
        `Your branches, stashes and edits could not be recorded: ${messageOf(error)}`,
        true,
      );
    }
  }

  /** Once no agent is left, the record of the start need keep only those ignored files that have changed. */
  settleIgnored(): void {
    if (this.#repository?.isolated !== false) return;
    const { root, name } = this.#paths;
    this.#note('ignored', settleIgnored(root, this.#git.folder, name, this.#budget.ledger.goalId));
  }

  /** A clone knows only the branch, so a checkpoint must account for every request before it goes out. */
  async cover(): Promise<void> {
    if (!fits(this.#budget.exposureUsd, this.#checkpoints.coveredUsd))
      await this.checkpoint('Reserve spend', null);
  }

  /** Every status has this for every task, so it is worked out only when something in it has changed. */
  workOf(task: Task): Work {
    const key = JSON.stringify([this.branchOf(task), this.baseOf(task), task.item, task.submodules]);
    const known = this.#works.get(task);
    if (known?.key === key) return known.work;
    const work = this.#describeWork(task);
    this.#works.set(task, { key, work });
    return work;
  }

  #describeWork(task: Task): Work {
    const repository = this.#repository;
    const place = { item: task.item, folder: this.folderOf(task), isolated: repository?.isolated ?? false };
    if (repository === null) return { ...place, branch: null, review: null, take: null, discard: null };
    const branch = this.#branchOf(repository, task);
    const commands = workCommands(repository, {
      ...{ ref: workRefOf(this.#spec.name, task), checkout: this.#git.folder, top: this.topOf(task), branch },
      ...{ base: task.base ?? repository.base, submodules: task.submodules },
    });
    return { ...place, branch, ...commands };
  }

  /**
   * The branches with work that the user has never taken. Throws if git cannot tell. With `keepingBranches`, work
   * that was undone in the user's folder does not count, since its branch still has it.
   */
  async unmerged(keepingBranches = false): Promise<string[]> {
    const repository = this.#repository;
    if (repository === null) return [];
    const taken = await TakenWork.read(this.#git, repository, this.#paths.root);
    const tips = await this.#git.branches();
    const found = new Set<string>();
    for (const branch of keepingBranches ? this.#runBranches(repository) : this.branches) {
      const tip = tips.get(branch)?.commit;
      if (tip !== undefined && (await taken.lacksCommitsOn(tip))) found.add(branch);
    }
    for (const task of this.#budget.ledger.tasks.filter((each) => this.hasWork(each))) {
      const [branch, top, base] = [
        this.#branchOf(repository, task),
        this.topOf(task),
        task.base ?? repository.base,
      ];
      const live = repository.isolated && existsSync(top) ? await this.#snapshot(repository, task) : null;
      const work = live?.tree ?? tips.get(branch)?.commit;
      if (work === undefined || (!repository.isolated && keepingBranches)) continue;
      const { landed, pullRequest } = taskLanding(this.#paths, this.#budget.ledger, task);
      // What has landed, or is in a pull request, may have been rebased beyond recognition.
      const since = landed?.tree ?? (pullRequest?.url == null ? null : pullRequest.tree) ?? base;
      const lacking = await (repository.isolated
        ? taken.lacking(since, work, base)
        : taken.undone(base, work));
      if (lacking.length > 0 || !taken.hasCopies(top, [...(live?.large ?? []), ...(live?.unread ?? [])]))
        found.add(branch);
    }
    return [...found];
  }

  /** Takes the task's worktree away. What no branch has of it goes to the trash. */
  async removeWorktree(task: Task, why: string): Promise<void> {
    if (this.#repository?.isolated === true) await this.#queued(() => this.#trash(task, why));
  }

  /** The task's branch is given `tree`, the work as it has landed, since `diff` and `land` read it there from now on. */
  async removeLandedWorktree(task: Task, tree: string): Promise<void> {
    const [branch, top] = [this.branchOf(task), this.topOf(task)];
    if (branch === null || this.#repository?.isolated !== true || !existsSync(join(top, '.git'))) return;
    const tip = `refs/heads/${branch}`;
    if ((await this.#git.ask('rev-parse', '--verify', '--quiet', `${tip}^{tree}`)) !== tree)
      await this.checkpoint('As it has landed', { ...task, tree });
    // With nothing uncommitted, a worktree that holds no more than its branch leaves no entry in the trash.
    await this.#git.at(top).run('update-ref', '--no-deref', 'HEAD', tip);
    await this.removeWorktree(task, 'Its work has landed');
  }

  /** Takes every worktree away, before a new run. */
  async removeWorktrees(): Promise<void> {
    await trashLoopWorktrees(this.#paths, this.#env, {
      ...this.#owner,
      why: 'The worktrees of a run that a new one replaced',
    });
  }

  /** The branches and other refs that go when the loop does. */
  async ownRefs(): Promise<Pick<Removal, 'checkout' | 'branches' | 'refs'>> {
    if (this.#repository === null) return {};
    const refs: Removal['refs'] = [];
    for (const git of await repositoriesIn(this.#git).catch(() => []))
      for (const pin of await pinsOf(git, this.#paths.name).catch(() => []))
        refs.push({ ...pin, repository: git.folder });
    return { checkout: this.#git.folder, branches: this.branches, refs };
  }

  get #owner(): Pick<Removal, 'goalId' | 'checkout'> {
    return { goalId: this.#budget.ledger.goalId, checkout: this.#git.folder };
  }

  async #trash(task: Task, why: string): Promise<void> {
    const { root, name } = this.#paths;
    const top = this.topOf(task);
    if (existsSync(top))
      await moveToTrash(
        { root, env: this.#env },
        { ...this.#owner, ref: workRefOf(name, task), why, worktrees: [top] },
      );
  }

  /** The loop's branches, with those that its earlier runs have left. */
  get branches(): string[] {
    const repository = this.#repository;
    if (repository === null) return [];
    return [...new Set([...this.#runBranches(repository), ...this.#budget.ledger.earlierBranches])];
  }

  #runBranches(repository: Repository): string[] {
    const begun = this.#budget.ledger.tasks.filter(({ iterations }) => iterations > 0);
    return [repository.branch, ...begun.map((task) => this.#branchOf(repository, task))];
  }

  #note(topic: string, text: string | null): void {
    setNote(this.#budget.ledger, topic, text);
  }

  /** A failure stays in `status` until a checkpoint of the same thing succeeds. */
  async #noting<T>(topic: string, step: () => Promise<T>): Promise<T> {
    try {
      return await step();
    } catch (error) {
      noteFailure(this.#budget.ledger, topic, error);
      throw error;
    }
  }

  #branchOf(repository: Repository, task: Task): string {
    return this.#itemized ? taskBranch(repository, task) : repository.branch;
  }

  #queued<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(step);
    this.#queue = result.catch(() => undefined);
    return result;
  }
}
