// A browser for the tests: the Chromium in Electron, with one phone-sized window, no preload and nothing of ours.
const { app, BrowserWindow } = require('electron');

app.setPath('userData', process.env.BROWSER_PROFILE);
app.whenReady().then(() => {
  const window = new BrowserWindow({ width: 390, height: 844, useContentSize: true, frame: false });
  return window.loadURL('about:blank');
});
