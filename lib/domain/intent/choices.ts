import { actorOf, type Caller, roleAtGate } from './callers.ts';
import { mayApprove } from './gate.ts';
import { hasSubject, type Intent, isTask } from './intent.ts';
import { canMove, isFinished } from './states.ts';

export const CHOICES = ['approve', 'reject', 'cancel', 'retry', 'answer'] as const;
export type Choice = (typeof CHOICES)[number];

/** What only a free-form Intent's caller does. */
export const REPORTS = ['start', 'complete', 'fail'] as const;
export type CallerReport = (typeof REPORTS)[number];

export interface Objection {
  code: 'INVALID_STATE_TRANSITION' | 'INVALID_STATE' | 'FORBIDDEN';
  reason: string;
}

/** The state that each needs. Stricter than the state machine, in which an answer and a start are one move. */
const FROM: Record<Choice | CallerReport, (intent: Intent) => boolean> = {
  approve: ({ state }) => state === 'awaiting_approval',
  reject: ({ state }) => state === 'awaiting_approval',
  cancel: ({ state }) => canMove(state, 'canceled'),
  retry: ({ state }) => isFinished(state),
  answer: ({ state }) => state === 'waiting_for_input',
  start: ({ state }) => state === 'approved',
  complete: ({ state }) => state === 'running',
  fail: ({ state }) => state === 'running',
};

/** Why a caller of the API may not do this now, as far as the Intent itself tells. */
export function objectionTo(
  action: Choice | CallerReport,
  intent: Intent,
  caller: Caller,
): Objection | undefined {
  const { actor } = actorOf(caller);
  const role = roleAtGate(caller.role);
  const isReport = REPORTS.some((report) => report === action);
  if (role === 'none') return { code: 'FORBIDDEN', reason: 'a viewer changes nothing' };
  if (isReport && intent.payload.type !== 'free-form') return invalid('Lathe carries it out itself');
  if (action === 'retry' && !isTask(intent)) return invalid('only a task can be retried');
  if (!FROM[action](intent))
    return { code: 'INVALID_STATE_TRANSITION', reason: `it is ${intent.state}${hintFor(intent)}` };
  if (action === 'retry' && intent.retriedAs) return invalid(`it was retried as ${intent.retriedAs}`);
  if (action === 'cancel' && intent.state === 'running' && intent.run?.isPublishing)
    return invalid('it is being pushed');
  if (isReport && actor !== intent.requester && role !== 'admin')
    return { code: 'FORBIDDEN', reason: 'only the token that proposed it, or an admin, carries it out' };
  if (action !== 'approve' && action !== 'answer') return undefined;
  if (intent.classification.level === 'dangerous' && role !== 'admin')
    return { code: 'FORBIDDEN', reason: 'a dangerous Intent needs an admin token' };
  const { allowed, reason } = mayApprove(intent, actor, role);
  return allowed ? undefined : { code: 'FORBIDDEN', reason };
}

export function choicesFor(intent: Intent, caller: Caller): Choice[] {
  return CHOICES.filter((choice) => !objectionTo(choice, intent, caller));
}

function invalid(reason: string): Objection {
  return { code: 'INVALID_STATE', reason };
}

function hintFor(intent: Intent): string {
  return hasSubject(intent) && intent.state === 'blocked'
    ? `, and its patch waits in ${intent.run?.gateId}`
    : '';
}
