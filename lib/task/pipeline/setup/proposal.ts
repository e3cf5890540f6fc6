import { POLICY_PATH } from '../../../domain/policy/policy-problem.ts';
import { type SetupSettings, withSettings } from '../../../domain/policy/setup-settings.ts';
import { changedPaths, type TreePair, treesOfChanges } from '../../../infra/git/diff.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { readFiles, treeOf } from '../../../infra/git/objects.ts';
import { editTree, file } from '../../../infra/git/trees.ts';
import { type ReportedSettings, settingsReported } from '../../runners/settings-result.ts';
import { judgePatch, noPatch, type Patch } from '../produce/patch.ts';
import type { Work } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';

/** Lathe writes the file itself, so nothing else that the agent says or edits reaches it. With no settings, the last ones stand. */
export async function takeProposal(
  task: Task,
  ports: TaskPorts,
  reported: ReportedSettings | undefined,
  before: Work | undefined,
): Promise<Patch> {
  const change = reported
    ? await changeOfSettings(ports.mirror, task.source.trunk.sha, settingsReported(reported))
    : before?.change;
  return change ? judgePatch(task, ports, { change, dropped: [] }) : noPatch({ kind: 'unchanged' });
}

/** Empty if there is none. */
export async function policyFileIn(mirror: Mirror, tree: string): Promise<string> {
  const [content = ''] = await readFiles(mirror, [`${tree}:${POLICY_PATH}`]);
  return content.toString();
}

async function changeOfSettings(
  mirror: Mirror,
  commit: string,
  settings: Partial<SetupSettings>,
): Promise<TreePair | undefined> {
  const present = await policyFileIn(mirror, commit);
  const proposed = withSettings(present, settings);
  if (proposed === present) return undefined;
  const before = await treeOf(mirror, commit);
  const after = await editTree(mirror, before, [file(POLICY_PATH, proposed)]);
  return treesOfChanges(mirror, await changedPaths(mirror, { before, after }));
}
