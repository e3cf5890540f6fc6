import { COMMAND_SPECS, type TaskCommand } from '../../domain/commands/table.ts';
import { NO_BRANCH } from '../../domain/intent/drift.ts';
import type { TaskPayload } from '../../domain/intent/payload.ts';
import * as replies from '../../domain/messages/replies.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { RepositoryClient } from '../../infra/github/github.ts';
import type { Subject } from '../subject.ts';
import { Declined } from './declined.ts';
import { inspectOwnBranches } from './preflight.ts';

/** The commits that a request freezes. A branch that Lathe is to create must be one that it can. */
export async function tipsOf(
  client: RepositoryClient,
  { command, tip, target, repository }: Subject & { command: TaskCommand },
  policy: Policy,
): Promise<Pick<TaskPayload, 'headSha' | 'isNewBranch' | 'baseSha' | 'trunk'>> {
  const baseSha = await client.branchHead(target.baseBranch);
  if (!baseSha) throw new Declined('no base branch', target.aside ? replies.NO_RUNS_YET : replies.NO_BASE);
  const branch = repository.defaultBranch;
  const sha = branch === target.baseBranch ? baseSha : await client.branchHead(branch);
  if (!sha) throw new Declined('no default branch', replies.NO_BASE);
  const isNewBranch = tip === NO_BRANCH;
  if (COMMAND_SPECS[command].result === 'commit' && isNewBranch) {
    const { blockers } = await inspectOwnBranches(client, policy, target.kind === 'task' ? 'task' : 'issue');
    if (blockers.length > 0) throw new Declined('repository not ready', replies.notReady(blockers));
  }
  return { headSha: isNewBranch ? baseSha : tip, isNewBranch, baseSha, trunk: { sha, branch } };
}
