import type { Server, Socket } from 'node:net';

/** Gives a way to cut off every client. An HTTP server's own list leaves out tunnels and WebSockets. */
export function trackConnections(server: Server): () => void {
  const clients = new Set<Socket>();
  server.on('connection', (client) => clients.add(client.once('close', () => clients.delete(client))));
  return () => {
    for (const client of clients) client.destroy();
  };
}
