// What a row runs on. Everything that it opens here is closed when the row ends, fails or is interrupted.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openWorld, type World } from '../e2e/support/open-world.ts';
import { XDesktop } from '../e2e/support/x-desktop.ts';
import { root } from '../scripts/lib/paths.ts';
import type { Figure } from './figure.ts';

export type Row = (stage: Stage) => Promise<Figure[]>;

export interface StageOptions {
  /** Fewer samples and loops, to see that a row works. */
  trial: boolean;
  soakMinutes: number;
}

export class Stage {
  readonly options: StageOptions;
  readonly #closers: (() => unknown)[] = [];
  #closing: Promise<void> = Promise.resolve();

  constructor(options: StageOptions) {
    this.options = options;
  }

  size(full: number, inTrial: number): number {
    return this.options.trial ? inTrial : full;
  }

  onClose(close: () => unknown): void {
    this.#closers.push(close);
  }

  async world(): Promise<World> {
    const world = await openWorld();
    this.onClose(() => world.destroy());
    return world;
  }

  async desktop(): Promise<XDesktop> {
    const desktop = new XDesktop();
    this.onClose(() => desktop.close());
    await desktop.start();
    return desktop;
  }

  /** `env` must be a world's, as that is how the program's own children are found and ended. */
  spawn(file: string, args: string[], env: Record<string, string>): { pid: number; end(): Promise<void> } {
    const child: ChildProcess = spawn(file, args, { cwd: root, env, stdio: 'ignore' });
    if (child.pid === undefined) throw new Error(`Cannot start ${file}`);
    const exited = once(child, 'exit');
    const end = async (): Promise<void> => {
      child.kill('SIGKILL');
      await exited;
    };
    this.onClose(end);
    return { pid: child.pid, end };
  }

  close(): Promise<void> {
    this.#closing = this.#closing.then(async () => {
      for (let close = this.#closers.pop(); close !== undefined; close = this.#closers.pop()) {
        try {
          await close();
        } catch (error) {
          console.error('Could not clean up:', error);
        }
      }
    });
    return this.#closing;
  }
}
