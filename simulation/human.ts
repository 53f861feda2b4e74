import { MINUTE_MS } from './timeline.ts';
import type { World } from './world.ts';

/** A model of the user, who drops in at any moment and leaves things half done. */
export class Human {
  readonly #world: World;
  #here = false;

  constructor(world: World) {
    this.#world = world;
  }

  /** Begins to type at this very moment. */
  burstIn(): void {
    this.#type();
    this.#world.time.after(this.#world.dice.between(100, 10 * MINUTE_MS), () => void this.visit());
  }

  async visit(): Promise<void> {
    const world = this.#world;
    const { claude, dice, time } = world;
    if (this.#here || world.calm) return;
    this.#here = true;
    for (let acts = dice.between(1, 4); acts > 0; acts--) {
      const act = dice.pick(['prompt', 'prompt', 'tidy', 'tidy', 'tidy', 'draft', 'escape', 'view']);
      if (act === 'tidy' || act === 'prompt') this.#tidy();
      if (act === 'draft' || act === 'prompt') this.#type();
      if (act === 'escape') this.#escape();
      if (act === 'view') {
        this.#press('key', 'opens a view');
        claude.open(dice.pick(['theme', 'transcript view', 'strange view']));
      }
      await time.sleep(dice.between(80, 3000));
      if (act === 'prompt') this.#enter();
      await time.sleep(dice.between(80, 4000));
    }
    if (dice.chance(0.6)) this.#leave();
    this.#here = false;
  }

  /** Once faults have stopped, the user does what the loop's status asks for, and nothing else. */
  heedStatus(): void {
    const world = this.#world;
    const { state, held } = world.kernel.pilot.verdict;
    if (state !== 'needs-you' || held === null) return;
    world.note('human', 'reads', held.text);
    world.count(`asked for help: ${held.reason}`);
    if (['draft', 'dialog', 'unknown-screen'].includes(held.reason)) this.#tidy();
    else if (held.reason === 'budget') world.raiseBudget();
    else if (held.reason === 'no-hooks') void world.claude.boot();
    else {
      if (held.reason === 'auth') world.claude.loggedIn = true;
      world.referee.wakeAsked();
      world.kernel.askWake();
    }
  }

  #tidy(): void {
    const { claude, dice } = this.#world;
    if (claude.state.dialog !== null && dice.chance(0.3)) this.#escape();
    if (claude.state.dialog !== null) this.#enter();
    if (claude.state.draft === '') return;
    this.#press('key', 'clears the prompt');
    claude.clearDraft();
  }

  #type(): void {
    this.#press('key', 'types');
    this.#world.claude.type('my own words ');
  }

  #enter(): void {
    this.#press('enter', 'presses Enter');
    this.#world.claude.enter('human');
  }

  #escape(): void {
    this.#press('escape', 'presses Esc');
    this.#world.claude.escape();
  }

  #leave(): void {
    const world = this.#world;
    world.note('human', 'says afk');
    world.referee.holdLifted();
    world.kernel.goAway();
  }

  #press(key: 'key' | 'enter' | 'escape', meaning: string): void {
    const world = this.#world;
    world.note('human', meaning);
    world.referee.humanTyped();
    world.proxy.humanPressed(key);
  }
}
