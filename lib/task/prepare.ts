import { applyChange } from '../git/apply.ts';
import type { TreePair } from '../git/diff.ts';
import type { Mirror } from '../git/mirror.ts';
import { readFiles, writeCommit } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { editTree, MODE } from '../git/trees.ts';
import { harnessFiles } from '../harness/materialise.ts';
import { patternsIn } from '../policy/latheignore.ts';
import { transferFilter } from '../policy/transfer-filter.ts';
import type { Boundary } from '../workspace/export.ts';
import { filterTree } from '../workspace/filtered-tree.ts';
import type { Checkout } from '../workspace/workspace.ts';
import type { Source } from './task.ts';

const GUIDANCE_FILES = ['CLAUDE.md', 'AGENTS.md'];

export interface Prepared {
  checkout: Checkout;
  /** What the agent's change is measured from. */
  startTree: string;
  boundary: Boundary;
  latheignore: string;
  holdsEarlierWork: boolean;
  /** The base branch's own notes for agents, by file name. */
  guidance: Map<string, string>;
}

export async function fetchSource({ head, base, control }: Source, mirror: Mirror): Promise<void> {
  await mirror.obtain(head.sha, head.ref);
  await mirror.obtain(base.sha, `refs/heads/${base.branch}`);
  if (control.sha) await mirror.obtain(control.sha, `refs/heads/${control.branch}`);
}

/** Works out what the agent's workspace holds: the filtered head, the harness, and any work to go on with. */
export async function prepare(source: Source, mirror: Mirror, earlierWork?: TreePair): Promise<Prepared> {
  const { head, base, control } = source;
  await fetchSource(source, mirror);

  // From the base, since the pull request's author may not be trusted with either.
  const names = ['.latheignore', ...GUIDANCE_FILES];
  const [patterns, ...notes] = await readFiles(
    mirror,
    names.map((name) => `${base.sha}:${name}`),
  );
  const latheignore = patternsIn(patterns);
  const filter = transferFilter(latheignore);

  const { tree, kept, withheld } = await filterTree(mirror, head.sha, filter);
  const startTree = await editTree(mirror, tree, await harnessFiles(mirror, control.sha));
  const message = "Set up Lathe's workspace\n\nNo part of the branch.";
  const applied = earlierWork && (await applyChange(mirror, earlierWork, startTree));
  const resumedTree = applied && 'tree' in applied ? applied.tree : undefined;
  const commit = await writeCommit(mirror, { tree: resumedTree ?? startTree, parent: head.sha, message });
  const submodules = kept.filter(({ mode }) => mode === MODE.submodule).map(({ path }) => pathText(path));
  return {
    checkout: { mirror, branch: `lathe-task/${source.subject}`, commit, submodules },
    startTree,
    boundary: { filter, withheld },
    latheignore,
    holdsEarlierWork: resumedTree !== undefined,
    guidance: new Map(
      GUIDANCE_FILES.flatMap((name, i) =>
        notes[i] ? [[name, new TextDecoder().decode(notes[i])] as const] : [],
      ),
    ),
  };
}
