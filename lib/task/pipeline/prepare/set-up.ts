import type { Change } from '../../../infra/git/change.ts';
import { putOn } from '../../../infra/git/change.ts';
import type { Dependencies } from '../../dependencies/dependency-manager.ts';
import { commitOfWork, setupToKeep } from '../codebase.ts';
import { isSetup } from '../modes.ts';
import { save } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import { missingToolsError, prerequisitesOf } from './method.ts';
import type { PreparedCheckout } from './prepared.ts';

/** Gets the dependencies that the agent starts with. `change` is its work so far, which may have added some. */
export async function setUp(
  task: Task,
  ports: TaskPorts,
  { method, commitSetups }: Required<Pick<PreparedCheckout, 'method' | 'commitSetups'>>,
  change?: Change,
): Promise<Dependencies> {
  const { mirror, dependencyManager, workspace, redactor } = ports;
  const headSha = task.source.head.sha;
  const codebase = await ports.codebases.at(headSha, commitSetups);
  const missing = await dependencyManager.missingTools(codebase, prerequisitesOf(task, method.checks));
  if (missing.length > 0) throw missingToolsError(missing);

  await save(ports.journal, 'step', 'setup');
  const applied = change && (await putOn(mirror, headSha, change));
  const { step, unresolved = [] } = applied && 'step' in applied ? applied : {};
  const commit = step ? await commitOfWork(mirror, step.after, step) : headSha;
  let dependencies = await dependencyManager.provide(codebase, commit, workspace.sandbox);
  // A manifest may have conflict markers, and the agent needs its tools to resolve them.
  if (dependencies.report.status === 'failed' && unresolved.length > 0)
    dependencies = await dependencyManager.provide(codebase, headSha, workspace.sandbox);
  // Proposed settings are compared with nothing.
  if (!isSetup(task)) ports.baselines.start();
  return {
    ...dependencies,
    report: await setupToKeep(dependencies.report, redactor),
    artifacts: [...dependencies.artifacts, ...method.checks.profiles.flatMap(({ leftovers }) => leftovers)],
  };
}
