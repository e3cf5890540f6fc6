import {
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  fastify,
  LogController,
} from 'fastify';
import type { ApiContext } from './context.ts';
import { STATUSES } from './errors.ts';
import { hangUpWhenClosing } from './hang-up.ts';
import { controlPlane } from './index.ts';
import { measureRequests } from './request-metrics.ts';

/** The web server with the control plane. What is registered on it later is measured too, and not guarded. */
export function createServer(context: ApiContext, log: FastifyBaseLogger): FastifyInstance {
  const server = fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    frameworkErrors: (_error, _request, reply: FastifyReply) => {
      reply
        .code(STATUSES.INVALID_BODY)
        .send({ error: 'The path is malformed, or a part of it is too long.', code: 'INVALID_BODY' });
    },
  });
  hangUpWhenClosing(server);
  measureRequests(server, context.metrics);
  server.register(controlPlane(context));
  return server;
}
