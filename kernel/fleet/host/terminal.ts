import type { Requests } from '../../contract/bridge.ts';
import { terminalChannels } from '../../contract/channels/terminal.ts';
import { LoopError } from '../../contract/errors.ts';
import { openTerminal, type TerminalBridge } from '../../mux/terminal-bridge.ts';
import { attachCommand } from '../../mux/tmux.ts';
import { feature } from './feature.ts';

const TERMINALS_MAX = 16;

export const terminalFeature = feature(terminalChannels, ({ feed, env, emit, onClose }) => {
  const terminals = new Map<number, TerminalBridge>();

  function close(id: number): void {
    terminals.get(id)?.close();
    terminals.delete(id);
  }

  // Synchronous, so that the input or the close that follows an open always finds the terminal.
  function open({ id, name, cols, rows }: Requests['terminal.open']): void {
    // The page names a loop, never a socket: it can attach only to what the supervisor lists.
    const loop = feed.find(name);
    if (!loop?.tmux || loop.foreign || loop.state === 'stopped')
      throw new LoopError(`${name} has no pane to show`);
    close(id);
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

  onClose((): void => {
    for (const id of terminals.keys()) close(id);
  });
  return {
    'terminal.open': open,
    'terminal.input': ({ id, data }) => terminals.get(id)?.write(data),
    'terminal.resize': ({ id, cols, rows }) => terminals.get(id)?.resize(cols, rows),
    'terminal.ack': ({ id, chars }) => terminals.get(id)?.acknowledge(chars),
    'terminal.close'({ id }): void {
      close(id);
    },
  };
});
