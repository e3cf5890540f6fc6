import { createHmac, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { type Caller, SETTINGS_TOKEN } from '../../lib/domain/intent/callers.ts';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { StoredLogin } from '../../lib/infra/store/logins.ts';
import { sha256 } from '../../lib/util/digest.ts';
import { isGuessable } from '../../lib/util/settings/token-strength.ts';
import { countGuess } from './access-guesses.ts';
import type { ApiContext } from './context.ts';

interface Identity {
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
  const caller = secret
    ? await holderOf(context, request, secret)
    : loginId && (await loggedIn(context, loginId));
  if (loginId && !caller) await countGuess(context, request, { secret: loginId, isRight: false });
  return caller ? { caller, loginId } : undefined;
}

export function bearerOf({ headers }: FastifyRequest): string | undefined {
  return /^bearer\s+(.+)$/i.exec(headers.authorization ?? '')?.[1];
}

export async function loginIdOf({ store }: ApiContext, request: FastifyRequest): Promise<string | undefined> {
  return request.headers.cookie && request.cookies[await store.tokens.logins.cookieName()];
}

/**
 * A limit that lets every right guess through stops nobody, and one that does not can lock out the holder.
 * So a token that nobody could guess always passes, and only one that somebody could is held to the limit.
 * Wrong ones with the same `countedAs` count once.
 */
export async function holderOf(
  context: ApiContext,
  request: FastifyRequest,
  secret: string,
  countedAs: string = secret,
): Promise<Caller | undefined> {
  const { apiToken } = context.settings;
  const isSetting = apiToken !== undefined && isSameSecret(secret, apiToken);
  const admin = { token: SETTINGS_TOKEN, role: 'admin' } as const;
  if (isSetting && !isGuessable(apiToken)) return admin;
  // A right guess takes the same steps as a wrong one, so that the time of a refusal tells nothing.
  const holder = await context.store.tokens.holderOf(secret);
  if (holder) return holder;
  await countGuess(context, request, { secret: countedAs, isRight: isSetting });
  return isSetting ? admin : undefined;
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
  return role && { token: login.token, role, isFromDashboard: true };
}

function keyed(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}
