import { hasCommit } from '../../../infra/git/objects.ts';
import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';
import { takeConversation } from '../../runners/conversation.ts';
import { contentFor } from '../prepare/content.ts';
import { prepareCheckout } from '../prepare/prepared-checkout.ts';
import type { Task, TaskPorts } from '../task.ts';
import { answersSoFar, earlierMsOf, type Session, type Turn } from './agent-session.ts';
import type { TurnNote } from './unsaved-note.ts';

/**
 * The session in an unsaved sandbox, as if its agent had just been stopped. What only the process knew is gone: the
 * transcript and the time. Undefined if what the agent began from is no longer known.
 */
export async function sessionIn(
  note: TurnNote,
  sandbox: Sandbox,
  { task, ports, turn }: { task: Task; ports: TaskPorts; turn: Turn },
): Promise<Session | undefined> {
  const { mirror } = ports;
  const { commit, startTree, files, dependencies, sessionId = 'unknown' } = note;
  const soFar = turn.paused?.work ?? turn.before;
  const { prepared, method } = await prepareCheckout(task, mirror, soFar);
  // Another version of Lathe may have prepared other files, and that difference is no edit of the agent's.
  if (!(await hasCommit(mirror, commit))) return undefined;
  const checkout = { ...prepared.checkout, commit };
  // The agent's work is worth more than its memory of it.
  const conversation = await takeConversation(sandbox, task.runner, sessionId).catch(() => undefined);
  const output = { argv: [], events: [], transcripts: {}, wasResumed: false };
  return {
    run: { ...output, ending: { kind: 'aborted' }, sessionId, conversation },
    prepared: { ...prepared, checkout, startTree },
    // Also after a cancel, since the agent's edits are told from the submodules' own files by this.
    content: await contentFor(
      task,
      { ...ports, signal: new AbortController().signal },
      { ...prepared, checkout },
    ),
    method,
    files,
    dependencies: dependencies && { report: dependencies.report, artifacts: dependencies.leftovers },
    answers: answersSoFar(task, turn.before),
    heard: soFar?.heard,
    earlierMs: earlierMsOf(turn),
    isRepair: turn.failed !== undefined,
    blocked: soFar?.blocked ?? [],
    agentMs: 0,
  };
}
