import { type BriefFacts, brief } from '../produce/brief.ts';
import type { Task } from '../task.ts';

export type TaskFiles = Record<'task.json' | 'brief.md' | 'invocation.json', string>;

/** What `.lathe/` holds in the workspace. The brief is also the prompt. */
export function taskFiles(task: Task, workspace?: BriefFacts): TaskFiles {
  const { source, limits } = task;
  return {
    'task.json': json({
      schema_version: 1,
      source: sourceRecord(task),
      worktree: workspace && { path: workspace.paths.workspace, branch: workspace.prepared.checkout.branch },
      transfer_filter: { file: '.latheignore', policy_source: `${source.base.sha}:.latheignore` },
    }),
    'brief.md': brief(task, workspace),
    'invocation.json': json({
      schema_version: 1,
      run_id: task.runId,
      mode: task.mode,
      requester: task.requester,
      approver: task.approver,
      runner: task.runner,
      model: task.model ?? null,
      limits: { budget_usd: limits.budgetUsd, timeout_seconds: limits.timeoutMs / 1000 },
    }),
  };
}

export function sourceRecord({ source, input }: Task): Record<string, string> {
  const { type, id, url, base, head } = source;
  return { type, id, title: input.title, url, base_branch: base.branch, head_branch: head.branch };
}

export function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
