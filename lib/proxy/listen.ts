import { once } from 'node:events';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type ForwardProxy, MAX_CONNECTIONS } from './forward-proxy.ts';

export interface Listener {
  socketPath: string;
  /** Cuts off every connection. */
  close(): Promise<void>;
}

interface Routes {
  /** Gets the requests for a path, as opposed to a whole URL. */
  model?: RequestListener;
  outside?: ForwardProxy;
}

/** Leaves room for the model, and for refusals, when the forward proxy is full. */
const SPARE_CONNECTIONS = 64;
/** A socket's path may have 103 bytes on macOS and 107 on Linux, and 30 of them are ours. */
const MAX_TMPDIR_BYTES = 70;

/** Serves one sandboxed command, on a unix socket of its own. */
export async function listen({ model, outside }: Routes): Promise<Listener> {
  const server = createServer((request, response) => {
    if (model && (!outside || request.url?.startsWith('/'))) model(request, response);
    else void outside?.pass(request, response);
  });
  if (outside) server.on('connect', (request, client, head) => void outside.tunnel(request, client, head));
  server.maxConnections = SPARE_CONNECTIONS + (outside ? MAX_CONNECTIONS : 0);
  // The server's own list leaves out tunnels.
  const clients = new Set<Socket>();
  server.on('connection', (client) => clients.add(client.once('close', () => clients.delete(client))));

  const parent = Buffer.byteLength(tmpdir()) > MAX_TMPDIR_BYTES ? '/tmp' : tmpdir();
  const folder = await mkdtemp(join(parent, 'lathe-proxy-'));
  const socketPath = join(folder, 'proxy.sock');
  await once(server.listen(socketPath), 'listening');
  // The sandbox's user is given the socket itself. The folder, of mode 700, keeps everyone else out.
  await chmod(socketPath, 0o666);

  async function close(): Promise<void> {
    server.close();
    for (const client of clients) client.destroy();
    await rm(folder, { recursive: true, force: true });
  }
  return { socketPath, close };
}
