import { CONTROL_SPECS, type ControlCommand } from '../../domain/commands/control.ts';
import { mayApprove } from '../../domain/intent/gate.ts';
import type { SubjectIntent } from '../../domain/intent/intent.ts';
import { isSurelyBefore } from '../../domain/intent/lateness.ts';
import { lastTransition, move, nextSegment } from '../../domain/intent/lifecycle.ts';
import { type Objection, objectionTo } from '../../domain/intent/objection.ts';
import type { Flags } from '../../domain/intent/payload.ts';
import { type Answer, doubtAbout } from '../../domain/intent/questions.ts';
import type { Approver } from '../../domain/intent/requester.ts';
import { INSTRUCTION_BYTES } from '../../domain/messages/input.ts';
import { cut } from '../../domain/messages/text/markdown.ts';
import { MESSAGE_BYTES } from '../../domain/steering/message.ts';
import { deny, type RequestOrigin, type Ruling } from '../origin.ts';

const REASON_BYTES = 500;

/** What someone wants done with an Intent. `text` is their answer, their message or their reason. */
export interface ControlRequest extends RequestOrigin<Approver>, Answer {
  action: ControlCommand;
  intent: SubjectIntent;
  isReasonPublic?: boolean;
  /** For a retry. */
  overrides?: Flags;
}

/** Ends a request that can be ended without a look at the subject. Undefined if it goes on. */
export function screenControl(request: ControlRequest, wasShown: boolean): Ruling | undefined {
  const { action, intent, by, comment } = request;
  // A double click needs no answer.
  if (!comment && isCarriedOut(request)) return {};
  const objection = objectionTo(action, intent, by) ?? objectionToText(request);
  if (objection) return refuse(request, objection);
  return wasShown ? undefined : refuse(request, { kind: 'not-shown', reason: 'it had not been shown yet' });
}

/** For a request that has passed the screening, with its text redacted. `current` is its Intent as it stands now. */
export function decideControl(request: ControlRequest, current: SubjectIntent): Ruling {
  const { action, intent: before, by, text, isReasonPublic, at } = request;
  if (current.state === 'canceled') {
    const refusal = refuse({ ...request, intent: current }, { kind: 'lapsed', reason: 'it no longer holds' });
    return { ...refusal, updates: [{ before, after: current }] };
  }
  const to = CONTROL_SPECS[action].to ?? current.state;
  if (action === 'answer') {
    const run = nextSegment(before, { answer: text });
    return { updates: [{ before, after: { ...move(current, to, { ...by, at, reason: 'answered' }), run } }] };
  }
  const said = cut(text, REASON_BYTES);
  const cause =
    action === 'approve'
      ? { reason: [mayApprove(before, by).reason, said].filter(Boolean).join(': ') }
      : { reason: said, isReasonPublic };
  return { updates: [{ before, after: move(current, to, { ...by, at, ...cause }) }] };
}

/** For a message that has passed the screening, with its text redacted. */
export function decideMessage({ intent: before, by, text, comment, at }: ControlRequest, id: string): Ruling {
  const { actor, onBehalfOf, isFromDashboard } = by;
  const message = { id, actor, onBehalfOf, isFromDashboard, comment, text, sentAt: at.toISOString() };
  return { updates: [{ before, after: { ...before, messages: [...(before.messages ?? []), message] } }] };
}

function objectionToText(request: ControlRequest): Objection | undefined {
  const { action, intent, by, writtenAt, text } = request;
  if (action === 'steer' && Buffer.byteLength(text) > MESSAGE_BYTES)
    return { kind: 'too-long', reason: 'too long' };
  if (action !== 'answer') return undefined;
  if (isSurelyBefore(writtenAt, lastTransition(intent).timestamp))
    return { kind: 'not-asked', reason: 'it had not been asked yet' };
  if (Buffer.byteLength(text) > INSTRUCTION_BYTES) return { kind: 'too-long', reason: 'too long' };
  const kind = doubtAbout(request, { actor: by.actor, writtenAt }, intent);
  return kind && { kind, reason: 'it does not name the open question' };
}

function isCarriedOut({ action, intent: { state, log, retriedAs } }: ControlRequest): boolean {
  if (action === 'retry') return retriedAs !== undefined;
  if (action === 'approve') return state !== 'canceled' && log.some(({ to }) => to === 'approved');
  return action !== 'answer' && state === CONTROL_SPECS[action].to;
}

function refuse(request: ControlRequest, objection: Objection): Ruling {
  const { action, intent, by, comment } = request;
  return {
    ...deny(request, { attempted: action, intent: intent.id, reason: objection.reason }),
    refused: { ...objection, action, intent, actor: by.actor, isComment: comment !== undefined },
  };
}
