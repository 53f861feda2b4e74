import { FitAddon } from '@xterm/addon-fit';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal, type ITerminalOptions } from '@xterm/xterm';
import { TERMINAL_ACK_CHARS, type Bridge, type Reply } from '../../kernel/contract/bridge.ts';
import { handleKey } from './keys.ts';

// Dark in both themes: Claude Code picks its own colours, and by default picks them for a dark ground.
const OPTIONS: ITerminalOptions = {
  allowProposedApi: true,
  fontFamily: 'ui-monospace, "SF Mono", Menlo, "Cascadia Mono", Consolas, "DejaVu Sans Mono", monospace',
  fontSize: 13,
  // Or bold black, as on the tmux bar, would turn grey.
  drawBoldTextInBrightColors: false,
  // tmux keeps the history.
  scrollback: 0,
  macOptionClickForcesSelection: true,
  // The default asks in a dialog, then opens a popup that would be refused.
  linkHandler: { activate: (): void => undefined },
  theme: {
    background: '#14161a',
    foreground: '#dcdfe4',
    cursor: '#dcdfe4',
    selectionBackground: '#35507a',
    black: '#14161a',
    red: '#ef6b6f',
    green: '#5fc58c',
    yellow: '#e3b655',
    blue: '#64a5f5',
    magenta: '#b598f7',
    cyan: '#56bcc8',
    white: '#c9cdd4',
    brightBlack: '#7a808b',
  },
};

export interface Attachment {
  focus(): void;
  dispose(): void;
}

export interface AttachEvents {
  /** The tmux client is gone, or never came, in which case there is a message. */
  onEnd(message: string | null): void;
  onFailure(message: string): void;
}

let nextId = 0;

/** Shows a loop's pane in `element`, and keeps it fitted. */
export function attach(bridge: Bridge, name: string, element: HTMLElement, events: AttachEvents): Attachment {
  const id = nextId++;
  const terminal = new Terminal(OPTIONS);
  const fit = new FitAddon();
  let disposed = false;
  terminal.loadAddon(fit);
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  terminal.attachCustomKeyEventHandler((event: KeyboardEvent): boolean => handleKey(event, terminal));
  terminal.open(element);
  fit.fit();

  let parsedChars = 0;
  const stopOutput = bridge.on('terminal.output', (output): void => {
    if (output.id !== id) return;
    terminal.write(output.data, (): void => {
      parsedChars += output.data.length;
      if (parsedChars < TERMINAL_ACK_CHARS) return;
      void bridge.request('terminal.ack', { id, chars: parsedChars });
      parsedChars = 0;
    });
  });
  const stopExit = bridge.on('terminal.exit', (exit): void => {
    if (exit.id === id) events.onEnd(null);
  });

  void bridge
    .request('terminal.open', { id, name, cols: terminal.cols, rows: terminal.rows })
    .then((reply: Reply): void => {
      if (!reply.ok && !disposed) events.onEnd(reply.message);
    });
  terminal.onData((data: string): void => {
    void bridge.request('terminal.input', { id, data }).then((reply: Reply): void => {
      if (!reply.ok) events.onFailure(`That input was not sent: ${reply.message}`);
    });
  });
  terminal.onResize(({ cols, rows }): void => {
    void bridge.request('terminal.resize', { id, cols, rows });
  });
  const observer = new ResizeObserver((): void => {
    fit.fit();
  });
  observer.observe(element);

  return {
    focus(): void {
      terminal.focus();
    },
    dispose(): void {
      disposed = true;
      observer.disconnect();
      stopOutput();
      stopExit();
      void bridge.request('terminal.close', { id });
      terminal.dispose();
    },
  };
}
