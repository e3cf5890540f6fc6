// Also runs inside the sandbox, alone: it may import nothing but Node's own modules.
import { once } from 'node:events';
import { closeSync, writeSync } from 'node:fs';
import { connect, createServer } from 'node:net';

/**
 * Offers a unix socket on loopback. It copies bytes, so streamed replies and tunnels pass unchanged.
 * @param {string} socketPath
 * @param {number} port 0 picks a free one.
 * @returns {Promise<{ url: string, close(): void }>}
 */
export async function startRelay(socketPath, port) {
  /** @type {Set<import('node:net').Socket>} */
  const sockets = new Set();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const upstream = connect({ path: socketPath, allowHalfOpen: true });
    forward(client, upstream);
    forward(upstream, client);
  });

  /**
   * @param {import('node:net').Socket} from
   * @param {import('node:net').Socket} to
   * @returns {void}
   */
  function forward(from, to) {
    sockets.add(from);
    from.on('close', () => sockets.delete(from));
    from.on('error', () => to.destroy());
    from.pipe(to);
  }

  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${address.port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

// node relay.mjs <socket> <port> <descriptor to answer on, once it listens>
if (process.argv[1] === import.meta.filename) {
  const [socketPath = '', port, answer] = process.argv.slice(2);
  // An agent that ends every `node` process to stop its dev server must not cut its own connection.
  process.title = 'lathe-relay';
  await startRelay(socketPath, Number(port));
  writeSync(Number(answer), 'listening');
  closeSync(Number(answer));
}
