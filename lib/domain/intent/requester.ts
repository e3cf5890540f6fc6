import { type Acting, actorOf, type Caller, type Role, roleAtGate, tokenIn } from './callers.ts';
import { LATHE } from './intent.ts';

export type PersonOrToken = Acting & { kind: 'person' | 'token' };

/**
 * Who asks for an Intent. A rule is Lathe asking by itself. Only `actor` is stored, and it tells the kind,
 * so a rule under any other name would pass for a person.
 */
export type Requester = PersonOrToken | (Acting & { kind: 'rule'; actor: typeof LATHE });

/** Who can approve or act on an Intent, with the access that they have now. Never a rule. */
export type Approver = PersonOrToken & { role: Role };

export const RULE: Requester = { kind: 'rule', actor: LATHE };

export function requesterOf(actor: string): Requester {
  if (actor === RULE.actor) return RULE;
  return { kind: tokenIn(actor) === undefined ? 'person' : 'token', actor };
}

export function asApprover(caller: Caller): Approver {
  return { kind: 'token', ...actorOf(caller), role: roleAtGate(caller.role) };
}
