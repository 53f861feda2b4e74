import { once } from 'node:events';
import { createServer } from 'node:http';

/** Below the range that the system hands out, so that no other test's connection takes it meanwhile. */
export async function freePort(): Promise<number> {
  const port = 20_000 + Math.floor(Math.random() * 12_000);
  const server = createServer();
  const free = await once(server.listen(port, '127.0.0.1'), 'listening').then(Boolean, () => false);
  if (!free) return freePort();
  await once(server.close(), 'close');
  return port;
}
