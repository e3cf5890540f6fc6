import { CONTROL_SPECS } from '../../domain/commands/control.ts';
import { runsAgent } from '../../domain/commands/table.ts';
import { isTask, type TaskIntent, taskIdOf } from '../../domain/intent/intent.ts';
import { isEarlier } from '../../domain/intent/lateness.ts';
import { objectionTo } from '../../domain/intent/objection.ts';
import type { TaskPayload } from '../../domain/intent/payload.ts';
import { marker } from '../../domain/messages/status.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Context } from '../context.ts';
import { requestTask } from '../create/request-task.ts';
import type { RequestOrigin, Ruling } from '../origin.ts';
import { asItStands } from '../subject.ts';
import { type ControlRequest, decideControl, screenControl } from './decide-control.ts';

/** Gathers what a control command is decided on, whether it came by comment, by button or by token. */
export async function control(context: Context, given: ControlRequest): Promise<Ruling> {
  const { means, needsApprover } = CONTROL_SPECS[given.action];
  const task = await context.store.intents.getTask(taskIdOf(given.intent));
  // To cancel or retry a held patch is to cancel or retry its task.
  const intent = means === 'the-one-that-waits' ? given.intent : task;
  const request = { ...given, intent };
  const ended = screenControl(request, await wasShownBefore(context, request));
  if (ended) return ended;
  if (request.action === 'retry') return retry(context, request, task);
  const text = await context.redactor.redact(request.text);
  return decideControl({ ...request, text }, needsApprover ? await asItStands(context, intent) : intent);
}

/** A comment names no commit, so it approves only what its writer could see. */
async function wasShownBefore(
  { store, github }: Pick<Context, 'store' | 'github'>,
  { action, intent, by, thread, comment, seen }: ControlRequest,
): Promise<boolean> {
  // A button, and a patch's id, are found only where it is shown.
  if (action !== 'approve' || !comment || !isTask(intent)) return true;
  if (objectionTo(action, intent, by)) return false;
  const shown = await store.shown.of(intent.id);
  if (comment.kind !== 'conversation' || intent.payload.inlineThread !== undefined)
    return isEarlier(shown.askedAt, seen?.at);
  // Ids rise with time, and tell apart two comments of the same second.
  const status =
    shown.comment ?? (await github.repository(thread.repository).findOwnComment(thread, marker(intent.id)));
  return status !== undefined && status.id < comment.id;
}

/** The new Intent is for the present head, and goes through the gate like any other. */
async function retry(context: Context, origin: RequestOrigin, before: TaskIntent): Promise<Ruling> {
  const { command, flags, input, inlineThread, direct, episodes } = before.payload;
  // Whoever pressed Retry has seen no more than the old request showed.
  const seen = origin.seen ?? { at: before.log[0]?.timestamp ?? '', subjectDigest: input.subjectDigest };
  const inherits = await workToInherit(context, before);
  const request = {
    command,
    flags: { ...flags, yes: undefined },
    instructions: input.instructions,
    preface: input.preface,
    inlineThread,
    direct,
    inherits,
    runs: episodes?.map(({ id }) => id),
    done: inherits?.isFinished ? before.payload : undefined,
    reason: `retry of ${before.id}`,
  };
  const ruling = await requestTask(context, { ...origin, seen }, request);
  const [created] = ruling.updates ?? [];
  return created
    ? { updates: [{ before, after: { ...before, retriedAs: created.after.id } }, created] }
    : ruling;
}

/** Work that was finished, or waiting for a person, when its request was canceled is not paid for twice. */
async function workToInherit(
  { store }: Pick<Context, 'store'>,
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
