// Plain requests to a world's dash, with whatever headers a test wants.
import { type IncomingHttpHeaders, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { freePort } from './free-port.ts';
import type { World } from './world.ts';

type Headers = Record<string, string>;

export function send(url: string, method: string, headers: Headers, body = '') {
  return new Promise<{ status: number; headers: IncomingHttpHeaders; body: string }>((resolve, reject) => {
    request(url, { method, headers, agent: false }, async (response) => {
      resolve({ status: response.statusCode!, headers: response.headers, body: await text(response) });
    })
      .on('error', reject)
      .end(body);
  });
}

/** `status` is 101 once it is open. */
export async function connect(url: string, headers: Headers, protocols: string[] = []) {
  const socket = new WebSocket(url, protocols, { headers });
  onTestFinished(() => socket.terminate());
  const frames = [];
  socket.on('message', (data) => frames.push(JSON.parse(String(data))));
  const closed = new Promise<number>((resolve) => socket.on('close', resolve));
  const status = await new Promise<number>((resolve, reject) => {
    socket.on('open', () => resolve(101)).on('error', reject);
    socket.on('unexpected-response', (_, response) => resolve(response.statusCode!));
  });
  return { socket, status, frames, closed };
}

export async function openDash(world: World) {
  const { url, link, token } = await world.json(['dash', '--port', String(await freePort())]);
  const auth = { Authorization: `Bearer ${token}` };
  async function api(method: string, path: string, body?: unknown) {
    const answer = await send(`${url}/api${path}`, method, auth, JSON.stringify(body));
    return { status: answer.status, json: JSON.parse(answer.body) };
  }
  return { url: url as string, link: link as string, token: token as string, auth, api };
}
