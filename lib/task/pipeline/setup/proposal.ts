import type { Wording } from '../../../domain/outcome/wording.ts';
import { type SetupSettings, withSettings } from '../../../domain/policy/setup-settings.ts';
import { changedPaths, type TreePair, treesOfChanges } from '../../../infra/git/diff.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { treeOf } from '../../../infra/git/objects.ts';
import { type ReportedSettings, settingsReported } from '../../runners/settings-result.ts';
import { judgePatch, noPatch, type Patch } from '../produce/patch.ts';
import type { Work } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import { policyFileIn, withPolicyFile } from './policy-file.ts';

const TITLE = "Set up Lathe's verification";

export const PROPOSAL_WORDING: Wording = {
  title: TITLE,
  commitMessage: `${TITLE}\n\nLathe ran these settings on the default branch, in a clean sandbox, and they passed.`,
};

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

async function changeOfSettings(
  mirror: Mirror,
  commit: string,
  settings: Partial<SetupSettings>,
): Promise<TreePair | undefined> {
  const present = await policyFileIn(mirror, commit);
  const proposed = withSettings(present, settings);
  if (proposed === present) return undefined;
  const before = await treeOf(mirror, commit);
  const after = await withPolicyFile(mirror, before, proposed);
  return treesOfChanges(mirror, await changedPaths(mirror, { before, after }));
}
