import { CONTROL_SPECS, type ControlCommand } from '../../domain/commands/control.ts';
import { actorOf, type Caller, tokenIn } from '../../domain/intent/callers.ts';
import {
  apiObjectionTo,
  CALLER_REPORTS,
  type CallerReport,
  isCallerReport,
} from '../../domain/intent/choices.ts';
import { type Flags, hasSubject, type Intent } from '../../domain/intent/intent.ts';
import { expireIfDue, lastTransition, move, moveByLathe } from '../../domain/intent/lifecycle.ts';
import { Refusal, type RefusalCode } from '../../domain/intent/refusal.ts';
import { asApprover } from '../../domain/intent/requester.ts';
import { refusalText } from '../../domain/messages/refusals.ts';
import type { Context } from '../context.ts';
import { type Decision, transact } from '../decision.ts';
import type { Ruling } from '../origin.ts';
import { control } from './control.ts';
import { lapsedApproval } from './roles.ts';

/** What a caller of the API wants done with an Intent. */
export interface TokenAction {
  action: ControlCommand | CallerReport;
  intentId: string;
  /** A reason, an answer or a message. */
  text?: string;
  isReasonPublic?: boolean;
  questionId?: string;
  overrides?: Flags;
  result?: Intent['result'];
}

/** A decision, and the error that its caller gets. A refused one is stored too, for its audit entry. */
export type Answered = Decision & { refusal?: Refusal };

/** Acts on an Intent for a caller of the API, and gives it as it then stands. */
export async function controlByToken(context: Context, caller: Caller, asked: TokenAction): Promise<Intent> {
  const { refusal } = await transact(context, () => decideTokenAction(context, caller, asked));
  if (refusal) throw refusal;
  return context.store.intents.get(asked.intentId);
}

export async function requireIntent({ store }: Pick<Context, 'store'>, id: string): Promise<Intent> {
  const intent = await store.intents.find(id);
  if (!intent) throw new Refusal('INTENT_NOT_FOUND', 'No Intent has this id.');
  return intent;
}

export async function decideTokenAction(
  context: Context,
  caller: Caller,
  asked: TokenAction,
): Promise<Answered> {
  const { action, text = '', result } = asked;
  const before = await requireIntent(context, asked.intentId);
  const thread = hasSubject(before) ? before.payload.thread : undefined;
  const refuse = (code: RefusalCode, reason: string): Answered => ({
    denials: [{ thread, ...actorOf(caller), attempted: action, intent: before.id, reason }],
    refusal: new Refusal(code, `Cannot ${action} ${before.id}: ${reason}.`),
  });
  const objection = apiObjectionTo(action, before, caller);
  if (objection?.code === 'FORBIDDEN') return refuse(objection.code, objection.reason);
  // A script that asks too early, again and again, has been denied nothing.
  if (objection) return { refusal: refuse(objection.code, objection.reason).refusal };
  const after = await cancelIfLapsed(context, before, action);
  if (after !== before)
    return { ...refuse('INVALID_STATE', lastTransition(after).reason), updates: [{ before, after }] };

  const [by, at] = [asApprover(caller), context.now()];
  if (hasSubject(before) && !isCallerReport(action)) {
    const origin = {
      by,
      at,
      thread: before.payload.thread,
      isPullRequest: before.payload.target.kind === 'pr',
    };
    const ruling = await control(context, { ...asked, ...origin, action, intent: before, text });
    return answerCaller(ruling, action === 'retry' ? 'TASK_REFUSED' : 'INVALID_STATE');
  }
  const { to = before.state } = isCallerReport(action) ? CALLER_REPORTS[action] : CONTROL_SPECS[action];
  const cause = { ...by, at, reason: await context.redactor.redact(text) };
  return { updates: [{ before, after: { ...move(before, to, cause), result } }] };
}

/** Puts a ruling into the API's words. */
export function answerCaller({ refused, ...decision }: Ruling, code: RefusalCode): Answered {
  if (!refused) return decision;
  const ended = decision.updates?.[0]?.after;
  const why = ended ? ` That is because ${lastTransition(ended).reason}.` : '';
  return { ...decision, refusal: new Refusal(code, refusalText(refused) + why) };
}

/** Canceled, if it has expired, or would go on for a token that has been revoked. */
async function cancelIfLapsed(
  context: Context,
  intent: Intent,
  action: TokenAction['action'],
): Promise<Intent> {
  const unexpired = expireIfDue(intent, context.now());
  const goesOn = action === 'start' || (action === 'approve' && tokenIn(intent.requester) !== undefined);
  const reason = unexpired === intent && goesOn && (await lapsedApproval(context, intent));
  return reason ? moveByLathe(intent, 'canceled', reason, context.now()) : unexpired;
}
