import { COMMAND_SPECS, isLearning, type TaskCommand } from '../../domain/commands/table.ts';
import { NO_BRANCH } from '../../domain/intent/drift.ts';
import type { DirectTask } from '../../domain/intent/payload.ts';
import * as replies from '../../domain/messages/replies.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { HARNESS_BRANCHES } from '../../domain/policy/policy-names.ts';
import type { ReadingContext } from '../context.ts';
import type { RequestOrigin } from '../origin.ts';
import { readDirectSubject, readSubject, type Subject } from '../subject.ts';
import { Declined } from './declined.ts';

/** What a command comes to where it was written, and the branch that its work would go to. */
export async function destinationOf(
  context: ReadingContext,
  { thread, isPullRequest, at }: Pick<RequestOrigin, 'thread' | 'isPullRequest' | 'at'>,
  { command: asked, direct }: { command: TaskCommand; direct?: DirectTask },
  { archive: { branch: control } }: Policy,
): Promise<Subject & { command: TaskCommand }> {
  const subject = await (thread.slug
    ? readDirectSubject(context, thread, direct?.baseBranch)
    : readSubject(context, thread, isPullRequest));
  const { isOpen, target, tip } = subject;
  const spec = COMMAND_SPECS[asked];
  if (isLearning(asked)) {
    if (target.isFork) throw new Declined('fork', replies.NO_LEARNING_FROM_FORKS);
    const baseBranch = subject.repository.defaultBranch;
    return { ...subject, command: asked, baseBranch, target: { ...target, baseBranch } };
  }
  if (!isOpen) throw new Declined('closed', replies.closed(isPullRequest));
  if (!target.isFork && target.headBranch === control)
    throw new Declined('control branch', replies.FROM_CONTROL_BRANCH);
  if (target.baseBranch === control) {
    if (direct) throw new Declined('control branch', replies.ONTO_CONTROL_BRANCH);
    if (spec.only === 'against-the-control-branch') return { ...subject, command: asked };
    if (!spec.editsHarnessPulls) throw new Declined('control branch', replies.ONLY_HARNESS_HERE);
    return { ...subject, command: 'harness' };
  }
  if (spec.only === 'against-the-control-branch')
    throw new Declined('not against the control branch', replies.EVAL_ELSEWHERE);
  if (spec.result !== 'harness-pull') return { ...subject, command: asked };

  // One topic to a pull request, so each request gets a branch of its own.
  const headBranch = `${HARNESS_BRANCHES}/${thread.number}-${at.toISOString().replace(/\D/g, '')}`;
  const aside = { checkedSha: tip };
  return {
    ...subject,
    command: asked,
    tip: NO_BRANCH,
    baseBranch: control,
    target: { ...target, headBranch, baseBranch: control, aside },
  };
}
