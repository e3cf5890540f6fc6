import type { FastifyInstance } from 'fastify';
import { trackConnections } from '../../lib/infra/proxy/connections.ts';

const LAST_ANSWERS_MS = 5000;

/** A server that closes would wait for any silent client, such as a browser on a sleeping laptop. */
export function hangUpWhenClosing(server: FastifyInstance): void {
  const cutOff = trackConnections(server.server);
  server.addHook('preClose', async () => void setTimeout(cutOff, LAST_ANSWERS_MS).unref());
}
