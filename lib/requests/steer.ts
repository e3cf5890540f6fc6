import type { Steering } from '../commands/command.ts';
import { mayApprove } from '../intent/gate.ts';
import type { Intent } from '../intent/intent.ts';
import { expireIfDue, move } from '../intent/lifecycle.ts';
import { isFinished } from '../intent/states.ts';
import { cut } from '../messages/markdown.ts';
import * as replies from '../messages/replies.ts';
import { marker } from '../messages/status.ts';
import type { Context } from './context.ts';
import type { Decision } from './decision.ts';
import { acknowledge, type Occasion, refuse } from './occasion.ts';
import { keepInStep, readPullRequest } from './pull-request.ts';
import { requestTask } from './request-task.ts';

export interface Order {
  action: Steering;
  intent: Intent;
  /** In the person's own words. */
  reason: string;
}

/** Carries out a writer's approve, reject, cancel or retry, whether by comment or by button. */
export async function steer(context: Context, occasion: Occasion, order: Order): Promise<Decision> {
  const { action, intent } = order;
  // A double click needs no answer.
  if (occasion.commentId === undefined && isCarriedOut(order)) return {};
  if (action === 'retry') return retry(context, occasion, intent);
  if (action === 'cancel' ? isFinished(intent.state) : intent.state !== 'awaiting_approval') {
    return deny(occasion, order, `it is ${intent.state}`, replies.cannot(action, intent));
  }
  if (action === 'approve') return approve(context, occasion, order);
  if (intent.run?.isPublishing && intent.state === 'running') {
    return deny(occasion, order, 'it is being pushed', replies.TOO_LATE);
  }
  const cause = {
    ...occasion,
    reason: await context.redactor.redact(order.reason).then((text) => cut(text, 500)),
  };
  const after = move(intent, action === 'reject' ? 'rejected' : 'canceled', cause);
  return { updates: [{ before: intent, after }], reports: acknowledge(occasion, '+1') };
}

async function approve(context: Context, occasion: Occasion, order: Order): Promise<Decision> {
  const { intent } = order;
  const verdict = mayApprove(intent, occasion.actor, occasion.role);
  if (!verdict.allowed)
    return deny(occasion, order, verdict.reason, replies.mayNotApprove(occasion.actor, verdict.reason));
  if (!(await wasShownBefore(context, occasion, intent))) {
    return deny(occasion, order, 'it had not been shown yet', replies.notYetShown(intent));
  }
  const unexpired = expireIfDue(intent, occasion.at);
  const current =
    unexpired === intent
      ? await keepInStep(context, intent, await readPullRequest(context, occasion.thread))
      : unexpired;
  if (current.state === 'canceled') {
    const refusal = deny(occasion, order, 'it no longer holds', replies.cannot('approve', current));
    return { ...refusal, updates: [{ before: intent, after: current }] };
  }
  const after = move(current, 'approved', { ...occasion, reason: verdict.reason });
  return { updates: [{ before: intent, after }], reports: acknowledge(occasion, '+1') };
}

/** A comment names no commit, so it approves only what its writer could see. Comment ids rise with time. */
async function wasShownBefore(
  { store, github }: Context,
  { thread, commentId }: Occasion,
  intent: Intent,
): Promise<boolean> {
  if (commentId === undefined) return true;
  const status =
    (await store.shown.of(intent.id)).comment ??
    (await github.repository(thread.repository).findOwnComment(thread.number, marker(intent.id)));
  return status !== undefined && status.id < commentId;
}

/** The new Intent is for the present head, and needs an approval of its own. */
async function retry(context: Context, occasion: Occasion, intent: Intent): Promise<Decision> {
  const order: Order = { action: 'retry', intent, reason: '' };
  if (intent.retriedAs)
    return deny(occasion, order, 'retried before', replies.alreadyRetried(intent, intent.retriedAs));
  if (!isFinished(intent.state) && intent.state !== 'blocked') {
    return deny(occasion, order, `it is ${intent.state}`, replies.cannot('retry', intent));
  }
  const { flags, input } = intent.payload;
  const decision = await requestTask(context, occasion, {
    flags,
    instructions: input.instructions,
    reason: `retry of ${intent.id}`,
  });
  const [created] = decision.updates ?? [];
  if (!created) return decision;
  const retriedAs = created.after.id;
  const ended = isFinished(intent.state)
    ? intent
    : move(intent, 'canceled', { ...occasion, reason: `retried as ${retriedAs}` });
  return { ...decision, updates: [{ before: intent, after: { ...ended, retriedAs } }, created] };
}

function isCarriedOut({ action, intent: { state, log, retriedAs } }: Order): boolean {
  if (action === 'retry') return retriedAs !== undefined;
  if (action === 'approve') return state !== 'canceled' && log.some(({ to }) => to === 'approved');
  return state === (action === 'reject' ? 'rejected' : 'canceled');
}

function deny(occasion: Occasion, { action, intent }: Order, reason: string, text: string): Decision {
  return refuse(occasion, { attempted: action, intent: intent.id, reason }, text);
}
