import type { Intent } from './intent.ts';
import type { State } from './states.ts';

export const RUN_STATUSES = [
  'running',
  'blocked',
  'blocked_waiting_for_user',
  'succeeded',
  'failed',
  'canceled',
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

const BY_STATE: Partial<Record<State, RunStatus>> = {
  blocked: 'blocked',
  waiting_for_input: 'blocked_waiting_for_user',
  completed: 'succeeded',
  failed: 'failed',
  canceled: 'canceled',
};

/** For an Intent that has a run. */
export function runStatusOf({ state }: Intent): RunStatus {
  return BY_STATE[state] ?? 'running';
}
