import { isInstruction } from '../../../domain/policy/instruction-paths.ts';
import { patternsIn } from '../../../domain/policy/latheignore.ts';
import { closedFilter, type TransferFilter, transferFilter } from '../../../domain/policy/transfer-filter.ts';
import { changedPaths } from '../../../infra/git/diff.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { readFiles } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { editTree, type TreeEntry } from '../../../infra/git/trees.ts';
import { specOf } from '../../../util/settings/runner-names.ts';
import { besideSkills, readHarness } from '../../harness/materialise.ts';
import { folderOf, isOwn, readLibrary } from '../../harness/skills.ts';
import { harnessFiles, ROOT_NOTES } from '../../instructions/harness-files.ts';
import { notesOf } from '../../instructions/notes.ts';
import { branchCopyOf, displacedBy, placeInstructions } from '../../instructions/placement.ts';
import { feedsInstructions, NO_INSTRUCTIONS, readProjectInstructions } from '../../instructions/project.ts';
import { harnessSkill, projectSkills } from '../../instructions/skills.ts';
import { type FilteredTree, filterTree } from '../../workspace/filtered-tree.ts';
import { hiddenFromHarnessAgent, isClosedToHarnessAgent } from '../improvement.ts';
import { MODES } from '../modes.ts';
import type { Task } from '../task.ts';
import type { View, Views } from './prepared.ts';

export type ViewedTask = Pick<Task, 'source' | 'mode' | 'runId' | 'runner'>;

interface Filters {
  latheignore: string;
  /** What of the branch is kept out of the workspace. */
  hides: TransferFilter;
  /** What does not come back from it. */
  drops: TransferFilter;
}

/** How an agent is given `whole`: filtered, and with the base's instructions and the harness put in. */
export async function openViews(
  task: ViewedTask,
  mirror: Mirror,
  whole: string,
): Promise<Views & { hides: TransferFilter; kept: TreeEntry[] }> {
  const { base, control, globalSkills } = task.source;
  const isCode = MODES[task.mode].tree === 'code';
  const { latheignore, hides, drops } = await (isCode ? codeFilters : controlFilters)(task, mirror);
  const isOpen = (path: string): boolean => isInstruction(path) && !drops(path);
  const findsInstructions = specOf(task.runner).findsInstructions ?? false;

  const project = isCode ? await readProjectInstructions(mirror, base.sha, latheignore) : NO_INSTRUCTIONS;
  const skills = projectSkills(project.documents);
  const harness = besideSkills(
    await readHarness(mirror, control.sha, isCode ? 'task' : 'harness', globalSkills),
    skills.flatMap(({ kind, name }) => (kind === 'skill' ? name : [])),
  );
  const filtered = await filterTree(mirror, whole, hides);
  const { kept } = filtered;
  const { files, targets } = await placeInstructions(mirror, project, {
    branch: filtered,
    isOpen,
    findsInstructions,
  });
  const taken = [...kept, ...files].map(({ path }) => path);
  const shown = [...files, ...harnessFiles(harness, { taken, findsInstructions })];
  const displaced = displacedBy(shown, filtered.withheld, isOpen);

  const viewOf = async ({ tree, withheld }: FilteredTree, placeOf: View['placeOf']): Promise<View> => ({
    startTree: await editTree(mirror, tree, [...shown, ...displaced.copies]),
    boundary: { filter: drops, withheld },
    placeOf,
  });
  const hasScopes = project.documents.some(({ scope }) => scope);
  const changed = hasScopes ? await changedPaths(mirror, { before: base.sha, after: whole }) : [];
  return {
    ...(await viewOf(filtered, (path) => (displaced.paths.has(path) ? branchCopyOf(path) : path))),
    // The agent's own merge brings no instruction file, so it has not seen a conflict in one.
    viewOf: async (tree) =>
      viewOf(await filterTree(mirror, tree, hides), (path) => (hides(pathText(path)) ? undefined : path)),
    ...{ latheignore, hides, kept },
    standIns: { isOpen, targets, harness: harness.instructions },
    branchCopies: displaced.copies.map(({ path }) => pathText(path)),
    skills: harness.skills,
    instructions: {
      harness: harness.instructions,
      isHarnessInPlace: !taken.some((path) => ROOT_NOTES.includes(path)),
      notes: notesOf(
        project.documents,
        changed.map(({ path }) => pathText(path)),
      ),
      skills: [...skills, ...harness.skills.map(harnessSkill)],
    },
    feedsInstructions: feedsInstructions(project),
    unreadInstructions: [...project.problems, ...harness.problems],
  };
}

/** From the base, since the pull request's author may not be trusted with it. */
async function codeFilters({ source }: ViewedTask, mirror: Mirror): Promise<Filters> {
  const [file] = await readFiles(mirror, [`${source.base.sha}:.latheignore`]);
  const latheignore = patternsIn(file);
  return { latheignore, hides: transferFilter(latheignore), drops: closedFilter(latheignore) };
}

async function controlFilters({ source, runId }: ViewedTask, mirror: Mirror): Promise<Filters> {
  const hides = hiddenFromHarnessAgent();
  const learned = (await readLibrary(mirror, source.base.sha)).filter(isOwn).map(folderOf);
  return {
    latheignore: '',
    hides,
    drops: (path) => isClosedToHarnessAgent(path, runId, learned) || hides(path),
  };
}
