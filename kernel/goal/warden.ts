import { inheritedAllowRules } from '../claude/settings.ts';
import type { HookPayload } from '../contract/claude.ts';
import { messageOf } from '../contract/errors.ts';
import { fits } from '../core/goal/budget.ts';
import { SIDE_TOOLS } from '../core/goal/meter.ts';
import {
  commandOf,
  editedFile,
  gateFor,
  slipsThrough,
  type ToolCall,
  toolRules,
} from '../core/goal/tool-rules.ts';
import { clip, oneLine } from '../core/text.ts';
import { pollFor } from '../store/waiting.ts';
import type { Halt, Run, Turn } from './run.ts';
import { fingerprintOf, plainText, SAID_CHARS_MAX } from './tracer.ts';

/** A hook can arrive before the stream has the request that led to it. */
const CATCH_UP_MS = 500;
const CARRY_ON = '';

const REASONS: Record<Halt, string> = {
  budget: "The loop's budget has no room for another request now.",
  slice: 'This iteration has used its budget.',
  gate: "This waits for the user's approval. Do not work around it.",
};

function decision(permissionDecision: 'allow' | 'deny', permissionDecisionReason: string): object {
  return {
    hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, permissionDecisionReason },
  };
}

/** The reply that ends a turn. With `continue` alone a tool would still run. */
export function refusal({ hook_event_name: event }: HookPayload, stopReason: string): string {
  return JSON.stringify({
    continue: false,
    stopReason,
    ...(event === 'PreToolUse' && decision('deny', stopReason)),
  });
}

/** Answers the hooks of one turn: no request goes out, and no tool runs, without its word. */
export class Warden {
  halt: Halt | null = null;
  readonly #run: Run;
  readonly #turn: Turn;
  readonly #denied: (call: ToolCall) => void;
  readonly #rules: string[];
  readonly #inherited: string[];

  constructor(run: Run, turn: Turn, denied: (call: ToolCall) => void) {
    this.#run = run;
    this.#turn = turn;
    this.#denied = denied;
    this.#rules = toolRules(run.plate.definition);
    this.#inherited = inheritedAllowRules(turn.cwd, run.env);
  }

  async answer(payload: HookPayload): Promise<string> {
    const { hook_event_name: event, tool_name: tool = '', tool_input: input, agent_id: subagent } = payload;
    // Another hook may keep the turn going, with requests that no hook of ours comes before.
    if (event === 'Stop') return (await this.#mayGoOn()) ? CARRY_ON : refusal(payload, REASONS.budget);
    let reply = CARRY_ON;
    if (this.halt === null && event === 'PreToolUse') reply = await this.#beforeTool({ tool, input });
    else if (this.halt === null) await this.#beforeRequest(subagent !== undefined);
    return this.halt === null ? reply : refusal(payload, REASONS[this.halt]);
  }

  async #mayGoOn(): Promise<boolean> {
    const { flight } = this.#turn;
    const meter = this.#run.books.meterOf(flight);
    await pollFor(CATCH_UP_MS, () => meter.unfinished(flight.permits) === 0);
    return this.halt === null && this.#limit(false) === null;
  }

  async #beforeRequest(bySubagent: boolean): Promise<void> {
    const { books } = this.#run;
    const { flight } = this.#turn;
    // The first request was reserved when the turn began.
    if (flight.permits > 0) {
      await pollFor(CATCH_UP_MS, () => books.meterOf(flight).unfinished(flight.permits) === 0);
      this.halt ??= this.#limit(bySubagent);
      if (this.halt !== null) return;
    }
    if (!bySubagent) flight.permits = Math.max(flight.permits, books.meterOf(flight).ownRequests) + 1;
    books.save();
    await this.#run.vault.cover().catch((error: unknown) => this.#run.problem('git', messageOf(error)));
  }

  /** A side tool, such as a subagent, holds a headroom of its own for as long as it runs. */
  #limit(reserved: boolean): Halt | null {
    const { books, plate } = this.#run;
    const { lane, flight, judge } = this.#turn;
    const { budgetUsd, iterationBudgetUsd } = plate.definition.guardrails;
    if (reserved ? !fits(books.exposureUsd, budgetUsd) || books.tokensUsedUp : !books.hasRoom)
      return 'budget';
    const usedUsd = (lane.tick?.spentUsd ?? 0) + books.meterOf(flight).knownUsd(books.ledger.rates);
    return judge !== null || fits(usedUsd + books.dearestUsd, iterationBudgetUsd ?? Infinity)
      ? null
      : 'slice';
  }

  async #beforeTool(call: ToolCall): Promise<string> {
    const { books, plate } = this.#run;
    const { lane, flight, judge } = this.#turn;
    const { guardrails, runner } = plate.definition;
    if (judge !== null) return CARRY_ON;
    const file = editedFile(call);
    if (file !== null && this.#run.vault.isOutOfBounds(lane, file))
      return JSON.stringify(decision('deny', `That file is not yours to change. Work in ${this.#turn.cwd}.`));
    const gate = gateFor(guardrails.humanGates, call);
    if (gate !== null) return this.#atGate(gate, call);
    const listed = ['dontAsk', 'default'].includes(runner.permissionMode);
    if (slipsThrough(this.#rules, listed ? this.#inherited : [], call)) {
      this.#denied(call);
      return JSON.stringify(decision('deny', "This is not on the loop's list of allowed tools."));
    }
    if (!SIDE_TOOLS.includes(call.tool)) return CARRY_ON;
    const meter = books.meterOf(flight);
    await pollFor(CATCH_UP_MS, () => meter.runningSideCalls > 0 && meter.unfinished(flight.permits) === 0);
    this.#run.alive(lane);
    if (fits(books.exposureUsd, guardrails.budgetUsd)) return CARRY_ON;
    return JSON.stringify(decision('deny', "The loop's budget has no room for this tool. Do without it."));
  }

  #atGate(gate: string, call: ToolCall): string {
    const { lane } = this.#turn;
    const fingerprint = fingerprintOf(call);
    if (lane.approved?.fingerprint === fingerprint) {
      lane.approved = null;
      this.#run.books.save();
      return JSON.stringify(decision('allow', 'The user has approved this call.'));
    }
    const summary = clip(plainText(commandOf(call) ?? JSON.stringify(call.input ?? {})), SAID_CHARS_MAX);
    this.halt = 'gate';
    lane.approved = null;
    lane.gate = { gate, tool: oneLine(call.tool), summary, fingerprint, item: lane.item };
    this.#run.books.save();
    this.#run.record({ type: 'gate.waiting', ...lane.gate });
    return CARRY_ON;
  }
}
