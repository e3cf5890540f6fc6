import { once } from 'node:events';
import { chmod, lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isListening } from '../../util/processes.ts';
import { trackConnections } from './connections.ts';
import { type ForwardProxy, MAX_CONNECTIONS } from './forward-proxy.ts';

interface Routes {
  /** Gets the requests for a path, as opposed to a whole URL. */
  model?: RequestListener;
  outside?: ForwardProxy;
}

/** Leaves room for the model, and for refusals, when the forward proxy is full. */
const SPARE_CONNECTIONS = 64;
/** A socket's path may have 103 bytes on macOS and 107 on Linux, and 30 of them are ours. */
const MAX_TMPDIR_BYTES = 70;
const FOLDER_PREFIX = 'lathe-proxy-';
/** A younger folder may belong to a proxy that is not listening yet. */
const STARTING_MS = 3000;
const SOCKET = 'proxy.sock';

/** Serves one sandboxed command, on a unix socket of its own. `close` cuts off every connection. */
export async function listen({
  model,
  outside,
}: Routes): Promise<{ socketPath: string; close(): Promise<void> }> {
  const server = createServer((request, response) => {
    if (model && (!outside || request.url?.startsWith('/'))) model(request, response);
    else void outside?.pass(request, response);
  });
  if (outside) server.on('connect', (request, client, head) => void outside.tunnel(request, client, head));
  server.maxConnections = SPARE_CONNECTIONS + (outside ? MAX_CONNECTIONS : 0);
  const cutOff = trackConnections(server);

  const folder = await mkdtemp(join(parentFolder(), FOLDER_PREFIX));
  const socketPath = join(folder, SOCKET);
  await once(server.listen(socketPath), 'listening');
  // The sandbox's user is given the socket itself. The folder, of mode 700, keeps everyone else out.
  await chmod(socketPath, 0o666);

  async function close(): Promise<void> {
    server.close();
    cutOff();
    await rm(folder, { recursive: true, force: true });
  }
  return { socketPath, close };
}

/** Removes the folders of proxies whose process was killed. */
export async function removeDeadListeners(): Promise<void> {
  const parent = parentFolder();
  for (const name of (await readdir(parent)).filter((entry) => entry.startsWith(FOLDER_PREFIX))) {
    const folder = join(parent, name);
    const found = await lstat(folder).catch(() => undefined);
    const isOursAndStarted =
      found && found.uid === process.getuid?.() && Date.now() - found.mtimeMs > STARTING_MS;
    if (isOursAndStarted && !(await isListening(join(folder, SOCKET))))
      await rm(folder, { recursive: true, force: true });
  }
}

function parentFolder(): string {
  return Buffer.byteLength(tmpdir()) > MAX_TMPDIR_BYTES ? '/tmp' : tmpdir();
}
