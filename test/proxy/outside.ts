import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** A host outside the box. NO_PROXY keeps 127.0.0.1 inside it. */
export async function serveOutside(what: RequestListener | Server, address = '127.0.0.2') {
  const server = typeof what === 'function' ? createServer(what) : what;
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, host: `${address}:${port}`, connections: () => connections };
}
