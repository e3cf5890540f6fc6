import cookie from '@fastify/cookie';
import type { FastifyRequest } from 'fastify';
import { actorOf, type Caller, hasRole, type TokenRole } from '../../lib/domain/intent/callers.ts';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import { transact } from '../../lib/requests/decision.ts';
import { GUESSABLE, isGuessable } from '../../lib/util/settings/token-strength.ts';
import { authenticate, bearerOf, csrfTokenOf, isSameSecret, unauthorized } from './access-credentials.ts';
import { TooManyGuesses } from './access-guesses.ts';
import { refuseOtherOrigin } from './access-origin.ts';
import type { Api, ApiContext } from './context.ts';
import { createThrottle } from './rate-limit.ts';
import { CSRF_HEADER } from './schemas/access.ts';

const MAX_AUDITED_PATH = 200;

/** Who a request comes from. A stream asks again now and then, since a token can be revoked. */
export async function identify(context: ApiContext, request: FastifyRequest): Promise<Caller | undefined> {
  try {
    return (await authenticate(context, request))?.caller;
  } catch (error) {
    if (error instanceof TooManyGuesses) return undefined;
    throw error;
  }
}

/** Closes every route that is added after it. */
export async function guard(api: Api, context: ApiContext): Promise<void> {
  const { apiToken } = context.settings;
  if (apiToken && isGuessable(apiToken)) api.log.warn(GUESSABLE.apiToken);
  await api.register(cookie);
  api.decorateRequest('caller');
  const throttle = await createThrottle(api, context);
  api.addHook('onRequest', async (request, reply) => {
    const role = roleNeededBy(request);
    if (role === 'anyone') return;
    const identity = await authenticate(context, request);
    if (identity) request.caller = identity.caller;
    await throttle(request, reply);
    if (!identity) throw await unauthorized(context, whatIsWrongWith(request));
    const { caller, loginId } = identity;
    if (loginId) refuseForgery(context, request, loginId);
    if (!hasRole(caller.role, role)) throw await denied(context, request, caller, role);
  });
}

function roleNeededBy({ is404, url, routeOptions }: FastifyRequest): TokenRole | 'anyone' {
  if (is404) return /^\/api(\/|\?|$)/.test(url) ? 'viewer' : 'anyone';
  return routeOptions.config.role ?? 'admin';
}

function whatIsWrongWith(request: FastifyRequest): string {
  if (bearerOf(request)) return 'The token is wrong, or was revoked.';
  if (request.headers.authorization) return 'The Authorization header must have the form `Bearer <token>`.';
  return `The Authorization header is missing${request.headers.cookie ? ', and no cookie holds a current login' : ''}.`;
}

/** A browser adds the cookie whichever page asks. A WebSocket can carry no header of the page's own. */
function refuseForgery({ settings }: ApiContext, { method, headers }: FastifyRequest, loginId: string): void {
  if (headers.upgrade) refuseOtherOrigin(headers, settings.publicUrl);
  if (['GET', 'HEAD'].includes(method) || isSameSecret(String(headers[CSRF_HEADER]), csrfTokenOf(loginId)))
    return;
  throw new Refusal('FORBIDDEN', 'With a cookie, a change needs X-CSRF-Token, as GET /api/login gives it.');
}

/** Only this refusal is audited: a stranger could fill the log with the others. */
async function denied(
  context: ApiContext,
  { method, url }: FastifyRequest,
  caller: Caller,
  needed: TokenRole,
): Promise<Refusal> {
  const path = context.redactor.redactQuickly(url.replace(/\?.*/, '')).slice(0, MAX_AUDITED_PATH);
  const reason = `This needs the role ${needed}, and the token ${caller.token} has the role ${caller.role}.`;
  const denial = { ...actorOf(caller), attempted: `${method} ${path}`, reason };
  await transact(context, async () => ({ denials: [denial] }));
  return new Refusal('FORBIDDEN', reason);
}
