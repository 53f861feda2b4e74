// The app against a bare Electron tray app.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import * as esbuild from 'esbuild';
import { alive, TMUX, until } from '../../e2e/support/open-world.ts';
import { appCommand } from '../../e2e/support/x-desktop.ts';
import { root } from '../../scripts/lib/paths.ts';
import { SHELL, startScripted, tmuxSocketOf } from '../loops.ts';
import { interleave, median } from '../samples.ts';
import type { Row } from '../stage.ts';
import { family, proportionalMb } from '../usage.ts';
import { goTo, openWindow, terminalShows } from '../window.ts';

const SETTLE_MS = 12_000;

/** Inside the clone, where it finds node-pty. */
async function buildBareApp(): Promise<string> {
  const folder = join(root, '.cache', 'bench');
  const outfile = join(folder, 'bare-app.mjs');
  await esbuild.build({ entryPoints: [join(root, 'bench', 'bare-app.ts')], outfile, format: 'esm' });
  await esbuild.stop();
  const xterm = pathToFileURL(join(root, 'node_modules', '@xterm', 'xterm')).href;
  writeFileSync(
    join(folder, 'bare-app.html'),
    `<link rel="stylesheet" href="${xterm}/css/xterm.css"><script src="${xterm}/lib/xterm.js"></script>
     <body><script>var terminal = new Terminal(); terminal.open(document.body)</script>`,
  );
  return outfile;
}

export const app: Row = async (stage) => {
  const bareMain = await buildBareApp();
  const desktop = await stage.desktop();
  const world = await stage.world();
  const loop = await startScripted(world, 'shell', SHELL);
  // The test desktop's tray is of the older kind, which the app cannot ask for: it would open its window.
  world.write(
    join(world.dir, 'bin', 'gdbus'),
    '#!/bin/sh\n[ "$1" = wait ] || exec /usr/bin/gdbus "$@"\n',
    0o755,
  );
  const path = `${join(world.dir, 'bin')}:${world.env.PATH ?? ''}`;
  const env = { ...world.env, PATH: path, BARE_ROOT: root, BARE_TMUX: TMUX };

  async function trayMb(main: string): Promise<number> {
    const [file, args] = appCommand(main);
    const child = stage.spawn(file, [...args, '--hidden'], desktop.sessionEnv(env));
    await delay(SETTLE_MS);
    const pids = family(child.pid);
    const mb = proportionalMb(pids);
    await child.end();
    await until('the app to end', () => !pids.some(alive));
    return mb;
  }

  async function launchMs(main: string): Promise<number> {
    const startMs = performance.now();
    const { page, electron } = await openWindow(
      stage,
      desktop,
      { ...env, BARE_SOCKET: tmuxSocketOf(loop) },
      main,
    );
    if (main === root) await goTo(page, { page: 'loop', name: loop.name });
    await terminalShows(page, 'ready>');
    const ms = performance.now() - startMs;
    await electron.close();
    return ms;
  }

  const launches = await interleave(
    { rounds: stage.size(5, 1), warmUps: stage.size(1, 0) },
    { ours: () => launchMs(root), bare: () => launchMs(bareMain) },
  );
  return [
    {
      name: 'App memory, tray only',
      value: await trayMb(root),
      unit: 'MB',
      baseline: { name: 'bare Electron', value: await trayMb(bareMain) },
      target: { of: 'ratio', atMost: 1.25 },
    },
    {
      name: 'Launch to a live terminal',
      value: median(launches.ours),
      unit: 'ms',
      baseline: { name: 'bare Electron', value: median(launches.bare) },
      target: { of: 'ratio', atMost: 2 },
    },
  ];
};
