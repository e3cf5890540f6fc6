import { STEERING } from '../../domain/commands/command.ts';
import { actorOf, type Caller, roleAtGate, tokenIn } from '../../domain/intent/callers.ts';
import { type CallerReport, type Choice, objectionTo } from '../../domain/intent/choices.ts';
import {
  hasSubject,
  type Intent,
  LATHE,
  type SubjectIntent,
  type Thread,
} from '../../domain/intent/intent.ts';
import { expireIfDue, lastTransition, move } from '../../domain/intent/lifecycle.ts';
import { Refusal, type RefusalCode } from '../../domain/intent/refusal.ts';
import type { State } from '../../domain/intent/states.ts';
import type { Context } from '../context.ts';
import { type Decision, transact } from '../decision.ts';
import type { RequestOrigin } from '../origin.ts';
import { takeAnswer } from './approve.ts';
import { lapsedApproval } from './roles.ts';
import { steer } from './steer.ts';

export interface TokenAction {
  action: Choice | CallerReport;
  intentId: string;
  /** A reason, or an answer. */
  text?: string;
  isReasonPublic?: boolean;
  questionId?: string;
  result?: Intent['result'];
}

/** A refusal is stored too, for its audit entry. */
export type Answered = Decision & { refusal?: Refusal };

const LEADS_TO: Partial<Record<TokenAction['action'], State>> = {
  approve: 'approved',
  reject: 'rejected',
  cancel: 'canceled',
  start: 'running',
  complete: 'completed',
  fail: 'failed',
};

/** Steers an Intent for a caller of the API, and gives it as it then stands. */
export async function steerByToken(context: Context, caller: Caller, order: TokenAction): Promise<Intent> {
  const { refusal } = await transact(context, () => decideTokenAction(context, caller, order));
  if (refusal) throw refusal;
  return context.store.intents.get(order.intentId);
}

export async function requireIntent({ store }: Pick<Context, 'store'>, id: string): Promise<Intent> {
  const intent = await store.intents.find(id);
  if (!intent) throw new Refusal('INTENT_NOT_FOUND', 'No Intent has this id.');
  return intent;
}

export async function decideTokenAction(
  context: Context,
  caller: Caller,
  order: TokenAction,
): Promise<Answered> {
  const { action, text = '', result } = order;
  const before = await requireIntent(context, order.intentId);
  const thread = hasSubject(before) ? before.payload.thread : undefined;
  const refuse = (code: RefusalCode, reason: string): Answered => ({
    denials: [{ thread, ...actorOf(caller), attempted: action, intent: before.id, reason }],
    refusal: new Refusal(code, `Cannot ${action} ${before.id}: ${reason}.`),
  });
  const objection = objectionTo(action, before, caller);
  // A script that asks too early, again and again, has been denied nothing.
  if (objection)
    return {
      ...refuse(objection.code, objection.reason),
      ...(objection.code !== 'FORBIDDEN' && { denials: [] }),
    };
  const lapsed = await asItStands(context, before, action);
  if (lapsed !== before)
    return {
      ...refuse('INVALID_STATE', lastTransition(lapsed).reason),
      updates: [{ before, after: lapsed }],
    };
  if (hasSubject(before)) return decideOnSubject(context, caller, before, order);

  const cause = { ...actorOf(caller), reason: await context.redactor.redact(text), at: context.now() };
  return {
    updates: [{ before, after: { ...move(before, LEADS_TO[action] ?? before.state, cause), result } }],
  };
}

/** The rules are those of GitHub's buttons. Only the reply goes elsewhere. */
async function decideOnSubject(
  context: Context,
  caller: Caller,
  intent: SubjectIntent,
  { action, text = '', isReasonPublic, questionId }: TokenAction,
): Promise<Answered> {
  const { thread, target } = intent.payload;
  const origin = originOf(context, caller, thread, target.kind === 'pr');
  if (action === 'answer')
    return withoutReplies(await takeAnswer(context, origin, intent, { text, questionId }), 'INVALID_STATE');
  const steering = STEERING.find((name) => name === action);
  const decision = steering
    ? await steer(context, origin, { action: steering, intent, reason: text, isReasonPublic })
    : {};
  return withoutReplies(decision, action === 'retry' ? 'TASK_REFUSED' : 'INVALID_STATE');
}

export function originOf(
  { now }: Context,
  caller: Caller,
  thread: Thread,
  isPullRequest: boolean,
): RequestOrigin {
  return { thread, isPullRequest, ...actorOf(caller), role: roleAtGate(caller.role), key: 'api', at: now() };
}

/** What Lathe would have replied on GitHub becomes the caller's error. */
export function withoutReplies({ reports = [], ...decision }: Decision, code: RefusalCode): Answered {
  const reply = reports.find((report) => report.kind === 'reply');
  if (!reply) return decision;
  const ended = decision.updates?.[0]?.after;
  const why = ended ? ` That is because ${lastTransition(ended).reason}.` : '';
  return { ...decision, refusal: new Refusal(code, reply.text + why) };
}

/** Canceled, if it has expired, or would go on for a token that has been revoked. */
async function asItStands(context: Context, intent: Intent, action: TokenAction['action']): Promise<Intent> {
  const unexpired = expireIfDue(intent, context.now());
  const goesOn = action === 'start' || (action === 'approve' && tokenIn(intent.requester) !== undefined);
  const reason = unexpired === intent && goesOn && (await lapsedApproval(context, intent));
  return reason ? move(intent, 'canceled', { actor: LATHE, reason, at: context.now() }) : unexpired;
}
