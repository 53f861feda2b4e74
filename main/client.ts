// The host's end of the bridge, for one page. It knows no transport, and so imports nothing of Electron.
import {
  requestSchemas,
  type Emit,
  type Reply,
  type RequestChannel,
  type Requests,
} from '../kernel/contract/bridge.ts';
import { LoopError, messageOf } from '../kernel/contract/errors.ts';
import type { FleetApi } from '../kernel/contract/fleet-api.ts';
import type { LoopStatus } from '../kernel/contract/status.ts';
import { openTerminal, type TerminalBridge } from '../kernel/mux/terminal-bridge.ts';
import { attachCommand } from '../kernel/mux/tmux.ts';
import type { LoopFeed } from './loop-feed.ts';

const TERMINALS_MAX = 16;
const schemas = requestSchemas();

type Handlers = { [C in RequestChannel]: (payload: Requests[C]) => unknown };

export interface ClientOptions {
  fleet: FleetApi;
  feed: LoopFeed;
  env: NodeJS.ProcessEnv;
  home: string;
  emit: Emit;
  quit: () => void;
}

export interface Client {
  /** Takes a request as it came off the wire. Never rejects. */
  handle(channel: unknown, payload: unknown): Promise<Reply>;
  /** The page is gone: ends its terminals and its subscription. */
  close(): void;
}

function isChannel(channel: unknown): channel is RequestChannel {
  return typeof channel === 'string' && Object.hasOwn(schemas, channel);
}

function dispatch<C extends RequestChannel>(
  handlers: Pick<Handlers, C>,
  channel: C,
  payload: unknown,
): unknown {
  const parsed = schemas[channel].safeParse(payload);
  if (!parsed.success) throw new LoopError(`Malformed ${channel} request`);
  const handler: Handlers[C] = handlers[channel];
  return handler(parsed.data);
}

export function createClient({ fleet, feed, env, home, emit, quit }: ClientOptions): Client {
  const terminals = new Map<number, TerminalBridge>();
  let unsubscribe: (() => void) | undefined;

  function closeTerminal(id: number): void {
    terminals.get(id)?.close();
    terminals.delete(id);
  }

  // Synchronous, so that the input or the close that follows an open always finds the terminal.
  function attach({ id, name, cols, rows }: Requests['terminal.open']): void {
    // The page names a loop, never a socket: it can attach only to what the supervisor lists.
    const loop = feed.find(name);
    if (!loop?.tmux || loop.foreign || loop.state === 'stopped')
      throw new LoopError(`${name} has no pane to show`);
    closeTerminal(id);
    if (terminals.size >= TERMINALS_MAX) throw new LoopError('Too many terminals are open');
    const terminal = openTerminal({
      command: attachCommand(loop.tmux, env),
      cols,
      rows,
      onOutput(data: string): void {
        emit('terminal.output', { id, data });
      },
      onExit(): void {
        terminals.delete(id);
        emit('terminal.exit', { id });
      },
    });
    terminals.set(id, terminal);
  }

  function reveal({ name }: LoopStatus): void {
    emit('reveal', { name, failure: null });
  }

  const handlers: Handlers = {
    subscribe(): void {
      unsubscribe?.();
      unsubscribe = feed.subscribe((loops): void => {
        emit('loops', { loops, home });
      });
    },
    'loop.wake': ({ name }) => fleet.wake(name),
    'loop.afk': ({ name, mode }) => fleet.afk(name, mode),
    'loop.stop': ({ name }) => fleet.stop(name),
    'loop.resume': ({ name }) => fleet.resume(name).then(reveal),
    'loop.remove': ({ name }) => fleet.remove(name, false),
    'demo.start': () => fleet.demo().then(reveal),
    'terminal.open': attach,
    'terminal.input': ({ id, data }) => terminals.get(id)?.write(data),
    'terminal.resize': ({ id, cols, rows }) => terminals.get(id)?.resize(cols, rows),
    'terminal.ack': ({ id, chars }) => terminals.get(id)?.acknowledge(chars),
    'terminal.close'({ id }): void {
      closeTerminal(id);
    },
    'app.quit': quit,
  };

  return {
    async handle(channel: unknown, payload: unknown): Promise<Reply> {
      try {
        if (!isChannel(channel)) throw new LoopError('Unknown request');
        await dispatch(handlers, channel, payload);
        return { ok: true };
      } catch (error) {
        return { ok: false, message: messageOf(error) };
      }
    },
    close(): void {
      unsubscribe?.();
      for (const id of terminals.keys()) closeTerminal(id);
    },
  };
}
