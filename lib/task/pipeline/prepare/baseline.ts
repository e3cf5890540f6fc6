import type { CheckRun } from '../../../domain/test-results/results.ts';
import type { Check } from '../../checks/check.ts';
import type { Codebase } from '../../dependencies/codebase.ts';
import type { Baselines, Task, TaskPorts } from '../task.ts';
import { catalogOf, checksOf } from './method.ts';

/** The checks on commits that the agent has not touched. One run works each out once. */
export function openBaselines(task: Task, ports: Omit<TaskPorts, 'baselines'>): Baselines {
  const { mirror, dependencyManager, codebases } = ports;
  const known = new Map<string, Promise<CheckRun>>();

  async function on(
    commit: string,
    run: (codebase: Codebase, checks: Check[]) => Promise<CheckRun>,
  ): Promise<CheckRun> {
    const { commands } = await checksOf(task, mirror, await catalogOf(task, mirror), { trees: [commit] });
    if (commands.length === 0) return { setup: { status: 'none' }, results: [] };
    return run(await codebases.at(commit), commands);
  }

  function of(commit: string): Promise<CheckRun> {
    const baseline =
      known.get(commit) ??
      on(commit, (codebase, checks) => dependencyManager.baseline(codebase, commit, checks));
    known.set(commit, baseline);
    // Whoever asks next meets the error, if it lasts.
    baseline.catch(() => known.delete(commit));
    return baseline;
  }

  return {
    of,
    again: (commit, isWanted = () => true) =>
      on(commit, (codebase, checks) =>
        dependencyManager.check(codebase, commit, checks.filter(isWanted), { goesOnAfterFailure: true }),
      ),
    start() {
      // Without isolation, the agent's tests and these would share ports and temporary files.
      if (ports.workspace.sandbox.isIsolated && !task.isTrial) void of(task.source.head.sha);
    },
    settled: async () => void (await Promise.allSettled(known.values())),
  };
}
