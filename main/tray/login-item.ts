import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { app } from 'electron';
import { isTurnedOff, loginFile } from './login-file.ts';

/** Starts the app with no window, where there is a tray to reach it by. */
export const HIDDEN_FLAG = '--hidden';

export interface LoginItem {
  isOn(): boolean;
  set(on: boolean): void;
}

export function createLoginItem(root: string, env: NodeJS.ProcessEnv): LoginItem {
  // An AppImage runs from a mount that is gone by the next login.
  const program = (app.isPackaged ? env.APPIMAGE : undefined) ?? process.execPath;
  const args = [
    ...(process.defaultApp ? [app.getAppPath()] : []),
    ...(app.commandLine.hasSwitch('no-sandbox') ? ['--no-sandbox'] : []),
    HIDDEN_FLAG,
  ];
  if (process.platform === 'win32') {
    const item = { path: program, args: args.map((word) => `"${word}"`) };
    return {
      isOn: () => app.getLoginItemSettings(item).openAtLogin,
      set: (on) => app.setLoginItemSettings({ ...item, openAtLogin: on }),
    };
  }
  const { path, content } = loginFile(root, [program, ...args], env, process.platform);
  return {
    isOn(): boolean {
      try {
        return !isTurnedOff(readFileSync(path, 'utf8'));
      } catch {
        return false;
      }
    },
    set(on: boolean): void {
      rmSync(path, { force: true });
      if (!on) return;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    },
  };
}
