import { CONTROL_SPECS, type ControlCommand } from '../commands/control.ts';
import { OBSTACLES, obstacleToMessage } from '../steering/obstacle.ts';
import { mayApprove } from './gate.ts';
import type { Intent } from './intent.ts';
import type { Approver } from './requester.ts';

/** Why an Intent cannot be acted on so. Each way in has its own words for a `kind`. `reason` is for the audit log. */
export interface Objection {
  kind:
    | 'wrong-state'
    | 'unnamed-patch'
    | 'retried'
    | 'being-pushed'
    | 'not-allowed'
    | 'not-shown'
    | 'not-asked'
    | 'too-long'
    | 'stale-answer'
    | 'unnamed-answer'
    | 'undeliverable'
    | 'lapsed';
  reason: string;
}

/** The rules that the Intent alone settles. They are the same for a comment, a button and the API. */
export function objectionTo(action: ControlCommand, intent: Intent, by: Approver): Objection | undefined {
  const { state, run, retriedAs } = intent;
  const { from, needsApprover } = CONTROL_SPECS[action];
  if (action === 'approve' && state === 'blocked' && run?.gateId)
    return { kind: 'unnamed-patch', reason: 'it does not name the patch' };
  const obstacle = action === 'steer' && obstacleToMessage(intent);
  if (obstacle) return { kind: 'undeliverable', reason: OBSTACLES[obstacle] };
  if (!from.includes(state)) return { kind: 'wrong-state', reason: `it is ${state}` };
  if (action === 'retry' && retriedAs) return { kind: 'retried', reason: 'retried before' };
  if (state === 'running' && run?.isPublishing) return { kind: 'being-pushed', reason: 'it is being pushed' };
  if (!needsApprover) return undefined;
  const { allowed, reason } = mayApprove(intent, by);
  return allowed ? undefined : { kind: 'not-allowed', reason };
}
