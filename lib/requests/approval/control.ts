import { CONTROL_SPECS } from '../../domain/commands/control.ts';
import { isTask, taskIdOf } from '../../domain/intent/intent.ts';
import { isEarlier } from '../../domain/intent/lateness.ts';
import { objectionTo } from '../../domain/intent/objection.ts';
import { marker } from '../../domain/messages/status.ts';
import { redactingSecretsOf } from '../../features/secrets/use-cases/open-secrets.ts';
import type { Context } from '../context.ts';
import type { Ruling } from '../origin.ts';
import { asItStands } from '../subject.ts';
import { type ControlRequest, decideControl, screenControl } from './decide-control.ts';
import { retry } from './retry.ts';
import { steer } from './steer.ts';

/** Gathers what a control command is decided on, whether it came by comment, by button or by token. */
export async function control(context: Context, given: ControlRequest): Promise<Ruling> {
  const { means, needsApprover } = CONTROL_SPECS[given.action];
  const task = await context.store.intents.getTask(taskIdOf(given.intent));
  // To cancel, steer or retry a held patch is to do so to its task.
  const intent = means === 'the-one-that-waits' ? given.intent : task;
  const request = { ...given, intent };
  const ended = screenControl(request, await wasShownBefore(context, request));
  if (ended) return ended;
  if (request.action === 'retry') return retry(context, request, task, request.overrides ?? {});
  const redacting = await redactingSecretsOf(context, given.thread.repository);
  if (request.action === 'steer') return steer(redacting, request);
  const text = await redacting.redactor.redact(request.text);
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
