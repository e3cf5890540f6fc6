import { roleAtGate, tokenIn } from '../../domain/intent/callers.ts';
import { mayApprove } from '../../domain/intent/gate.ts';
import { hasSubject, type Intent, LATHE } from '../../domain/intent/intent.ts';
import { approverOf } from '../../domain/intent/lifecycle.ts';
import type { Role } from '../../infra/github/github.ts';
import type { Context } from '../context.ts';
import { standingReviews } from '../create/feedback.ts';
import { reviewsAsGiven } from './given-reviews.ts';

/** Why an Intent's approval no longer holds, if it does not: someone has lost a role, or a review is gone. */
export async function lapsedApproval(context: Context, intent: Intent): Promise<string | undefined> {
  const answerers = intent.log
    .filter(({ from, to }) => from === 'waiting_for_input' && to === 'running')
    .map(({ actor }) => actor);
  const approver = approverOf(intent);
  const deciders = [...(approver && approver !== LATHE ? [approver] : []), ...answerers];
  for (const login of new Set([intent.requester, ...deciders].filter((actor) => actor !== LATHE))) {
    const role = await presentRole(context, intent, login);
    if (role === 'none' && tokenIn(login)) return `the token ${tokenIn(login)} was revoked`;
    if (login === intent.requester && role === 'none') return `${login} no longer has write access`;
    const verdict = deciders.includes(login) ? mayApprove(intent, login, role) : undefined;
    if (verdict && !verdict.allowed) return `${login} may no longer approve: ${verdict.reason}`;
  }
  if (!intent.isApprovedByReview || !hasSubject(intent)) return undefined;
  const reviews = standingReviews(await reviewsAsGiven(context, intent.payload.thread));
  const stands = reviews.some(({ author, state }) => author === approver && state === 'approved');
  return stands ? undefined : `the approving review by ${approver} no longer stands`;
}

async function presentRole({ store, github }: Context, intent: Intent, actor: string): Promise<Role> {
  const token = tokenIn(actor);
  if (token) return roleAtGate(await store.tokens.roleOf(token));
  return hasSubject(intent) ? github.repository(intent.payload.thread.repository).roleOf(actor) : 'none';
}
