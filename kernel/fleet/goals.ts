// Starting, resuming and killing goals.
import { LoopError } from '../contract/errors.ts';
import type { Verdict } from '../contract/goal-events.ts';
import type { GoalDefinition, Sim } from '../contract/goal.ts';
import type { Loop } from './loops.ts';

export interface GoalRequest {
  definition: GoalDefinition;
  cwd: string;
  /** Null names the loop after its definition. */
  name: string | null;
  sourceFile: string | null;
  sim: Sim | null;
}

export interface ResumeOptions {
  approve?: boolean | undefined;
  budgetUsd?: number | undefined;
  maxIterations?: number | undefined;
  /** More tool rules: `--allow-tool`. */
  allowTools?: string[] | undefined;
}

export interface DryRun {
  backend: string;
  cwd: string;
  /** The program and its arguments; empty for the mock backend. */
  argv: string[];
  /** What is added to the environment. */
  variables: Record<string, string>;
  /** The first iteration's, which goes to standard input. */
  prompt: string;
  /** A judge is not asked, as that would cost money. */
  verdict: Verdict;
}

export interface Question {
  prompt: string;
  cwd: string;
  model?: string | null;
  budgetUsd?: number;
  timeoutMs?: number;
}

const unbuilt = (...given: unknown[]): Promise<never> =>
  Promise.reject(new LoopError(`This build has no goal engine (${given.length} arguments).`));

/** Gives the loop once its kernel runs. A quick goal may have ended by then. */
export function startGoal(root: string, env: NodeJS.ProcessEnv, request: GoalRequest): Promise<Loop> {
  return unbuilt(root, env, request);
}

/** A name with no loop here, or a request, is looked for among the branches of the repository. */
export function resumeGoal(
  root: string,
  env: NodeJS.ProcessEnv,
  target: string | GoalRequest,
  options: ResumeOptions = {},
): Promise<Loop> {
  return unbuilt(root, env, target, options);
}

/** Ends a loop of any kind at once. */
export function killLoop(root: string, env: NodeJS.ProcessEnv, name: string): Promise<Loop> {
  return unbuilt(root, env, name);
}

export function dryRunGoal(root: string, env: NodeJS.ProcessEnv, request: GoalRequest): Promise<DryRun> {
  return unbuilt(root, env, request);
}

/** One answer from Claude, with no tools. */
export function askClaude(
  env: NodeJS.ProcessEnv,
  question: Question,
): Promise<{ text: string; costUsd: number }> {
  return unbuilt(env, question);
}
