import { backOffByAgeMs } from '../../util/back-off.ts';
import type { Outcome } from '../outcome/outcome.ts';
import { type Acting, tokenIn } from './callers.ts';
import { classify } from './classify.ts';
import { gate, mayApproveUnseen } from './gate.ts';
import { hasSubject, type Intent, LATHE, type Run, type SubjectIntent, type Transition } from './intent.ts';
import type { Payload } from './payload.ts';
import { type PersonOrToken, requesterOf } from './requester.ts';
import {
  canMove,
  InvalidTransition,
  isUnderWay,
  type State,
  type StateButApproved,
  waitsForPerson,
} from './states.ts';

/** The shortest time between two edits that show nothing but progress. */
export const PROGRESS_MS = 15_000;
const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** For an Intent that no repository's policy governs. */
const EXPIRES_HOURS = 72;

/** Who made a transition, why and when. */
export interface Cause extends Acting {
  reason: string;
  isReasonPublic?: boolean;
  at: Date;
}

/** Takes a new request through classification and the gate. */
export function propose<P extends Payload>(id: string, payload: P, cause: Cause): Intent & { payload: P } {
  const classification = classify(payload);
  const proposed: Intent & { payload: P } = {
    id,
    revision: 0,
    state: 'proposed',
    requester: cause.actor,
    classification,
    payload,
    log: [logEntry(null, 'proposed', cause)],
  };
  const { at } = cause;
  const classified = moveByLathe(
    proposed,
    'classified',
    `${classification.level}: ${classification.reason}`,
    at,
  );
  const { allowed, reason } = gate(classified);
  const gated = enter(classified, allowed ? 'approved' : 'awaiting_approval', { actor: LATHE, reason, at });
  const requester = requesterOf(cause.actor);
  if (allowed || requester.kind === 'rule') return gated;
  const ownApproval = approvalInRequest(gated);
  return ownApproval ? move(gated, 'approved', { ...cause, ...requester, reason: ownApproval }) : gated;
}

/** Why the request itself is its requester's approval, if it is. */
function approvalInRequest(intent: Intent): string | undefined {
  const { payload, classification } = intent;
  if (payload.type === 'fleet' && classification.level === 'controlled') return "the operator's own call";
  return payload.type === 'task' && payload.flags.yes && mayApproveUnseen(intent).allowed
    ? '--yes'
    : undefined;
}

/** Any move that may lead to `approved` needs a person or a token. Only the gate, in `propose`, does without. */
export const move: {
  <T extends Intent>(intent: T, to: StateButApproved, cause: Cause): T;
  <T extends Intent>(intent: T, to: State, cause: Cause & PersonOrToken): T;
} = enter;

export function moveByLathe<T extends Intent>(intent: T, to: StateButApproved, reason: string, at: Date): T {
  return move(intent, to, { actor: LATHE, reason, at });
}

function enter<T extends Intent>(intent: T, to: State, cause: Cause): T {
  if (!canMove(intent.state, to)) throw new InvalidTransition(intent.state, to);
  return { ...intent, state: to, log: [...intent.log, logEntry(intent.state, to, cause)] };
}

export function lastTransition({ log }: Intent): Transition {
  return log.reduce((_, latest) => latest);
}

/** The reason as anyone who can read the repository may see it. What was said to the API is for the audit log. */
export function publicReason({ actor, reason, isReasonPublic }: Transition): string {
  return tokenIn(actor) === undefined || isReasonPublic ? reason : '';
}

export function byLastChange<T extends Intent>(intents: T[]): T[] {
  return intents.toSorted((a, b) => lastTransition(a).timestamp.localeCompare(lastTransition(b).timestamp));
}

/** A person, or `LATHE` when the gate needed none. */
export function approverOf({ log }: Intent): string | undefined {
  return log.find(({ to }) => to === 'approved')?.actor;
}

/** When its run began. For one that has none yet, its last change. */
export function startOf(intent: Intent): string {
  return (intent.log.find(({ to }) => to === 'running') ?? lastTransition(intent)).timestamp;
}

