import type { HookPayload, SessionFile } from '../kernel/contract/claude.ts';
import type { Keystrokes } from '../kernel/contract/messages.ts';
import {
  type ClaudeState,
  type Dialog,
  type Failure,
  isWorking,
  reportOf,
  screenOf,
  sessionFileOf,
} from './screens.ts';
import { MINUTE_MS } from './timeline.ts';
import type { World } from './world.ts';

export const REQUEST_USD_MAX = 0.25;

const OVERLOADED: Failure = { code: 'server_error', message: 'API Error: 529 Overloaded' };
const LOGGED_OUT: Failure = { code: 'authentication_failed', message: 'Not logged in · Please run /login' };

type Author = 'human' | 'loop' | 'claude';

interface Turn {
  byHuman: boolean;
  requestsLeft: number;
}

function limitFailure(resetsAtMs: number): Failure {
  const date = new Date(resetsAtMs);
  const hours = date.getUTCHours();
  const time = `${hours % 12 || 12}:${String(date.getUTCMinutes()).padStart(2, '0')}${hours < 12 ? 'am' : 'pm'}`;
  return { code: 'rate_limit', message: `You've hit your 5-hour limit · resets ${time} (UTC)` };
}

/** A model of interactive Claude Code, and of the API behind it. */
export class Claude {
  readonly state: ClaudeState = {
    ...{ draft: '', dialog: null, lastPrompt: '', phase: 'fresh' },
    ...{ failure: null, background: false, autoContinue: false },
  };
  /** These two follow the state a moment late. */
  screen = '';
  sessionFile: SessionFile | null = null;
  readonly transcript: string[] = [];
  spentUsd = 0;
  loggedIn = true;
  limitResetsAtMs = 0;
  changedAtMs = 0;
  turnBeganAtMs = 0;
  readonly #world: World;
  #turn: Turn | null = null;
  #outageEndsAtMs = 0;
  #dialogClosed: (() => void) | null = null;
  #spinning = false;

  constructor(world: World) {
    this.#world = world;
  }

  async boot(): Promise<void> {
    await this.#world.time.sleep(this.#world.dice.between(200, 500));
    await this.#hook('SessionStart', { source: 'startup' });
    this.#set({});
  }

