// npm run setup
import { main } from './bootstrap/process.js';
import { which } from './lib/which.ts';
import { setUp } from './setup/set-up.ts';

await main(async () => {
  await setUp(['core', 'app']);
  if (!which('claude-loop')) console.log('To put claude-loop on your PATH: npm run link');
});
