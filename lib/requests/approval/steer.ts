import type { Steering } from '../../domain/commands/command.ts';
import { runsAgent } from '../../domain/commands/table.ts';
import { type SubjectIntent, type TaskIntent, taskIdOf } from '../../domain/intent/intent.ts';
import { move } from '../../domain/intent/lifecycle.ts';
import type { TaskPayload } from '../../domain/intent/payload.ts';
import { isFinished } from '../../domain/intent/states.ts';
import * as replies from '../../domain/messages/replies.ts';
import { cut } from '../../domain/messages/text/markdown.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Context } from '../context.ts';
import { requestTask } from '../create/request-task.ts';
import type { Decision } from '../decision.ts';
import { acknowledge, type RequestOrigin, refuse } from '../origin.ts';
import { approve } from './approve.ts';

export interface SteeringAction {
  action: Steering;
  intent: SubjectIntent;
  /** In the person's own words. */
  reason: string;
  isReasonPublic?: boolean;
}

/** Carries out a writer's approve, reject, cancel or retry, whether by comment or by button. */
export async function steer(
  context: Context,
  origin: RequestOrigin,
  given: SteeringAction,
): Promise<Decision> {
  const { action } = given;
  const task = await context.store.intents.getTask(taskIdOf(given.intent));
  // To cancel or retry a held patch is to cancel or retry its task.
  const intent = action === 'approve' || action === 'reject' ? given.intent : task;
  const order = { ...given, intent };
  // A double click needs no answer.
  if (!origin.comment && isCarriedOut(order)) return {};
  if (action === 'retry') return retry(context, origin, task);
  if (action === 'approve' && intent.state === 'blocked' && intent.run?.gateId)
    return deny(origin, order, 'it does not name the patch', replies.nameThePatch(intent.run.gateId));
  if (action === 'cancel' ? isFinished(intent.state) : intent.state !== 'awaiting_approval') {
    return deny(origin, order, `it is ${intent.state}`, replies.cannot(action, intent));
  }
  const reason = cut(await context.redactor.redact(order.reason), 500);
  if (action === 'approve') return approve(context, origin, intent, reason);
  if (intent.run?.isPublishing && intent.state === 'running')
    return deny(origin, order, 'it is being pushed', replies.TOO_LATE);
  const cause = { ...origin, reason, isReasonPublic: order.isReasonPublic };
  const after = move(intent, action === 'reject' ? 'rejected' : 'canceled', cause);
  return { updates: [{ before: intent, after }], reports: acknowledge(origin, '+1') };
}

/** The new Intent is for the present head, and goes through the gate like any other. */
async function retry(context: Context, origin: RequestOrigin, intent: TaskIntent): Promise<Decision> {
  const order: SteeringAction = { action: 'retry', intent, reason: '' };
  if (intent.retriedAs)
    return deny(origin, order, 'retried before', replies.alreadyRetried(intent, intent.retriedAs));
  if (!isFinished(intent.state))
    return deny(origin, order, `it is ${intent.state}`, replies.cannot('retry', intent));
  const { command, flags, input, inlineThread, direct, episodes } = intent.payload;
  // Whoever pressed Retry has seen no more than the old request showed.
  const seen = origin.seen ?? { at: intent.log[0]?.timestamp ?? '', subjectDigest: input.subjectDigest };
  const inherits = await workToInherit(context, intent);
  const decision = await requestTask(
    context,
    { ...origin, seen },
    {
      command,
      flags: { ...flags, yes: undefined },
      instructions: input.instructions,
      preface: input.preface,
      inlineThread,
      direct,
      inherits,
      runs: episodes?.map(({ id }) => id),
      done: inherits?.isFinished ? intent.payload : undefined,
      reason: `retry of ${intent.id}`,
    },
  );
  const [created] = decision.updates ?? [];
  if (!created) return decision;
  return {
    ...decision,
    updates: [{ before: intent, after: { ...intent, retriedAs: created.after.id } }, created],
  };
}

/** Work that was finished, or waiting for a person, when its request was canceled is not paid for twice. */
async function workToInherit(
  { store }: Context,
  { state, run, payload }: TaskIntent,
): Promise<TaskPayload['inherits']> {
  // An undo costs nothing, and may by now be of another commit.
  if (state !== 'canceled' || !runsAgent(payload.command)) return undefined;
  const kind = run?.report?.outcome.kind;
  const saved = run && (await recall(store.journal(run), 'work'));
  // Canceled after the agent had finished, such as during verification.
  const isFinished = kind === 'held' || Boolean(saved?.change && !saved.outcome);
  const work = run
    ? (isFinished || kind === 'needs-input') && { runId: run.id, leg: run.leg, isFinished }
    : payload.inherits;
  return work && (await recall(store.journal({ id: work.runId, leg: work.leg }), 'work')) ? work : undefined;
}

function isCarriedOut({ action, intent: { state, log, retriedAs } }: SteeringAction): boolean {
  if (action === 'retry') return retriedAs !== undefined;
  if (action === 'approve') return state !== 'canceled' && log.some(({ to }) => to === 'approved');
  return state === (action === 'reject' ? 'rejected' : 'canceled');
}

function deny(
  origin: RequestOrigin,
  { action, intent }: SteeringAction,
  reason: string,
  text: string,
): Decision {
  return refuse(origin, { attempted: action, intent: intent.id, reason }, text);
}
