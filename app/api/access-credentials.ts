import { createHmac, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { sha256 } from '../../lib/config/digest.ts';
import { type Caller, SETTINGS_TOKEN } from '../../lib/intent/callers.ts';
import { Refusal } from '../../lib/intent/refusal.ts';
import type { StoredLogin } from '../../lib/store/logins.ts';
import type { ApiContext } from './context.ts';

export interface Identity {
  caller: Caller;
  /** Set when the cookie is what proved it. */
  loginId?: string;
}

/** A bearer token decides alone. Any other scheme may be a reverse proxy's, and leaves it to the cookie. */
export async function authenticate(
  context: ApiContext,
  request: FastifyRequest,
): Promise<Identity | undefined> {
  const secret = bearerOf(request);
  const loginId = secret ? undefined : await loginIdOf(context, request);
  const caller = secret ? await holderOf(context, secret) : loginId && (await loggedIn(context, loginId));
  return caller ? { caller, loginId } : undefined;
}

export function bearerOf({ headers }: FastifyRequest): string | undefined {
  return /^bearer\s+(.+)$/i.exec(headers.authorization ?? '')?.[1];
}

export async function loginIdOf({ store }: ApiContext, request: FastifyRequest): Promise<string | undefined> {
  return request.headers.cookie && request.cookies[await store.tokens.logins.cookieName()];
}

export async function holderOf({ settings, store }: ApiContext, secret: string): Promise<Caller | undefined> {
  const isSetting = settings.apiToken && isSameSecret(secret, settings.apiToken);
  return isSetting ? { token: SETTINGS_TOKEN, role: 'admin' } : store.tokens.holderOf(secret);
}

/** The seal is keyed by the login's id, which is not stored, so Redis gives nothing to test guesses against. */
export function loginFor({ settings }: ApiContext, loginId: string, token: string): StoredLogin {
  return token === SETTINGS_TOKEN
    ? { token, seal: keyed(loginId, `seal:${settings.apiToken ?? ''}`) }
    : { token };
}

export function csrfTokenOf(loginId: string): string {
  return keyed(loginId, 'csrf');
}

/** Hashing first gives both the same length. */
export function isSameSecret(given: string, expected: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(expected)));
}

/** Adds how to make a token, if there is none that could have been right. */
export async function unauthorized({ settings, store }: ApiContext, problem: string): Promise<Refusal> {
  const hasAny = settings.apiToken || (await store.tokens.isAnyInForce().catch(() => true));
  const advice = 'Lathe has no token: make one with `lathe token create <name> --role admin`.';
  return new Refusal('UNAUTHORIZED', hasAny ? problem : `${problem} ${advice}`);
}

async function loggedIn(context: ApiContext, loginId: string): Promise<Caller | undefined> {
  const { tokens } = context.store;
  const login = await tokens.logins.find(loginId);
  if (!login || login.seal !== loginFor(context, loginId, login.token).seal) return undefined;
  const role = await tokens.roleOf(login.token);
  return role && { token: login.token, role };
}

function keyed(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}
