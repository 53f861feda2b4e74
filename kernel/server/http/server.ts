// The HTTP server. A supervisor loads it only once remote access is asked for.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { setCookie } from 'hono/cookie';
import { WebSocketServer } from 'ws';
import {
  ANSWER_PAGE_PATH,
  ANSWER_READ_PATH,
  ANSWER_SEND_PATH,
  FRAME_BYTES_MAX,
  SESSION_PATH,
  SIGN_IN_PATH,
  SOCKET_PATH,
  SOCKET_PROTOCOL,
} from '../../contract/remote-wire.ts';
import type { Site } from '../../supervisor/remote-access/addresses.ts';
import type { ServerContext } from '../window/feature.ts';
import { AccessControl, type Denial, PASS_COOKIE, type Wanted } from './access-control.ts';
import { answerRoutes } from './answer-links.ts';
import { commandRoutes } from './api.ts';
import { HTML, pageFiles, SAFETY_HEADERS, signInPage } from './pages.ts';
import { serveBridge } from './socket.ts';

const CONNECTIONS_MAX = 256;
const SOCKETS_MAX = 32;
const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 30_000, connectionsCheckingInterval: 5000 };
/** The longest that a browser keeps a cookie. */
const PASS_SECONDS = 400 * 86_400;
const ANSWER_PATHS = [ANSWER_PAGE_PATH, '/answer.js', '/answer.css', ANSWER_READ_PATH, ANSWER_SEND_PATH];

function routes(served: ServerContext, pass: string, signingKey: string): Hono {
  const app = new Hono();
  app.post(SESSION_PATH, (context) => {
    setCookie(context, PASS_COOKIE, pass, { httpOnly: true, sameSite: 'Lax', maxAge: PASS_SECONDS });
    return context.body(null, 204);
  });
  app.route('/', commandRoutes(served));
  app.route('/', answerRoutes(served, signingKey));
  app.get(SOCKET_PATH, (context) => context.json({ error: 'This is a WebSocket.' }, 426));
  app.route('/', pageFiles());
  app.notFound((context) =>
    context.json({ error: `There is no such route for the method ${context.req.method}.` }, 404),
  );
  app.onError((error, context) => context.json({ error: error.message }, 500));
  return app;
}

/** Only a plain name at the top can be a file of the page. All else needs the token itself. */
function wants({ method, url = '' }: IncomingMessage): Wanted {
  if (ANSWER_PATHS.includes(url)) return 'answer';
  return ['GET', 'HEAD'].includes(method ?? '') && /^\/(?:[\w-]+\.\w+)?(?:\?|$)/.test(url) ? 'page' : 'loops';
}

async function refuseRequest(
  request: IncomingMessage,
  response: ServerResponse,
  denial: Denial,
): Promise<void> {
  const { status, error } = denial;
  const advice =
    status === 401 ? { 'WWW-Authenticate': 'Bearer' } : status === 429 ? { 'Retry-After': '1' } : {};
  const headers = { ...advice, Connection: 'close' };
  const signsIn = status === 401 && ['/', SIGN_IN_PATH].includes(request.url?.split('?')[0] ?? '');
  const page = signsIn ? await signInPage().catch(() => null) : null;
  if (page === null)
    response
      .writeHead(status, { ...headers, 'Content-Type': 'application/json' })
      .end(JSON.stringify({ error }));
  else
    response
      .writeHead(status, { ...headers, 'Content-Type': HTML, 'Content-Security-Policy': page.policy })
      .end(page.html);
}

function refuseUpgrade(socket: Duplex, { status, error }: { status: number; error: string }): void {
  const body = JSON.stringify({ error });
  const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`, 'Connection: close'];
  const about = ['Content-Type: application/json', `Content-Length: ${Buffer.byteLength(body)}`];
  socket.end([...head, ...about, '', body].join('\r\n'), () => socket.destroy());
}

/** Gives the function that stops it and drops every client. */
export async function serveRemote(
  site: Site,
  supervisor: Omit<ServerContext, 'caller'>,
): Promise<() => Promise<void>> {
  const served: ServerContext = { ...supervisor, caller: 'http' };
  const access = new AccessControl(site);
  // Electron shares the global Request and Response, so they must not be replaced.
  const answer = getRequestListener(routes(served, access.pass, site.signingKey).fetch, {
    overrideGlobalObjects: false,
  });
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: FRAME_BYTES_MAX,
    // One frame is handled in each turn of the event loop, so that a burst cannot starve the supervisor.
    allowSynchronousEvents: false,
    handleProtocols: (offered) => offered.has(SOCKET_PROTOCOL) && SOCKET_PROTOCOL,
  });
  const server = createServer(TIMEOUTS, (request, response) => {
    response.setHeaders(new Map(Object.entries(SAFETY_HEADERS)));
    const denial = access.check(request.headers, wants(request));
    void (denial === null ? answer(request, response) : refuseRequest(request, response, denial));
  });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    const denial = access.check(request.headers, 'loops');
    if (denial !== null) refuseUpgrade(socket, denial);
    else if (request.url?.split('?')[0] !== SOCKET_PATH)
      refuseUpgrade(socket, { status: 404, error: `The WebSocket is at ${SOCKET_PATH}.` });
    else if (sockets.clients.size >= SOCKETS_MAX)
      refuseUpgrade(socket, { status: 503, error: `${SOCKETS_MAX} WebSockets are open. Close one.` });
    else sockets.handleUpgrade(request, socket, head, (accepted) => serveBridge(accepted, served));
  });
  server.maxConnections = CONNECTIONS_MAX;
  await once(server.listen(site.port, site.bind), 'listening');
  // Running out of descriptors for one connection must not end the supervisor.
  server.on('error', () => undefined);
  return async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const socket of sockets.clients) socket.terminate();
    server.closeAllConnections();
    await closed;
  };
}
