import { Control } from '../../../lib/local/clone/control.ts';
import { type AgentFlags, requireRunner } from '../../../lib/local/create/agent-choice.ts';
import { beginRetry } from '../../../lib/local/create/retry.ts';
import { StoppedRuns } from '../../../lib/local/runs/stopped-runs.ts';
import { runInteractively, type SandboxFlag } from './context.ts';
import type { ExitCode } from './exit.ts';
import type { Invocation } from './invocation.ts';

interface Flags extends SandboxFlag, Pick<AgentFlags, 'runner' | 'model'> {
  budget?: number;
  fresh?: boolean;
}

/** `lathe retry`. A run that began without a sandbox goes on without one. */
export async function retry(at: Invocation, name: string | undefined, flags: Flags): Promise<ExitCode> {
  const { clone } = await Control.open(at.place);
  const stopped = await new StoppedRuns(clone).latest(name);
  const { runner = stopped.task.runner, model, budget: budgetUsd, fresh: isFresh } = flags;
  const sandbox = flags.sandbox && stopped.sandbox !== 'none';
  return runInteractively(at, { sandbox }, async ({ project, resources, agent }) => {
    await requireRunner(runner, agent);
    return beginRetry(project, resources, stopped, { runner, model, budgetUsd, isFresh });
  });
}
