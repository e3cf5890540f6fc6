import { z } from 'zod';
import { TOKEN_ROLES } from '../../util/settings/token-roles.ts';

export type Role = 'admin' | 'maintain' | 'write' | 'none';

export { TOKEN_ROLES };
export type TokenRole = (typeof TOKEN_ROLES)[number];

/** The name of the admin token in the operator's settings. No stored token can have it. */
export const SETTINGS_TOKEN = 'LATHE_API_TOKEN';

/** No GitHub login can start so. */
const TOKEN_ACTOR = 'token:';

const AT_THE_GATE: Record<TokenRole, Role> = { viewer: 'none', operator: 'write', admin: 'admin' };

/** Who calls the API: a token, by its name. */
export const Caller = z.object({
  token: z.string(),
  role: z.enum(TOKEN_ROLES),
  /** The `actor` in the request. */
  onBehalfOf: z.string().optional(),
  /** It came with a login's cookie, so a person holds the token. */
  isFromDashboard: z.boolean().optional(),
});
export type Caller = z.infer<typeof Caller>;

/** A GitHub login or a token, and what else is known of who used the token. */
export interface Acting extends Pick<Caller, 'onBehalfOf' | 'isFromDashboard'> {
  actor: string;
}

export function actorOf({ token, onBehalfOf, isFromDashboard }: Caller): Acting {
  return { actor: TOKEN_ACTOR + token, onBehalfOf, isFromDashboard };
}

/** The name of the token that an actor is, if it is one. */
export function tokenIn(actor: string): string | undefined {
  return actor.startsWith(TOKEN_ACTOR) ? actor.slice(TOKEN_ACTOR.length) : undefined;
}

/** An actor as the audit log and the API name it. */
export function credit({ actor, onBehalfOf }: Acting): { actor: string; token?: string } {
  return { actor: onBehalfOf ?? actor, token: tokenIn(actor) };
}

export function hasRole(held: TokenRole, needed: TokenRole): boolean {
  return TOKEN_ROLES.indexOf(held) >= TOKEN_ROLES.indexOf(needed);
}

/** A revoked token has no role. */
export function roleAtGate(role: TokenRole | undefined): Role {
  return role ? AT_THE_GATE[role] : 'none';
}
