import { GATE_REASON, ToolPolicy } from '../../../approvals/tool-policy.ts';
import type { HookDecision } from '../../../claude/hooks/decisions.ts';
import type { HookEvent } from '../../../claude/hooks/events.ts';
import { tokensSince } from '../../../claude/session-files.ts';
import { streamEventOfHook } from '../../../claude/stream/from-hook.ts';
import { toolRules } from '../../../claude/tools/tool-rules.ts';
import type { Spend } from '../../../contract/account.ts';
import { messageOf } from '../../../contract/errors.ts';
import type { Tokens } from '../../../contract/goal-events.ts';
import type { Task } from '../../../contract/goal-ledger.ts';
import { hold } from '../../../contract/holds.ts';
import { addTokens, NO_TOKENS, roundUsd } from '../../../contract/money.ts';
import type { History } from '../../../contract/snapshot.ts';
import type { Hold } from '../../../contract/status.ts';
import type { Cap } from '../../../spending/rules/budget.ts';
import type { GoalRules, InteractiveSession, InteractiveTurn } from '../../runtime/interactive-session.ts';
import { Tracer } from '../backends/tracer.ts';
import type { Backend, Run, Turn, TurnEnd, TurnResult } from '../run.ts';

function endOf({ asked, finished, cut }: InteractiveTurn, task: Task): TurnEnd {
  if (task.gate !== null) return { kind: 'gate' };
  if (cut?.reason === 'budget' || cut?.reason === 'slice') return { kind: cut.reason };
  return { kind: asked && finished ? 'finished' : 'interrupted' };
}

/** An interactive Claude, which a human may take over at any moment. What their turns cost counts too. */
export class InteractiveBackend implements Backend, GoalRules {
  readonly #run: Run;
  readonly #interactive: InteractiveSession;
  readonly #history: () => History;
  /** The transcript whose tokens are being counted. */
  #transcriptPath: string | null;
  #tracer: Tracer | null = null;
  #sinceLastTurn: Spend = { usd: 0, assumedUsd: 0 };

  constructor(run: Run, interactive: InteractiveSession, history: () => History) {
    this.#run = run;
    this.#interactive = interactive;
    this.#history = history;
    this.#transcriptPath = history().transcriptPath;
    // A turn may have ended while no kernel ran.
    if (this.#task?.openIteration != null) this.#task.checked = false;
    this.#countSessionSpend(null);
    interactive.take(this);
  }

  async take({ prompt, signal, task, iteration }: Turn): Promise<TurnResult> {
    const run = this.#run;
    this.#tracer = new Tracer(iteration, null, toolRules(run.spec.definition));
    const turn = await this.#interactive.ask(prompt, signal, task.leaving !== null);
    const { usd, assumedUsd } = this.#sinceLastTurn;
    this.#sinceLastTurn = { usd: 0, assumedUsd: 0 };
    task.checked = false;
    this.#followConversation();
    const charge = {
      costUsd: Math.max(0, usd),
      assumedUsd: Math.max(0, assumedUsd),
      tokens: this.#newTokens(),
      dearestUsd: this.#interactive.dearestUsd,
      rates: {},
    };
    return {
      end: endOf(turn, task),
      said: turn.said,
      charge: { ...charge, alreadyCounted: true },
      promptNotSent: !turn.asked,
    };
  }

  get floorUsd(): number {
    return this.#run.budget.headroomOf(this.#task);
  }

  caps(): Cap[] {
    const { budget } = this.#run;
    const judges = budget.ledger.reservations.filter(({ role }) => role === 'judge');
    return budget.capsOf(this.#task, judges);
  }

  hold(): Hold | null {
    const { budget } = this.#run;
    const task = this.#task;
    if (budget.ledger.conclusion !== null)
      return hold('finished', 'The goal has ended, and the session is yours');
    if (task?.gate != null) return hold('gate', 'A call waits for your approval');
    return task === undefined ? null : budget.iterationHold(task, this.#interactive.dearestUsd);
  }

  hooked(hook: HookEvent, autonomous: boolean): HookDecision | null {
    const run = this.#run;
    const task = this.#task;
    if (task === undefined || run.budget.ledger.conclusion !== null) return null;
    this.#followConversation();
    const tracer = (this.#tracer ??= new Tracer(
      task.openIteration?.iteration ?? 0,
      null,
      toolRules(run.spec.definition),
    ));
    const streamed = streamEventOfHook(hook);
    run.alive(task);
    for (const event of streamed === null ? [] : tracer.eventsOf(streamed)) run.record(event);
    if (!autonomous || hook.type !== 'before-tool') return null;
    this.#keepConversation(task);
    const policy = new ToolPolicy(run, task, (call) => run.record(tracer.denial(call)));
    const decision = policy.rule(hook.call);
    return task.gate === null ? decision : { type: 'end-turn', reason: GATE_REASON };
  }

  async permitted(): Promise<void> {
    await this.#run.workspace.cover().catch((error: unknown) => this.#run.problem('git', messageOf(error)));
  }

  spent(spend: Spend): void {
    this.#countSessionSpend(spend);
    this.#run.changed();
  }

  get #task(): Task | undefined {
    return this.#run.budget.ledger.tasks[0];
  }

  /** Work has begun in the new conversation, so a kernel that takes over must not leave that one too. */
  #keepConversation(task: Task): void {
    if (task.leaving === null || !this.#interactive.asking || this.#interactive.prompt !== null) return;
    task.leaving = null;
    this.#run.budget.save();
  }

  #countSessionSpend(news: Spend | null): void {
    const { usd, assumedUsd } = this.#run.budget.followSession(this.#history().spendUsd, news);
    const before = this.#sinceLastTurn;
    this.#sinceLastTurn = {
      usd: roundUsd(before.usd + usd),
      assumedUsd: roundUsd(before.assumedUsd + assumedUsd),
    };
  }

  /** A conversation that is left in the middle of a turn has tokens that count towards the cap too. */
  #followConversation(): void {
    const { budget } = this.#run;
    const path = this.#history().transcriptPath;
    if (path === null || path === this.#transcriptPath) return;
    budget.ledger.tokens = addTokens(budget.ledger.tokens, this.#newTokens());
    this.#transcriptPath = path;
    budget.save();
  }

  #newTokens(): Tokens {
    const path = this.#transcriptPath;
    const { ledger } = this.#run.budget;
    if (path === null) return NO_TOKENS;
    const { tokens, lastId } = tokensSince(path, ledger.interactive.lastAnswerId);
    ledger.interactive.lastAnswerId = lastId;
    return tokens;
  }
}
