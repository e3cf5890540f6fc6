import type { Outcome } from '../outcome/outcome.ts';
import { classify } from './classify.ts';
import { gate, mayApproveUnseen } from './gate.ts';
import { type Intent, LATHE, type Transition } from './intent.ts';
import type { Payload } from './payload.ts';
import { canMove, InvalidTransition, isUnderWay, type State, waitsForPerson } from './states.ts';

/** The shortest time between two edits that show nothing but progress. */
export const PROGRESS_MS = 15_000;
const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export interface Cause {
  actor: string;
  reason: string;
  at: Date;
}

/** Takes a new request through classification and the gate. */
export function propose(id: string, payload: Payload, cause: Cause): Intent {
  const classification = classify(payload);
  const proposed: Intent = {
    id,
    revision: 0,
    state: 'proposed',
    requester: cause.actor,
    classification,
    payload,
    log: [logEntry(null, 'proposed', cause)],
  };
  const byLathe = { actor: LATHE, at: cause.at };
  const classified = move(proposed, 'classified', {
    ...byLathe,
    reason: `${classification.level}: ${classification.reason}`,
  });
  const { allowed, reason } = gate(classified);
  const gated = move(classified, allowed ? 'approved' : 'awaiting_approval', { ...byLathe, reason });
  const saidYes = !allowed && payload.type === 'task' && payload.flags.yes && mayApproveUnseen(gated).allowed;
  return saidYes ? move(gated, 'approved', { ...cause, reason: '--yes' }) : gated;
}

export function move(intent: Intent, to: State, cause: Cause): Intent {
  if (!canMove(intent.state, to)) throw new InvalidTransition(intent.state, to);
  return { ...intent, state: to, log: [...intent.log, logEntry(intent.state, to, cause)] };
}

export function lastTransition({ log }: Intent): Transition {
  return log.reduce((_, latest) => latest);
}

export function byLastChange(intents: Intent[]): Intent[] {
  return intents.toSorted((a, b) => lastTransition(a).timestamp.localeCompare(lastTransition(b).timestamp));
}

/** A person, or `LATHE` when the gate needed none. */
export function approverOf({ log }: Intent): string | undefined {
  return log.find(({ to }) => to === 'approved')?.actor;
}

export function expiryOf(intent: Intent): Date | undefined {
  if (!waitsForPerson(intent.state)) return undefined;
  const since = Date.parse(lastTransition(intent).timestamp);
  return new Date(since + intent.payload.policy.approval.expires_hours * HOUR_MS);
}

/** A task whose patch is held ends with the request to publish it, which stops waiting once it is approved. */
function ownExpiryOf(intent: Intent): Date | undefined {
  return intent.state === 'blocked' ? undefined : expiryOf(intent);
}

export function expireIfDue(intent: Intent, now: Date): Intent {
  const expiry = ownExpiryOf(intent);
  if (!expiry || expiry > now) return intent;
  const reason = `it had waited for ${intent.payload.policy.approval.expires_hours} hours`;
  return move(intent, 'canceled', { actor: LATHE, reason, at: now });
}

export function awaitsArchive({ state, run }: Intent): boolean {
  return run !== undefined && state !== 'running' && run.report?.archival.kind !== 'archived';
}

/** When upkeep should next look at the Intent, if ever. */
export function alarmOf(intent: Intent, now: Date): Date | undefined {
  if (isUnderWay(intent.state) && intent.payload.type === 'task') {
    // Ever less often, since GitHub allows an App about 500 writes an hour.
    return new Date(now.getTime() + Math.min(Math.max(msInState(intent, now) / 8, PROGRESS_MS), MINUTE_MS));
  }
  return awaitsArchive(intent) ? nextTry(intent, now) : ownExpiryOf(intent);
}

/** Backs off from a minute to an hour, as the Intent's last transition recedes. */
export function nextTry(intent: Intent, now: Date): Date {
  return new Date(now.getTime() + Math.min(Math.max(msInState(intent, now), MINUTE_MS), HOUR_MS));
}

export function msInState(intent: Intent, now: Date): number {
  return now.getTime() - Date.parse(lastTransition(intent).timestamp);
}

/** The commit that carries the Intent's check run: it follows Lathe's own push. */
export function checkedCommit({ run, payload, pushedAs }: Intent): string {
  if (payload.target.aside) return payload.target.aside.checkedSha;
  const outcome = run?.report?.outcome;
  return outcome?.kind === 'pushed' ? outcome.commit : (pushedAs ?? payload.headSha);
}

export function stateAfter(outcome: Outcome): State {
  switch (outcome.kind) {
    case 'pushed':
    case 'unchanged':
    case 'already-applied':
    case 'planned':
    case 'answered':
    case 'reviewed':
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

function logEntry(from: State | null, to: State, { actor, reason, at }: Cause): Transition {
  return { from, to, timestamp: at.toISOString(), actor, reason };
}
