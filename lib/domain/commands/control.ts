import { isFinished, isUnderWay, STATES, type State } from '../intent/states.ts';
import type { Help } from './spec.ts';

/** All that sets apart one command that acts on an Intent, on GitHub and in the API. */
interface ControlSpec {
  help: Help;
  /** Stricter than the state machine, in which an answer and a start are one move. */
  from: State[];
  /** Absent where the Intent stays as it is. */
  to?: State;
  /** Which of a thread's Intents a comment means when it names none. */
  means: 'the-one-that-waits' | 'every-task' | 'the-latest-task' | 'the-one-at-work';
  /** It lets an agent go on, so it needs someone who may approve the request, and a request that still holds. */
  needsApprover?: boolean;
}

/** In the order of `/lathe help`. */
const TABLE = {
  approve: {
    help: { takes: '[id]', does: 'Approves the waiting request, as the **Approve** button does' },
    from: ['awaiting_approval'],
    to: 'approved',
    means: 'the-one-that-waits',
    needsApprover: true,
  },
  reject: {
    help: { takes: '[id] [reason]', does: 'Rejects it' },
    from: ['awaiting_approval'],
    to: 'rejected',
    means: 'the-one-that-waits',
  },
  answer: {
    help: { takes: '[id] <text>', does: "Answers the agent's question" },
    from: ['waiting_for_input'],
    to: 'running',
    means: 'the-one-that-waits',
    needsApprover: true,
  },
  steer: {
    help: { takes: '[id] <text>', does: 'Gives a message to the agent that is at work' },
    from: STATES.filter(isUnderWay),
    means: 'the-one-at-work',
    needsApprover: true,
  },
  cancel: {
    help: { takes: '[id]', does: 'Stops every unfinished request here, or the one named' },
    from: STATES.filter((state) => !isFinished(state)),
    to: 'canceled',
    means: 'every-task',
  },
  retry: {
    help: {
      takes: '[id] [flags]',
      does: 'Repeats the request that ended last. After a cancel or a limit it goes on from the edits so far',
    },
    from: STATES.filter(isFinished),
    means: 'the-latest-task',
  },
} satisfies Record<string, ControlSpec>;

export type ControlCommand = keyof typeof TABLE;

export const CONTROL_SPECS: Record<ControlCommand, ControlSpec> = TABLE;
export const CONTROL_COMMANDS = Object.keys(TABLE) as ControlCommand[];
