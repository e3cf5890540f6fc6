import { excerptOfPatch, fitsGitHub, previewOf } from '../../../domain/messages/text/preview.ts';
import type { Hold } from '../../../domain/outcome/outcome.ts';
import {
  changedPaths,
  type PathChange,
  readableDiff,
  type TreePair,
  treesOfChanges,
} from '../../../infra/git/diff.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { saveDiff } from '../progress.ts';
import type { TaskPorts } from '../task.ts';

/** Saves a held patch for its approver, and says how much of it GitHub can show. */
export async function saveForApproval(
  patch: TreePair,
  causesOfHold: () => Set<string>,
  { mirror, redactor, journal }: TaskPorts,
): Promise<Hold['shown']> {
  const show = async (trees: TreePair): Promise<string> =>
    previewOf(await redactor.redact(await readableDiff(mirror, trees, { everyByte: true })));
  const whole = await show(patch);
  if (fitsGitHub(whole)) {
    await saveDiff(journal, whole);
    return undefined;
  }
  const causes = causesOfHold();
  const edits = await changedPaths(mirror, patch);
  const first = edits.filter(({ path }) => causes.has(pathText(path)));
  const rest = edits.filter(({ path }) => !causes.has(pathText(path)));
  const nameOf = ({ path }: PathChange): string => redactor.redactQuickly(pathText(path));
  const excerpt = excerptOfPatch(await show(await treesOfChanges(mirror, first)), {
    first: first.map(nameOf),
    rest: rest.map(nameOf),
  });
  await saveDiff(journal, whole, excerpt.text);
  return excerpt.hasCauses ? 'in-part' : 'dashboard-only';
}