  /** Keys from the loop, which the referee has seen first. */
  injected({ paste, keys }: Keystrokes): void {
    if (paste !== null && this.#world.strikes('dropped paste')) {
      this.#world.time.after(500, () => this.#set({}));
      return;
    }
    if (paste !== null) this.type(paste);
    if (keys !== '\r') this.#set({ dialog: null });
    else if (!this.#world.strikes('swallowed Enter')) this.enter('loop');
  }

  type(text: string): void {
    if (this.state.dialog === null || this.state.dialog === 'feedback')
      this.#set({ draft: this.state.draft + text, dialog: null });
  }

  clearDraft(): void {
    if (this.state.dialog === null) this.#set({ draft: '' });
  }

  open(dialog: Dialog): void {
    if (
      this.state.dialog === null &&
      this.#turn === null &&
      !this.state.background &&
      !this.state.autoContinue
    )
      this.#set({ dialog });
  }

  enter(author: Author): void {
    const { dialog, draft } = this.state;
    if (dialog !== null) {
      this.#set({ dialog: null });
      this.#dialogClosed?.();
    } else if (draft !== '') void this.#submit(draft, author);
  }

  /** Esc fires no hook. */
  escape(): void {
    if (this.#turn !== null) this.#end({ phase: 'interrupted', dialog: null });
    else this.#set(this.state.dialog === null ? { autoContinue: false } : { dialog: null });
  }

  async #submit(prompt: string, author: Author): Promise<void> {
    const running = this.#turn;
    const turn = running ?? { byHuman: author === 'human', requestsLeft: 0 };
    const { lastPrompt } = this.state;
    turn.byHuman ||= author === 'human';
    if (author !== 'claude') this.#set({ draft: '' });
    if (running === null) this.#begin(turn, prompt);
    const reply = await this.#hook('UserPromptSubmit', { prompt });
    const blocked = reply.includes('"decision":"block"');
    if (blocked || reply.includes('"continue":false')) {
      this.#world.note('claude', 'drops the refused prompt');
      if (blocked && author !== 'claude') this.#set({ draft: prompt + this.state.draft });
      if (running === null && this.#turn === turn)
        this.#end({ phase: blocked ? 'fresh' : 'done', lastPrompt });
      return;
    }
    this.transcript.push(prompt);
    this.#world.referee.promptTaken(prompt);
    turn.requestsLeft += this.#world.dice.between(1, 3);
    if (running === null) return this.#run(turn);
    // Queued behind a turn that has ended since.
    if (this.#turn !== null) return;
    const next = { byHuman: author === 'human', requestsLeft: 1 };
    this.#begin(next, prompt);
    await this.#run(next);
  }

  #begin(turn: Turn, lastPrompt: string): void {
    this.#turn = turn;
    this.turnBeganAtMs = this.#world.time.nowMs;
    this.#set({ lastPrompt, phase: 'thinking', failure: null, autoContinue: false, dialog: null });
  }

  async #run(turn: Turn): Promise<void> {
    const world = this.#world;
    const { dice, time } = world;
    const over = (): boolean => this.#turn !== turn;
    const stoppedBy = async (event: string, fields: Partial<HookPayload>): Promise<boolean> => {
      const reply = await this.#hook(event, fields);
      if (!over() && reply.includes('"continue":false')) this.#end({ phase: 'done' });
      return over();
    };
    while (!over()) {
      const failure = this.#apiFailure();
      const usd = failure === null ? dice.between(1, REQUEST_USD_MAX * 100) / 100 : 0;
      this.spentUsd += usd;
      world.referee.requestSent(turn.byHuman);
      await time.sleep(dice.between(800, 1500));
      if (!over() && failure === null) this.#set({ phase: 'streaming' });
      await time.sleep(dice.between(0, 2500));
      this.#sendReading();
      if (over()) return;
      if (failure !== null) return this.#fail(turn, failure);
      this.#set({ phase: 'thinking' });
      if (--turn.requestsLeft <= 0) return this.#finish(turn);
      if (await stoppedBy('PreToolUse', { tool_name: 'Bash' })) return;
      if (world.strikes('dialog')) {
        this.#set({ dialog: dice.pick(['permission', 'question']) });
        await new Promise<void>((resolve) => (this.#dialogClosed = resolve));
      }
      await time.sleep(dice.between(10, 600));
      if (over() || (await stoppedBy('PostToolBatch', {}))) return;
    }
  }

  #apiFailure(): Failure | null {
    const world = this.#world;
    const { dice, time } = world;
    if (world.strikes('lost login')) this.loggedIn = false;
    if (!this.loggedIn) return LOGGED_OUT;
    if (time.wallMs >= this.limitResetsAtMs && world.strikes('usage limit'))
      this.limitResetsAtMs = (Math.ceil(time.wallMs / MINUTE_MS) + dice.between(5, 120)) * MINUTE_MS;
    if (time.wallMs < this.limitResetsAtMs) return limitFailure(this.limitResetsAtMs);
    if (time.nowMs >= this.#outageEndsAtMs && world.strikes('API error'))
      this.#outageEndsAtMs = time.nowMs + dice.pick([1, 1, 1, 1, 1, 20_000, 20_000, 20 * MINUTE_MS]);
    return time.nowMs < this.#outageEndsAtMs ? OVERLOADED : null;
  }

  async #fail(turn: Turn, failure: Failure): Promise<void> {
    const { dice, time } = this.#world;
    const limited = failure.code === 'rate_limit';
    const autoContinue = limited && dice.chance(0.5);
    void this.#hook('StopFailure', { error: failure.code, last_assistant_message: failure.message });
    await time.sleep(dice.between(0, 30));
    if (this.#turn !== turn) return;
    this.#end({
      phase: 'done',
      failure,
      autoContinue,
      dialog: limited && !autoContinue ? 'limit menu' : null,
    });
    if (!autoContinue) return;
    await time.sleep(this.limitResetsAtMs - time.wallMs + dice.between(45_000, 75_000));
    if (this.state.failure !== failure || !this.state.autoContinue) return;
    // Sometimes it never comes.
    if (dice.chance(0.8)) await this.#submit('Continue after the reset', 'claude');
    else this.#set({ autoContinue: false });
  }

  async #finish(turn: Turn): Promise<void> {
    const world = this.#world;
    const starts = !this.state.background && world.strikes('background work');
    const background = starts || this.state.background;
    await this.#hook('Stop', { background_tasks: background ? [{}] : [] });
    if (this.#turn !== turn) return;
    if (turn.requestsLeft > 0) return this.#run(turn);
    const asksFeedback = !background && this.state.draft === '' && world.strikes('dialog');
    this.#end({ phase: 'done', background, dialog: asksFeedback ? 'feedback' : null });
    if (!starts) return;
    await world.time.sleep(world.dice.between(5000, 5 * MINUTE_MS));
    while (this.#occupied) await world.time.sleep(MINUTE_MS);
    this.state.background = false;
    await this.#submit('<task-notification>', 'claude');
  }

  get #occupied(): boolean {
    return this.#turn !== null || this.state.dialog !== null;
  }

  #end(change: Partial<ClaudeState>): void {
    this.#turn = null;
    this.#set(change);
  }

  #sendReading(): void {
    const { spentUsd } = this;
    this.#world.time.after(300, () => this.#world.hooks.statusLine(spentUsd));
  }

  #hook(event: string, fields: Partial<HookPayload>): Promise<string> {
    return this.#world.hooks.run({ hook_event_name: event, ...fields });
  }

  #set(change: Partial<ClaudeState>): void {
    const world = this.#world;
    const { time, dice, proxy, missing } = world;
    Object.assign(this.state, change);
    this.changedAtMs = time.nowMs;
    world.note('claude', 'is now', change);
    if (missing !== 'OSC 7501') proxy.reported(reportOf(this.state));
    time.after(dice.between(5, 60), () => {
      this.screen = screenOf(this.state);
      proxy.painted();
      this.#spin();
    });
    if (missing !== 'session file')
      time.after(dice.between(20, 200), () => (this.sessionFile = sessionFileOf(this.state)));
  }

  #spin(): void {
    if (this.#spinning || !isWorking(this.state) || this.state.dialog !== null) return;
    this.#spinning = true;
    this.#world.time.after(1000, () => {
      this.#spinning = false;
      if (isWorking(this.state)) this.#world.proxy.painted();
      this.#spin();
    });
  }
}
