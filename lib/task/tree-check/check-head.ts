import { withFewOutputs } from '../../domain/outcome/tree-check.ts';
import { catalogOf } from '../pipeline/prepare/method.ts';
import { fetchSource } from '../pipeline/prepare/prepare.ts';
import { emptyWork } from '../pipeline/produce/collect.ts';
import { type Draft, save } from '../pipeline/progress.ts';
import type { Task, TaskPorts } from '../pipeline/task.ts';
import { checkTree } from './check-tree.ts';

/** The whole work of a task that tries a pull request's own settings on its head. */
export async function checkHead(task: Task, ports: TaskPorts, startedAt: number): Promise<Draft> {
  const { mirror, codebases, journal } = ports;
  await fetchSource(task.source, mirror);
  const tree = {
    ...(await codebases.at(task.source.head.sha)),
    policy: { ...task.policy, ...task.tried },
    defaultBranch: { sha: task.source.trunk.sha, policy: task.policy },
    profiles: (await catalogOf(task, mirror)).profiles,
  };
  await save(journal, 'step', 'verifying');
  const check = withFewOutputs(await checkTree(tree, ports));
  const { work, diff } = await emptyWork(task, ports, { kind: 'checked', check }, startedAt);
  return { work: { ...work, setup: check.setup }, diff };
}
