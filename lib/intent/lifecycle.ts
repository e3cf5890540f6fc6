import type { Outcome } from '../outcome/outcome.ts';
import { classify } from './classify.ts';
import { gate } from './gate.ts';
import { type Intent, LATHE, type TaskPayload, type Transition } from './intent.ts';
import { canMove, InvalidTransition, type State, waitsForPerson } from './states.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export interface Cause {
  actor: string;
  reason: string;
  at: Date;
}

/** Takes a new request through classification and the gate. */
export function propose(id: string, payload: TaskPayload, cause: Cause): Intent {
  const classification = classify(payload.command);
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
  return move(classified, allowed ? 'approved' : 'awaiting_approval', { ...byLathe, reason });
}

export function move(intent: Intent, to: State, cause: Cause): Intent {
  if (!canMove(intent.state, to)) throw new InvalidTransition(intent.state, to);
  return { ...intent, state: to, log: [...intent.log, logEntry(intent.state, to, cause)] };
}

export function lastTransition({ log }: Intent): Transition {
  return log.reduce((_, latest) => latest);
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

export function expireIfDue(intent: Intent, now: Date): Intent {
  const expiry = expiryOf(intent);
  if (!expiry || expiry > now) return intent;
  const reason = `it had waited for ${intent.payload.policy.approval.expires_hours} hours`;
  return move(intent, 'canceled', { actor: LATHE, reason, at: now });
}

export function awaitsArchive({ state, run }: Intent): boolean {
  return run !== undefined && state !== 'running' && run.report?.archival.kind !== 'archived';
}

/** When upkeep should next look at the Intent, if ever. */
export function alarmOf(intent: Intent, now: Date): Date | undefined {
  return awaitsArchive(intent) ? nextTry(intent, now) : expiryOf(intent);
}

/** Backs off from a minute to an hour, as the Intent's last transition recedes. */
export function nextTry(intent: Intent, now: Date): Date {
  return new Date(now.getTime() + Math.min(Math.max(msInState(intent, now), MINUTE_MS), HOUR_MS));
}

export function msInState(intent: Intent, now: Date): number {
  return now.getTime() - Date.parse(lastTransition(intent).timestamp);
}

/** The commit that carries the Intent's check run: it follows Lathe's own push. */
export function checkedCommit({ run, payload }: Intent): string {
  const outcome = run?.report?.outcome;
  return outcome?.kind === 'pushed' ? outcome.commit : payload.headSha;
}

export function stateAfter(outcome: Outcome): State {
  switch (outcome.kind) {
    case 'pushed':
    case 'unchanged':
    case 'already-applied':
      return 'completed';
    case 'handed-over':
      // A patch is all that a fork is promised.
      return outcome.obstacle === 'fork' ? 'completed' : 'failed';
    case 'held':
      return 'blocked';
    case 'canceled':
      return 'canceled';
    default:
      return 'failed';
  }
}

function logEntry(from: State | null, to: State, { actor, reason, at }: Cause): Transition {
  return { from, to, timestamp: at.toISOString(), actor, reason };
}
