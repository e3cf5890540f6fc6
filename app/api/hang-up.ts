import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

const LAST_ANSWERS_MS = 5000;

/** A server that closes would wait for any silent client, such as a browser on a sleeping laptop. */
export function hangUpWhenClosing(server: FastifyInstance): void {
  // Node's own list leaves out WebSockets.
  const clients = new Set<Socket>();
  server.server.on('connection', (client) => clients.add(client.once('close', () => clients.delete(client))));
  server.addHook('preClose', async () => {
    setTimeout(() => {
      for (const client of clients) client.destroy();
    }, LAST_ANSWERS_MS).unref();
  });
}
