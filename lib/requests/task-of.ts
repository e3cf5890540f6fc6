import { type Intent, LATHE, subjectOf } from '../intent/intent.ts';
import { approverOf } from '../intent/lifecycle.ts';
import { keepsTranscripts } from '../policy/policy.ts';
import type { Source, Task } from '../task/task.ts';

export function sourceOf(intent: Intent): Source {
  const { thread, pull, headSha, baseSha, harnessSha, policy } = intent.payload;
  return {
    type: 'pr',
    id: String(thread.number),
    subject: subjectOf(intent),
    url: pull.url,
    head: { sha: headSha, ref: `refs/pull/${thread.number}/head`, branch: pull.headBranch },
    base: { sha: baseSha, branch: pull.baseBranch },
    isFork: pull.isFork,
    control: { sha: harnessSha, branch: policy.archive.branch },
  };
}

/** The Intent in the pipeline's terms. */
export function taskOf(intent: Intent, runId: string): Task {
  const { command, input, runner, model, limits, policy, repository } = intent.payload;
  return {
    runId,
    mode: command,
    source: sourceOf(intent),
    input,
    runner,
    model,
    limits,
    policy,
    keepsTranscripts: keepsTranscripts(policy, repository.isPrivate),
    requester: intent.requester,
    approver: approverOf(intent) ?? LATHE,
  };
}