export function expiryOf(intent: Intent): Date | undefined {
  // An approval that was never used must not stay usable for ever.
  const awaitsCaller = intent.payload.type === 'free-form' && intent.state === 'approved';
  if (!waitsForPerson(intent.state) && !awaitsCaller) return undefined;
  const since = Date.parse(lastTransition(intent).timestamp);
  return new Date(since + hoursToWait(intent) * HOUR_MS);
}

function hoursToWait(intent: Intent): number {
  return hasSubject(intent) ? intent.payload.policy.approval.expires_hours : EXPIRES_HOURS;
}

/** A task whose patch is held ends with the request to publish it, which stops waiting once it is approved. */
function ownExpiryOf(intent: Intent): Date | undefined {
  return intent.state === 'blocked' ? undefined : expiryOf(intent);
}

export function expireIfDue<T extends Intent>(intent: T, now: Date): T {
  const expiry = ownExpiryOf(intent);
  if (!expiry || expiry > now) return intent;
  const reason = `it had waited for ${hoursToWait(intent)} hours`;
  return moveByLathe(intent, 'canceled', reason, now);
}

/** A paused run goes on with an answer, or with the request to publish its patch. */
export function nextSegment({ run }: Intent, given: Pick<Run, 'answer' | 'gateId'>): Run | undefined {
  return run && { id: run.id, leg: run.leg + 1, ...given, isPublishing: false };
}

export function awaitsArchive({ state, run }: Intent): boolean {
  return run !== undefined && state !== 'running' && run.report?.archival.kind !== 'archived';
}

/** When the Intent's timer should next fire, if ever. */
export function timerOf(intent: Intent, now: Date): Date | undefined {
  if (isUnderWay(intent.state) && intent.payload.type === 'task') {
    // Ever less often, since GitHub allows an App about 500 writes an hour.
    return new Date(now.getTime() + Math.min(Math.max(msInState(intent, now) / 8, PROGRESS_MS), MINUTE_MS));
  }
  return awaitsArchive(intent) ? nextTry(msInState(intent, now), now) : ownExpiryOf(intent);
}

/** Backs off from a minute to an hour, the longer that something has been failing. */
export function nextTry(ageMs: number, now: Date): Date {
  return new Date(now.getTime() + backOffByAgeMs(ageMs, { firstMs: MINUTE_MS, longestMs: HOUR_MS }));
}

export function msInState(intent: Intent, now: Date): number {
  return now.getTime() - Date.parse(lastTransition(intent).timestamp);
}

/** The commit that carries the Intent's check run: it follows Lathe's own push. */
export function checkedCommit({ run, payload, pushedAs }: SubjectIntent): string {
  if (payload.target.aside) return payload.target.aside.checkedSha;
  const outcome = run?.report?.outcome;
  return outcome?.kind === 'pushed' ? outcome.commit : (pushedAs ?? payload.headSha);
}

export function stateAfter(outcome: Outcome): StateButApproved {
  switch (outcome.kind) {
    case 'pushed':
    case 'unchanged':
    case 'already-applied':
    case 'up-to-date':
    case 'already-verified':
    case 'planned':
    case 'answered':
    case 'reviewed':
    case 'reflected':
    case 'evaluated':
    case 'checked':
      return 'completed';
    case 'handed-over':
      // A patch is all that a fork is promised.
      return outcome.obstacle === 'fork' ? 'completed' : 'failed';
    case 'held':
      return 'blocked';
    case 'needs-input':
      return 'waiting_for_input';
    case 'canceled':
      return 'canceled';
    default:
      return 'failed';
  }
}

function logEntry(from: State | null, to: State, cause: Cause): Transition {
  const { actor, onBehalfOf, isFromDashboard, reason, isReasonPublic, at } = cause;
  return {
    from,
    to,
    timestamp: at.toISOString(),
    actor,
    onBehalfOf,
    isFromDashboard,
    reason,
    isReasonPublic,
  };
}
