import {
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  fastify,
  LogController,
} from 'fastify';
import { STATUSES } from '../../lib/domain/intent/refusal.ts';
import { trackConnections } from '../../lib/infra/proxy/connections.ts';
import { BODY_LIMITS, limitAnonymousBodies } from './anonymous-bodies.ts';
import type { ApiContext } from './context.ts';
import { controlPlane } from './index.ts';
import { measureRequests } from './request-metrics.ts';

const LAST_ANSWERS_MS = 5000;

/** The web server with the control plane. What is registered on it later is measured too, and not guarded. */
export function createServer(context: ApiContext, log: FastifyBaseLogger): FastifyInstance {
  const server = fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    // Ends what is not counted below: a known caller's body, and the rest of one that was refused unread.
    requestTimeout: 2 * BODY_LIMITS.timeoutMs,
    frameworkErrors: (_error, _request, reply: FastifyReply) => {
      reply
        .code(STATUSES.INVALID_BODY)
        .send({ error: 'The path is malformed, or a part of it is too long.', code: 'INVALID_BODY' });
    },
  });
  // A server that closes would wait for any silent client, such as a browser on a sleeping laptop.
  const cutOff = trackConnections(server.server);
  server.addHook('preClose', async () => void setTimeout(cutOff, LAST_ANSWERS_MS).unref());
  limitAnonymousBodies(server, BODY_LIMITS);
  measureRequests(server, context.metrics);
  server.register(controlPlane(context));
  return server;
}
