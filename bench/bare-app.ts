// The app's baseline: a tray icon, and with BARE_SOCKET a window with xterm.js on that tmux.
import { join } from 'node:path';
import { app, BrowserWindow, Menu, Tray } from 'electron';

const { BARE_ROOT = '', BARE_TMUX = '', BARE_SOCKET } = process.env;

async function openTerminal(socket: string): Promise<void> {
  const window = new BrowserWindow({ width: 1200, height: 800 });
  const [{ spawn }] = await Promise.all([
    import('node-pty'),
    window.loadFile(join(import.meta.dirname, 'bare-app.html')),
  ]);
  spawn(BARE_TMUX, ['-u', '-S', socket, 'attach-session'], { name: 'xterm-256color' }).onData((data) => {
    void window.webContents.executeJavaScript(`terminal.write(${JSON.stringify(data)})`);
  });
}

void app.whenReady().then(async () => {
  const tray = new Tray(join(BARE_ROOT, 'resources', 'icons', 'idle.png'));
  tray.setContextMenu(Menu.buildFromTemplate([{ role: 'quit' }]));
  app.on('will-quit', () => tray.destroy());
  if (BARE_SOCKET !== undefined) await openTerminal(BARE_SOCKET);
});
