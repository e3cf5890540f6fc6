import { type Acting, actorOf, type Caller, type Role, roleAtGate, tokenIn } from './callers.ts';
import { LATHE } from './intent.ts';

/** Who asks for an Intent. A rule is Lathe asking by itself. Only `actor` is stored, and it tells the kind. */
export type Requester = Acting & ({ kind: 'person' } | { kind: 'token' } | { kind: 'rule' });

/** Who can approve or steer an Intent, with the access that they have now. Never a rule. */
export type Approver = Exclude<Requester, { kind: 'rule' }> & { role: Role };

export const RULE: Requester = { kind: 'rule', actor: LATHE };

export function requesterOf(actor: string): Requester {
  if (actor === RULE.actor) return RULE;
  return { kind: tokenIn(actor) === undefined ? 'person' : 'token', actor };
}

export function asApprover(caller: Caller): Approver {
  return { kind: 'token', ...actorOf(caller), role: roleAtGate(caller.role) };
}
