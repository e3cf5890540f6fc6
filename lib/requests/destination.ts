import { NO_BRANCH } from '../intent/drift.ts';
import type { TaskCommand } from '../intent/payload.ts';
import * as replies from '../messages/replies.ts';
import type { Policy } from '../policy/policy.ts';
import { HARNESS_BRANCHES } from '../policy/policy-names.ts';
import type { Context } from './context.ts';
import { Declined } from './declined.ts';
import type { Occasion } from './occasion.ts';
import { readSubject, type Subject } from './subject.ts';

/** What a command comes to where it was written, and the branch that its work would go to. */
export async function destinationOf(
  context: Context,
  { thread, isPullRequest, at }: Occasion,
  asked: TaskCommand,
  { archive: { branch: control } }: Policy,
): Promise<Subject & { command: TaskCommand }> {
  const subject = await readSubject(context, thread, isPullRequest);
  const { isOpen, target, tip } = subject;
  if (!isOpen) throw new Declined('closed', replies.closed(isPullRequest));
  if (!target.isFork && target.headBranch === control)
    throw new Declined('control branch', replies.FROM_CONTROL_BRANCH);
  if (target.baseBranch === control) {
    if (asked !== 'process' && asked !== 'harness')
      throw new Declined('control branch', replies.ONLY_HARNESS_HERE);
    return { ...subject, command: 'harness' };
  }
  if (asked !== 'harness') return { ...subject, command: asked };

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
