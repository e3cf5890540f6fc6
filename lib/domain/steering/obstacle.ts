import { isLearning, runsAgent, runsTrials, type TaskCommand } from '../commands/table.ts';
import { type Intent, isTask } from '../intent/intent.ts';
import { isUnderWay } from '../intent/states.ts';
import { MAX_MESSAGES } from './message.ts';

/** Why an Intent takes no message now, in words for the audit log and the API. */
export const OBSTACLES = {
  'no-agent': 'it has no agent that takes messages',
  unapproved: 'it has not been approved yet',
  asking: 'its agent waits for an answer',
  held: 'its agent has finished, and its patch waits for approval',
  closed: "its agent's last turn is over",
  ended: 'it has ended',
  full: `it has had ${MAX_MESSAGES} messages`,
};
export type Obstacle = keyof typeof OBSTACLES;

/** Whether one agent works on a person's request. Learning and an eval's trials are left to themselves. */
export function hasOwnAgent(command: TaskCommand): boolean {
  return runsAgent(command) && !isLearning(command) && !runsTrials(command);
}

export function obstacleToMessage(intent: Intent): Obstacle | undefined {
  if (!isTask(intent) || !hasOwnAgent(intent.payload.command)) return 'no-agent';
  const { state, run, payload, messages = [] } = intent;
  if (state === 'waiting_for_input') return 'asking';
  if (state === 'blocked') return 'held';
  if (state !== 'awaiting_approval' && !isUnderWay(state)) return 'ended';
  if (payload.inherits?.isFinished) return 'no-agent';
  if (state === 'awaiting_approval') return 'unapproved';
  if (run?.isInboxClosed || run?.gateId || run?.isPublishing) return 'closed';
  return messages.length >= MAX_MESSAGES ? 'full' : undefined;
}
