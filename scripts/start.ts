// npm start [-- ARGS...]
import { join } from 'node:path';
import { exitCodeOf, main } from './bootstrap/process.js';
import { electronPath } from './electron-path.ts';
import { hasDisplay, linuxSandboxFacts, sandboxFlags } from './lib/desktop.ts';
import { dist, root } from './lib/paths.ts';
import { userEnv } from './lib/user-env.ts';
import { setUp } from './setup/set-up.ts';

await main(async () => {
  const args = process.argv.slice(2);
  const env = userEnv(process.env);
  if (!hasDisplay(env, process.platform)) {
    await setUp(['core']);
    console.log('There is no display, so the daemon runs in place of the tray app. Ctrl-C stops it.');
    return exitCodeOf(process.execPath, [join(dist, 'daemon.js'), ...args], { env });
  }
  await setUp(['core', 'app']);
  const electron = electronPath();
  const flags = process.platform === 'linux' ? sandboxFlags(linuxSandboxFacts(electron)) : [];
  return exitCodeOf(electron, [root, ...flags, ...args], { env });
});
