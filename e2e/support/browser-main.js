// A browser for the tests: the Chromium in Electron, with one phone-sized window, no preload and nothing of ours.
import { app, BrowserWindow } from 'electron';
import process from 'node:process';

app.setPath('userData', process.env.BROWSER_PROFILE);
app.whenReady().then(() => {
  const window = new BrowserWindow({ width: 390, height: 844, useContentSize: true, frame: false });
  return window.loadURL('about:blank');
});
