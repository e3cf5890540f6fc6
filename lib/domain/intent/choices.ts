import { BUTTON_ACTIONS } from '../commands/command.ts';
import type { ControlCommand } from '../commands/control.ts';
import type { Caller } from './callers.ts';
import { type Intent, isTask } from './intent.ts';
import { objectionTo } from './objection.ts';
import { type Approver, asApprover } from './requester.ts';
import type { State } from './states.ts';

export const CHOICES = [...BUTTON_ACTIONS, 'answer', 'steer'] as const;

/** What only a free-form Intent's caller does. */
export const CALLER_REPORTS = {
  start: { from: 'approved', to: 'running' },
  complete: { from: 'running', to: 'completed' },
  fail: { from: 'running', to: 'failed' },
} as const satisfies Record<string, { from: State; to: State }>;
export type CallerReport = keyof typeof CALLER_REPORTS;

interface ApiObjection {
  code: 'INVALID_STATE_TRANSITION' | 'INVALID_STATE' | 'FORBIDDEN';
  reason: string;
}

export function isCallerReport(action: string): action is CallerReport {
  return Object.hasOwn(CALLER_REPORTS, action);
}

/** Why a caller may not do this now, as far as the Intent itself tells, in the API's words. */
export function apiObjectionTo(
  action: ControlCommand | CallerReport,
  intent: Intent,
  caller: Caller,
): ApiObjection | undefined {
  const by = asApprover(caller);
  if (by.role === 'none') return forbidden('a viewer changes nothing');
  if (isCallerReport(action)) return objectionToReport(action, intent, by);
  if (action === 'retry' && !isTask(intent)) return invalid('only a task can be retried');
  const objection = objectionTo(action, intent, by);
  if (!objection) return undefined;
  const { kind, reason } = objection;
  if (kind === 'wrong-state' || kind === 'unnamed-patch') return wrongState(intent);
  if (kind === 'undeliverable') return invalid(`${reason}, so the message was not delivered`);
  if (kind !== 'not-allowed')
    return invalid(kind === 'retried' ? `it was retried as ${intent.retriedAs}` : reason);
  const needsAdmin = intent.classification.level === 'dangerous' && by.role !== 'admin';
  return forbidden(needsAdmin ? 'a dangerous Intent needs an admin token' : reason);
}

export function choicesFor(intent: Intent, caller: Caller): (typeof CHOICES)[number][] {
  return CHOICES.filter((choice) => !apiObjectionTo(choice, intent, caller));
}

function objectionToReport(report: CallerReport, intent: Intent, by: Approver): ApiObjection | undefined {
  if (intent.payload.type !== 'free-form') return invalid('Lathe carries it out itself');
  if (intent.state !== CALLER_REPORTS[report].from) return wrongState(intent);
  if (by.actor === intent.requester || by.role === 'admin') return undefined;
  return forbidden('only the token that proposed it, or an admin, carries it out');
}

function wrongState({ state, run }: Intent): ApiObjection {
  const hint = state === 'blocked' ? `, and its patch waits in ${run?.gateId}` : '';
  return { code: 'INVALID_STATE_TRANSITION', reason: `it is ${state}${hint}` };
}

const invalid = (reason: string): ApiObjection => ({ code: 'INVALID_STATE', reason });
const forbidden = (reason: string): ApiObjection => ({ code: 'FORBIDDEN', reason });
