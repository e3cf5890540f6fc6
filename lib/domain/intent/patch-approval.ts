import type { Outcome } from '../outcome/outcome.ts';
import type { SubjectIntent, TaskIntent } from './intent.ts';
import { type Cause, lastTransition, move, moveByLathe, propose } from './lifecycle.ts';
import { isFinished } from './states.ts';

/** The publish Intent for a held patch. It is the task's requester who asks. */
export function proposePublishing(
  id: string,
  task: TaskIntent,
  held: Extract<Outcome, { kind: 'held' }>,
  at: Date,
): SubjectIntent {
  const { thread, inlineThread, repository, target, policy } = task.payload;
  const { hold, digest, onto: headSha, isNewBranch } = held;
  const frozen = { thread, inlineThread, repository, target, policy, headSha, isNewBranch };
  const payload = { type: 'publish', command: 'publish', ...frozen, taskId: task.id, digest, hold } as const;
  return propose(id, payload, { actor: task.requester, reason: `the patch of ${task.id}`, at });
}

/** A task ends with the request to publish its patch. */
export function taskAfter(gate: SubjectIntent, task: SubjectIntent): SubjectIntent {
  if (task.state !== 'blocked' || task.run?.gateId !== gate.id || !isFinished(gate.state)) return task;
  return move(task, gate.state === 'rejected' ? 'failed' : 'canceled', lastCause(gate));
}

/** And the request to publish ends when its task does, or holds another patch. */
export function gateAfter(task: SubjectIntent, gate: SubjectIntent): SubjectIntent {
  if (isFinished(gate.state) || (!isFinished(task.state) && task.run?.gateId === gate.id)) return gate;
  const cause = lastCause(task);
  if (task.state === 'blocked')
    return moveByLathe(gate, 'canceled', 'the patch was no longer the one shown', cause.at);
  const outcome = task.run?.report?.outcome;
  const to = gate.state === 'running' && task.state !== 'approved' ? task.state : 'canceled';
  const ended = move(gate, to, cause);
  return { ...ended, pushedAs: outcome?.kind === 'pushed' ? outcome.commit : undefined };
}

function lastCause(intent: SubjectIntent): Cause {
  const { actor, onBehalfOf, reason, isReasonPublic, timestamp } = lastTransition(intent);
  return { actor, onBehalfOf, reason, isReasonPublic, at: new Date(timestamp) };
}
