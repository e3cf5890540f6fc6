import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { Registry } from 'prom-client';
import type { Caller, TokenRole } from '../../lib/domain/intent/callers.ts';
import type { Context } from '../../lib/requests/context.ts';

export interface ApiContext extends Context {
  /** Aborts when this process is to stop. It is then not ready, but serves until its work is drained. */
  stopping: AbortSignal;
  /** This process's own. */
  metrics: Registry;
  nodeEnv?: string;
}

/** The Fastify instance, with its routes typed by zod. */
export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The least that a route needs. One that names none needs `admin`. */
    role?: TokenRole | 'anyone';
  }

  interface FastifyRequest {
    /** Set on every route but those for `anyone`. */
    caller: Caller;
  }
}
