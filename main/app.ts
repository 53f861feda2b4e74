import { app, Menu } from 'electron';
import { messageOf } from '../kernel/contract/errors.ts';
import type { LoopStatus } from '../kernel/contract/status.ts';
import { createFleet } from '../kernel/fleet/fleet.ts';
import { createLoopFeed } from '../kernel/fleet/host/loop-feed.ts';
import { supervise } from '../kernel/fleet/supervisor.ts';
import { ensureSupervisor } from '../kernel/store/supervisor-files.ts';
import { createNotifier } from './notifications.ts';
import { serveRenderer } from './protocol.ts';
import { lockDown } from './security.ts';
import { createTray } from './tray/tray.ts';
import { createMainWindow } from './window.ts';

/** Joins the supervisor to the tray, the window and the notifications. */
export async function runApp(root: string, env: NodeJS.ProcessEnv): Promise<void> {
  lockDown();
  serveRenderer();
  setApplicationMenu();

  const fleet = createFleet(root, env);
  const feed = createLoopFeed();
  const quit = (): void => {
    app.quit();
  };
  const window = createMainWindow({ root, env, fleet, feed }, quit);
  const notifier = createNotifier((route): void => {
    window.show({ route });
  });
  const tray = createTray({ fleet, window, quit });
  feed.subscribe((loops: LoopStatus[]): void => {
    tray.update(loops);
    notifier.withdrawSettled(loops);
  });

  const raise = (): void => {
    window.show();
  };
  app.on('second-instance', raise);
  app.on('activate', raise);
  app.on('window-all-closed', (): void => {
    // Listening is what keeps the tray alive.
  });
  raise();

  const supervisor = await supervise({
    root,
    env,
    host: 'app',
    onLoops: (loops: LoopStatus[]): void => {
      feed.publish(loops);
    },
    showOnDesktop: (notice) => notifier.show(notice),
  });
  app.once('will-quit', (event: Electron.Event): void => {
    event.preventDefault();
    void supervisor
      .close()
      .then((): void => {
        // A running loop's kernel would see to this, but there may be none.
        if (supervisor.hasOwnWork()) ensureSupervisor(root, env);
      })
      .catch((error: unknown): void => {
        console.error(`claude-loop: ${messageOf(error)}`);
      })
      .finally((): void => {
        app.exit(0);
      });
  });
}

/** The default menu's Ctrl+W and Ctrl+R belong to the terminal. macOS needs a menu for copy and paste. */
function setApplicationMenu(): void {
  Menu.setApplicationMenu(
    process.platform === 'darwin'
      ? Menu.buildFromTemplate([
          { role: 'appMenu' },
          { role: 'fileMenu' },
          { role: 'editMenu' },
          { role: 'windowMenu' },
        ])
      : null,
  );
}
