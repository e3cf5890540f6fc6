export const STATES = [
  'proposed',
  'classified',
  'awaiting_approval',
  'approved',
  'running',
  'waiting_for_input',
  'blocked',
  'completed',
  'failed',
  'rejected',
  'canceled',
] as const;

export type State = (typeof STATES)[number];
export type StateButApproved = Exclude<State, 'approved'>;

const NEXT: Record<State, readonly State[]> = {
  proposed: ['classified', 'canceled'],
  classified: ['awaiting_approval', 'approved', 'canceled'],
  awaiting_approval: ['approved', 'rejected', 'canceled'],
  approved: ['running', 'canceled'],
  running: ['completed', 'failed', 'waiting_for_input', 'blocked', 'canceled'],
  waiting_for_input: ['running', 'failed', 'canceled'],
  blocked: ['running', 'failed', 'canceled'],
  completed: [],
  failed: [],
  rejected: [],
  canceled: [],
};

export function canMove(from: State, to: State): boolean {
  return NEXT[from].includes(to);
}

export function isFinished(state: State): boolean {
  return NEXT[state].length === 0;
}

export function isUnderWay(state: State): boolean {
  return state === 'approved' || state === 'running';
}

/** These wait for a person, hold no worker, and expire. */
export function waitsForPerson(state: State): boolean {
  return state === 'awaiting_approval' || state === 'waiting_for_input' || state === 'blocked';
}

export class InvalidTransition extends Error {
  override name = 'InvalidTransition';
  readonly code = 'INVALID_STATE_TRANSITION';

  constructor(from: State, to: State) {
    super(`An Intent cannot go from ${from} to ${to}`);
  }
}
