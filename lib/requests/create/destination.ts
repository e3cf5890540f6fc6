import { COMMAND_SPECS, isLearning, type TaskCommand } from '../../domain/commands/table.ts';
import type { Declined } from '../../domain/intent/declined.ts';
import { NO_BRANCH } from '../../domain/intent/drift.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { HARNESS_BRANCHES, SETUP_BRANCH } from '../../domain/policy/policy-names.ts';
import type { RequestOrigin } from '../origin.ts';
import type { Subject } from '../subject.ts';

/** What a command comes to where it was written, and the branch that its work would go to. */
export type Destination = Pick<Subject, 'tip' | 'target' | 'repository'> & { command: TaskCommand };

export function destinationOf(
  command: TaskCommand,
  { isOpen, target, tip, repository }: Subject,
  { thread, at }: Pick<RequestOrigin, 'thread' | 'at'>,
  { archive: { branch: control } }: Policy,
): Destination | Declined {
  const { only, editsHarnessPulls, result } = COMMAND_SPECS[command];
  const here = { command, tip, target, repository };
  if (isLearning(command)) {
    if (target.isFork) return { declined: 'fork' };
    return { ...here, target: { ...target, baseBranch: repository.defaultBranch } };
  }
  if (result === 'policy-pull') {
    const branches = { headBranch: SETUP_BRANCH, baseBranch: repository.defaultBranch };
    // The agent starts from the default branch, even if there is an earlier proposal to add to.
    const aside = { checkedSha: tip, outlivesThread: true };
    return { ...here, tip: NO_BRANCH, target: { ...target, ...branches, aside } };
  }
  if (!isOpen) return { declined: 'closed', isPullRequest: target.kind === 'pr' };
  if (!target.isFork && target.headBranch === control) return { declined: 'control branch', as: 'head' };
  if (target.baseBranch === control) {
    if (target.kind === 'task') return { declined: 'control branch', as: 'base of a direct task' };
    if (only === 'against-the-control-branch') return here;
    return editsHarnessPulls ? { ...here, command: 'harness' } : { declined: 'control branch', as: 'base' };
  }
  if (only === 'against-the-control-branch') return { declined: 'not against the control branch' };
  if (result !== 'harness-pull') return here;

  // One topic to a pull request, so each request gets a branch of its own.
  const headBranch = `${HARNESS_BRANCHES}/${thread.number}-${at.toISOString().replace(/\D/g, '')}`;
  const aside = { checkedSha: tip };
  return { ...here, tip: NO_BRANCH, target: { ...target, headBranch, baseBranch: control, aside } };
}
