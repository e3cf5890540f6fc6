import { randomBytes, randomUUID } from 'node:crypto';
import type { CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Caller } from '../../../lib/domain/intent/callers.ts';
import { LOGIN_SECONDS } from '../../../lib/infra/store/logins.ts';
import { bearerOf, csrfTokenOf, holderOf, loginFor, loginIdOf, unauthorized } from '../access-credentials.ts';
import { isOverHttps, refuseOtherOrigin } from '../access-origin.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';
import { Credentials, Login } from '../schemas/access.ts';
import { envelope, envelopeOf } from '../schemas/common.ts';

const route = routesTagged('Access');

export function loginRoutes(api: Api, context: ApiContext): void {
  const { logins } = context.store.tokens;

  api.post(
    '/api/login',
    {
      ...route('anyone', 'Trade a token for a cookie', { body: Credentials, responds: envelopeOf(Login) }),
      onRequest: async ({ headers }) => refuseOtherOrigin(headers, context.settings.publicUrl),
    },
    async (request, reply) => {
      // No script is left running with an old token here, so each try counts.
      const caller = await holderOf(context, request, request.body.token, randomUUID());
      if (!caller) throw await unauthorized(context, 'The token is wrong, or was revoked.');
      await endLogin(context, request);
      const id = randomBytes(32).toString('base64url');
      await logins.begin(id, loginFor(context, id, caller.token));
      const options = { ...cookieOptions(context, request), maxAge: LOGIN_SECONDS };
      reply.setCookie(await logins.cookieName(), id, options);
      return envelope(describeLogin(caller, id));
    },
  );

  api.get('/api/login', route('viewer', 'Who is calling', { responds: envelopeOf(Login) }), async (request) =>
    envelope(
      describeLogin(request.caller, bearerOf(request) ? undefined : await loginIdOf(context, request)),
    ),
  );

  api.delete(
    '/api/login',
    route('viewer', 'End the login in the cookie', {
      responds: envelopeOf(z.object({ status: z.literal('logged_out') })),
    }),
    async (request, reply) => {
      await endLogin(context, request);
      reply.clearCookie(await logins.cookieName(), cookieOptions(context, request));
      return envelope({ status: 'logged_out' } as const);
    },
  );
}

async function endLogin(context: ApiContext, request: FastifyRequest): Promise<void> {
  const id = await loginIdOf(context, request);
  if (id) await context.store.tokens.logins.end(id);
}

/** Lax, since a check on GitHub links to its run's page. */
function cookieOptions({ settings }: ApiContext, { headers }: FastifyRequest): CookieSerializeOptions {
  return { path: '/', httpOnly: true, sameSite: 'lax', secure: isOverHttps(headers, settings.publicUrl) };
}

function describeLogin({ token, role }: Caller, loginId: string | undefined): Login {
  return { name: token, role, csrf_token: loginId ? csrfTokenOf(loginId) : null };
}
