import helmet from '@fastify/helmet';
import websocket from '@fastify/websocket';
import type { FastifyPluginAsync } from 'fastify';
import { serializerCompiler, validatorCompiler, type ZodTypeProvider } from 'fastify-type-provider-zod';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import { guard } from './access.ts';
import { readBodiesAsJson } from './bodies.ts';
import type { ApiContext } from './context.ts';
import { answerErrors, MAX_BODY_BYTES } from './errors.ts';
import { describeRoutes } from './openapi.ts';
import { dashboardPages } from './pages.ts';
import { auditRoutes } from './routes/audit.ts';
import { deadLetterRoutes } from './routes/dead-letters.ts';
import { eventRoutes } from './routes/events.ts';
import { healthRoutes } from './routes/health.ts';
import { intentRoutes } from './routes/intents.ts';
import { loginRoutes } from './routes/login.ts';
import { metricsRoutes } from './routes/metrics.ts';
import { overviewRoutes } from './routes/overview.ts';
import { repoRoutes } from './routes/repos.ts';
import { runRoutes } from './routes/runs.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { spriteRoutes } from './routes/sprites.ts';
import { taskRoutes } from './routes/tasks.ts';
import { tidyRequests } from './tidy-requests.ts';

const ROUTES = [
  ...[healthRoutes, metricsRoutes, loginRoutes, auditRoutes, overviewRoutes, eventRoutes],
  ...[intentRoutes, runRoutes, spriteRoutes, sessionRoutes, taskRoutes, repoRoutes, deadLetterRoutes],
];

const OWN = ["'self'"];
const NONE = ["'none'"];
const POLICY = {
  defaultSrc: NONE,
  scriptSrc: OWN,
  styleSrc: OWN,
  imgSrc: OWN,
  fontSrc: OWN,
  connectSrc: OWN,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
  requireTrustedTypesFor: ["'script'"],
};

/** The REST API and the dashboard. */
export function controlPlane(context: ApiContext): FastifyPluginAsync {
  return async (server) => {
    const api = server.withTypeProvider<ZodTypeProvider>();
    api.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
    answerErrors(api, context);
    api.addHook('onRoute', (route) => {
      route.bodyLimit = MAX_BODY_BYTES;
    });
    api.addHook('onRequest', async (_, reply) => {
      reply.header('cache-control', 'no-store');
    });
    readBodiesAsJson(api);
    // Whether a host is for HTTPS alone is for whoever ends its TLS to say.
    await api.register(helmet, {
      contentSecurityPolicy: { useDefaults: false, directives: POLICY },
      hsts: false,
    });
    await api.register(websocket, { options: { maxPayload: MAX_BODY_BYTES } });
    await guard(api, context);
    tidyRequests(api, context);
    await describeRoutes(api);
    for (const addRoutes of ROUTES) addRoutes(api, context);
    await dashboardPages(api, context);
    api.setNotFoundHandler(({ method }) => {
      throw new Refusal('NOT_FOUND', `No ${method} route has this path. GET /api/openapi lists them.`);
    });
  };
}
