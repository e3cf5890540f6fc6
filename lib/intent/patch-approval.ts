import type { Outcome } from '../outcome/outcome.ts';
import { type Intent, LATHE, type TaskIntent } from './intent.ts';
import { lastTransition, move, propose } from './lifecycle.ts';
import { isFinished } from './states.ts';

/** The publish Intent for a held patch. It is the task's requester who asks. */
export function proposePublishing(
  id: string,
  task: TaskIntent,
  held: Extract<Outcome, { kind: 'held' }>,
  at: Date,
): Intent {
  const { thread, inlineThread, repository, target, policy } = task.payload;
  const { hold, digest, onto: headSha, isNewBranch } = held;
  const frozen = { thread, inlineThread, repository, target, policy, headSha, isNewBranch };
  const payload = { type: 'publish', command: 'publish', ...frozen, taskId: task.id, digest, hold } as const;
  return propose(id, payload, { actor: task.requester, reason: `the patch of ${task.id}`, at });
}

/** A task ends with the request to publish its patch. */
export function taskAfter(gate: Intent, task: Intent): Intent {
  if (task.state !== 'blocked' || task.run?.gateId !== gate.id || !isFinished(gate.state)) return task;
  const { actor, reason, timestamp } = lastTransition(gate);
  return move(task, gate.state === 'rejected' ? 'failed' : 'canceled', {
    actor,
    reason,
    at: new Date(timestamp),
  });
}

/** And the request to publish ends when its task does, or holds another patch. */
export function gateAfter(task: Intent, gate: Intent): Intent {
  if (isFinished(gate.state) || (!isFinished(task.state) && task.run?.gateId === gate.id)) return gate;
  const { actor, reason, timestamp } = lastTransition(task);
  const cause = { actor, reason, at: new Date(timestamp) };
  if (task.state === 'blocked') {
    return move(gate, 'canceled', {
      ...cause,
      actor: LATHE,
      reason: 'the patch was no longer the one shown',
    });
  }
  const outcome = task.run?.report?.outcome;
  const ended = move(gate, gate.state === 'running' ? task.state : 'canceled', cause);
  return { ...ended, pushedAs: outcome?.kind === 'pushed' ? outcome.commit : undefined };
}
