import type { RunnerName } from '../../util/settings/runner-names.ts';
import type { Settings } from '../../util/settings/settings.ts';
import type { Policy } from './policy.ts';

export interface RunLimits {
  budgetUsd: number;
  timeoutMs: number;
  patchBytes: number;
}

/** The repository's limits, lowered to the operator's ceilings. */
export function runLimits(
  policy: Policy,
  runner: RunnerName,
  { ceilings, agent }: Pick<Settings, 'ceilings' | 'agent'>,
): RunLimits {
  return {
    budgetUsd: Math.min(policy.limits.budget_usd, ceilings.budgetUsd ?? Infinity),
    timeoutMs: Math.min(policy.limits.timeout_minutes * 60, agent.timeoutSeconds[runner] ?? Infinity) * 1000,
    patchBytes: ceilings.patchBytes,
  };
}
