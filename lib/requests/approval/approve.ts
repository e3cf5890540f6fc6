import { mayApprove, takesReviews } from '../../domain/intent/gate.ts';
import { isTask, type SubjectIntent } from '../../domain/intent/intent.ts';
import { isSurelyBefore } from '../../domain/intent/lateness.ts';
import { expireIfDue, lastTransition, move } from '../../domain/intent/lifecycle.ts';
import { type Answer, doubtAbout, parseAnswer } from '../../domain/intent/questions.ts';
import { INSTRUCTION_BYTES } from '../../domain/messages/input.ts';
import { answerNotTaken } from '../../domain/messages/question.ts';
import * as replies from '../../domain/messages/replies.ts';
import { marker } from '../../domain/messages/status.ts';
import type { GitHubEvent } from '../../infra/queue/jobs.ts';
import type { Context } from '../context.ts';
import { standingReviews } from '../create/feedback.ts';
import { combined, type Decision } from '../decision.ts';
import { acknowledge, type RequestOrigin, refuse, reply } from '../origin.ts';
import { keepInStep, subjectOfIntent } from '../subject.ts';
import { reviewsAsGiven } from './given-reviews.ts';

/** By button or by comment. The Intent is awaiting approval. */
export async function approve(
  context: Context,
  origin: RequestOrigin,
  intent: SubjectIntent,
  remark: string,
): Promise<Decision> {
  const deny = (reason: string, text: string): Decision =>
    refuse(origin, { attempted: 'approve', intent: intent.id, reason }, text);
  const verdict = mayApprove(intent, origin.actor, origin.role);
  if (!verdict.allowed) return deny(verdict.reason, replies.mayNotApprove(origin.actor, verdict.reason));
  if (!(await wasShownBefore(context, origin, intent)))
    return deny('it had not been shown yet', replies.notYetShown(intent));
  const current = await asItStands(context, intent);
  if (current.state === 'canceled') {
    return {
      ...deny('it no longer holds', replies.cannot('approve', current)),
      updates: [{ before: intent, after: current }],
    };
  }
  const after = move(current, 'approved', {
    ...origin,
    reason: [verdict.reason, remark].filter(Boolean).join(': '),
  });
  return { updates: [{ before: intent, after }], reports: acknowledge(origin, '+1') };
}

/** By comment. */
export async function answer(
  context: Context,
  origin: RequestOrigin,
  intent: SubjectIntent,
  typed: string,
): Promise<Decision> {
  const given = parseAnswer(typed);
  return given.text
    ? takeAnswer(context, origin, intent, given)
    : reply(origin, replies.mistakeText({ kind: 'missing-text', typed: '/lathe answer' }));
}

/** An answer steers the agent as much as the request did, so it needs someone who could have approved that. */
export async function takeAnswer(
  context: Context,
  origin: RequestOrigin,
  intent: SubjectIntent,
  given: Answer,
): Promise<Decision> {
  const { text } = given;
  const deny = (reason: string, why: string): Decision =>
    refuse(origin, { attempted: 'answer', intent: intent.id, reason }, why);
  const { run } = intent;
  if (intent.state !== 'waiting_for_input' || !run)
    return deny(`it is ${intent.state}`, replies.cannot('answer', intent));
  if (isSurelyBefore(origin.writtenAt, lastTransition(intent).timestamp))
    return deny('it had not been asked yet', replies.notYetAsked(intent));
  if (Buffer.byteLength(text) > INSTRUCTION_BYTES)
    return deny('too long', replies.tooLong(INSTRUCTION_BYTES));
  const verdict = mayApprove(intent, origin.actor, origin.role);
  if (!verdict.allowed) return deny(verdict.reason, replies.mayNotAnswer(origin.actor, verdict.reason));
  const doubt = doubtAbout(given, origin, intent);
  const isComment = origin.comment !== undefined;
  if (doubt) return deny('it does not name the open question', answerNotTaken(intent, doubt, { isComment }));
  const current = await asItStands(context, intent);
  if (current.state === 'canceled') {
    return {
      ...deny('it no longer holds', replies.cannot('answer', current)),
      updates: [{ before: intent, after: current }],
    };
  }
  const next = {
    id: run.id,
    leg: run.leg + 1,
    answer: await context.redactor.redact(text),
    isPublishing: false,
  };
  const after = { ...move(current, 'running', { ...origin, reason: 'answered' }), run: next };
  return { updates: [{ before: intent, after }], reports: acknowledge(origin, '+1') };
}

/** People review pull requests all day, so a review that does not count is audited and not answered. */
export async function approveByReview(
  context: Context,
  { thread, reviewId, actor, at }: Extract<GitHubEvent, { kind: 'approving-review' }>,
): Promise<Decision> {
  const { store, github, now } = context;
  const waiting = (await store.intents.ofThread(thread)).filter(({ state }) => state === 'awaiting_approval');
  if (waiting.length === 0) return {};
  const role = await github.repository(thread.repository).roleOf(actor);
  // Its webhook may have been overtaken by a dismissal, or by a request for changes.
  const review = standingReviews(await reviewsAsGiven(context, thread)).find(
    ({ id, state }) => id === reviewId && state === 'approved',
  );

  async function decide(before: SubjectIntent): Promise<Decision> {
    const deny = (reason: string): Decision => ({
      denials: [{ thread, actor, attempted: 'approve by review', intent: before.id, reason }],
    });
    if (!takesReviews(before)) return deny('a review cannot approve it');
    const verdict = mayApprove(before, actor, role);
    if (!verdict.allowed) return deny(verdict.reason);
    if (!review) return deny('the review no longer stands');
    if (!isEarlier((await store.shown.of(before.id)).askedAt, at)) return deny('it had not been shown yet');
    const current = await asItStands(context, before);
    if (current.state === 'canceled') return { updates: [{ before, after: current }] };
    if (review.commitSha !== current.payload.headSha) return deny('the review is of another commit');
    const approved = move(current, 'approved', { actor, reason: `review ${reviewId}`, at: now() });
    return { updates: [{ before, after: { ...approved, isApprovedByReview: true } }] };
  }
  return combined(await Promise.all(waiting.map(decide)));
}

async function asItStands(context: Context, intent: SubjectIntent): Promise<SubjectIntent> {
  const unexpired = expireIfDue(intent, context.now());
  return unexpired === intent
    ? keepInStep(context, intent, await subjectOfIntent(context, intent))
    : unexpired;
}

/** A comment names no commit, so it approves only what its writer could see. */
async function wasShownBefore(
  { store, github }: Context,
  { thread, comment, seen }: RequestOrigin,
  intent: SubjectIntent,
): Promise<boolean> {
  // A button, and a patch's id, are found only where it is shown.
  if (!comment || !isTask(intent)) return true;
  const shown = await store.shown.of(intent.id);
  if (comment.kind !== 'conversation' || intent.payload.inlineThread !== undefined)
    return isEarlier(shown.askedAt, seen?.at);
  // Ids rise with time, and tell apart two comments of the same second.
  const status =
    shown.comment ?? (await github.repository(thread.repository).findOwnComment(thread, marker(intent.id)));
  return status !== undefined && status.id < comment.id;
}

function isEarlier(first: string | undefined, second: string | undefined): boolean {
  return Date.parse(first ?? '') < Date.parse(second ?? '');
}
