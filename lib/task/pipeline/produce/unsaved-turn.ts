import { hasCommit } from '../../../infra/git/objects.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { prepareCheckout } from '../prepare/prepared-checkout.ts';
import type { Task, TaskPorts } from '../task.ts';
import { answersSoFar, type Session, type Turn } from './agent-session.ts';
import type { LeftBox } from './unsaved-note.ts';

/**
 * The session in a left box, as if its agent had just been stopped. What only the process knew is gone: the
 * transcript and the time. Undefined if what the agent began from is no longer known.
 */
export async function sessionIn(
  left: LeftBox,
  workspace: Workspace,
  { task, ports, turn }: { task: Task; ports: TaskPorts; turn: Turn },
): Promise<Session | undefined> {
  const { mirror } = ports;
  const { commit, startTree, files, dependencies, sessionId = 'unknown' } = left.note;
  const soFar = turn.paused?.work ?? turn.before;
  const earlier = { earlierWork: soFar?.change, ignored: soFar?.records.ignored };
  const { prepared, method } = await prepareCheckout(task, mirror, earlier);
  // Another version of Lathe may have prepared other files, and that difference is no edit of the agent's.
  if (!(await hasCommit(mirror, commit))) return undefined;
  const checkout = { ...prepared.checkout, commit };
  const conversation = await left.readConversation(workspace.boxFor(checkout), task.runner);
  const output = { argv: [], events: [], transcripts: {}, wasResumed: false };
  return {
    run: { ...output, ending: { kind: 'aborted' }, sessionId, conversation },
    prepared: { ...prepared, checkout, startTree },
    ...{ method, dependencies, files },
    answers: answersSoFar(task, turn.before),
    isRepair: turn.failed !== undefined,
    blocked: soFar?.blocked ?? [],
    agentMs: 0,
  };
}
