import type { FastifyRequest } from 'fastify';
import { type Caller, hasRole, SETTINGS_TOKEN } from '../../lib/intent/callers.ts';
import { Refusal } from '../../lib/requests/refusal.ts';
import type { Api, ApiContext } from './context.ts';

/** Who a request comes from. A stream asks again now and then, since a token can be revoked. */
export async function identify(
  { settings }: ApiContext,
  request: FastifyRequest,
): Promise<Caller | undefined> {
  const isKnown = settings.apiToken && request.headers.authorization === `Bearer ${settings.apiToken}`;
  return isKnown ? { token: SETTINGS_TOKEN, role: 'admin' } : undefined;
}

/** Closes every route that is added after it. */
export async function guard(api: Api, context: ApiContext): Promise<void> {
  api.decorateRequest('caller');
  api.addHook('onRequest', async (request) => {
    const { role = 'admin' } = request.routeOptions.config;
    if (role === 'anyone' || request.is404) return;
    const caller = await identify(context, request);
    if (!caller) throw new Refusal('UNAUTHORIZED', 'A valid token is needed.');
    if (!hasRole(caller.role, role)) throw new Refusal('FORBIDDEN', `This needs the role ${role}.`);
    request.caller = caller;
  });
}
