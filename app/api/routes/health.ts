import type { Api, ApiContext } from '../context.ts';

export function healthRoutes(api: Api, { store }: ApiContext): void {
  api.get('/health', { config: { role: 'anyone' } }, async (_, reply) =>
    (await store.isReachable()) ? { status: 'ok' } : reply.code(503).send({ status: 'redis_unreachable' }),
  );
}
