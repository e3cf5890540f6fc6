import type { Thread } from '../../domain/intent/intent.ts';
import {
  failedPolicyCheck,
  MISNAMED_POLICY,
  POLICY_CHECK_NAME,
  type PolicyTrouble,
  passedPolicyCheck,
} from '../../domain/messages/policy.ts';
import { describeProblem, MISNAMED_POLICY_PATH, POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { Annotation, CheckRunContent } from '../../infra/github/github.ts';
import type { Context } from '../context.ts';
import { findPolicy } from '../read-policy.ts';
import { MAX_ANNOTATIONS } from './post-review.ts';

const POLICY_CHECK_ID = 'policy';

/** Validates the policy file of a pull request that changes it. Each commit gets one check. */
export async function checkPolicyEdit({ github, settings }: Context, thread: Thread): Promise<void> {
  const client = github.repository(thread.repository);
  const { isOpen, headSha } = await client.pullRequest(thread.number);
  if (!isOpen) return;
  const changed = await client.changedFiles(thread.number);
  const touchesMisnamed = changed.includes(MISNAMED_POLICY_PATH);
  if (!touchesMisnamed && !changed.includes(POLICY_PATH)) return;
  const key = { name: POLICY_CHECK_NAME, headSha, externalId: POLICY_CHECK_ID };
  if ((await client.ownCheckRuns(key)).length > 0) return;

  const found = await findPolicy(client, settings, headSha);
  const verdict: Omit<CheckRunContent, 'buttons'> =
    'trouble' in found
      ? { state: 'failure', ...failedPolicyCheck(found.trouble), annotations: annotationsOf(found.trouble) }
      : { state: 'success', ...passedPolicyCheck({ hasFile: found.hasFile, touchesMisnamed }) };
  await client.createCheckRun(key, { ...verdict, buttons: [] });
}

function annotationsOf(trouble: PolicyTrouble): Annotation[] {
  if (trouble.kind === 'unreadable') return [];
  if (trouble.kind === 'misnamed') return [failureAt(MISNAMED_POLICY_PATH, 1, MISNAMED_POLICY)];
  return trouble.problems
    .slice(0, MAX_ANNOTATIONS)
    .map((problem) => failureAt(POLICY_PATH, problem.line, describeProblem(problem)));
}

function failureAt(path: string, line: number, message: string): Annotation {
  return { path, startLine: line, endLine: line, level: 'failure', message };
}
