import { posix } from 'node:path';
import type { UnreadInstruction } from '../../domain/outcome/unread-instruction.ts';
import {
  instructsWhenImported,
  isAgentFolder,
  isInstruction,
  type Role,
  roleOf,
  scopeOf,
} from '../../domain/policy/instruction-paths.ts';
import { closedFilter, type TransferFilter } from '../../domain/policy/transfer-filter.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { treeOf } from '../../infra/git/objects.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, MODE, type TreeEntry } from '../../infra/git/trees.ts';
import { isWithin, LinkedTree, type Reached } from './linked-tree.ts';
import { readWithImports, type Source } from './sources.ts';

/** `.latheignore` takes these out of the workspace, and still the agent is told what they say. */
const ALWAYS_READ = ['CLAUDE.md', 'AGENTS.md'];

export type Document = Role & Source;

/** What a commit has for agents. */
export interface ProjectInstructions {
  /** The instruction files as git has them, and the links that stand for an agent's whole folder. */
  entries: TreeEntry[];
  /** For each of those that is a link, every path that it leads to. */
  behindLinks: Map<string, Reached[]>;
  documents: Document[];
  problems: UnreadInstruction[];
}

export const NO_INSTRUCTIONS: ProjectInstructions = {
  entries: [],
  behindLinks: new Map(),
  documents: [],
  problems: [],
};

/** Links and imports are followed within the commit, so no other version of a file plays a part. */
export async function readProjectInstructions(
  dir: GitDir,
  commit: string,
  latheignore: string,
): Promise<ProjectInstructions> {
  const isFiltered = closedFilter(latheignore);
  const all = await listTree(dir, await treeOf(dir, commit));
  const entries = all.filter(({ path, mode }) => {
    const name = pathText(path);
    const isOne = isInstruction(name) || (mode === MODE.link && isAgentFolder(name));
    return isOne && !(scopeOf(name) && isFiltered(scopeOf(name)));
  });
  if (entries.length === 0) return NO_INSTRUCTIONS;

  const tree = await LinkedTree.of(dir, all);
  const allowed = (reached: Reached): Reached => withoutFiltered(reached, isFiltered);
  const walks = entries.map(({ path, mode }) => ({
    mode,
    path: pathText(path),
    reached: tree.walk(pathText(path)).map(allowed),
  }));
  const reached = walks
    .flatMap((walk) => walk.reached)
    .filter(({ path, problem }) => isInstruction(path) || (problem && isAgentFolder(path)));
  const loaded = withRoles(reached);
  const { sources, problems } = await readWithImports(dir, loaded, (path) => allowed(tree.follow(path)));
  const broken = reached.filter(({ path, problem }) => problem && problem !== 'filtered' && !roleOf(path));
  const empty = sources.filter(({ kind, text }) => kind === 'skill' && !text.trim());
  return {
    entries,
    behindLinks: new Map(
      walks.flatMap(({ mode, path, reached }) => (mode === MODE.link ? [[path, reached]] : [])),
    ),
    documents: sources,
    problems: [
      ...problems,
      ...empty.map(({ path }) => ({ path, because: 'empty' as const })),
      ...broken.flatMap(({ path, problem }) => (problem ? { path, because: problem } : [])),
    ],
  };
}

/** Tells whether a path is an instruction file by way of a link or an import. */
export function feedsInstructions({
  behindLinks,
  documents,
}: ProjectInstructions): (path: string) => boolean {
  const linked = [...behindLinks.values()].flat();
  const imported = documents.flatMap(({ tried }) => tried).filter(({ path }) => instructsWhenImported(path));
  const files = new Set([...linked, ...imported].flatMap(({ real, links }) => [real, ...links]));
  const folders = linked.filter(({ file, problem }) => !file && (!problem || problem === 'missing'));
  return (path) => files.has(path) || folders.some(({ real }) => isWithin(path, real));
}

function withoutFiltered(reached: Reached, isFiltered: TransferFilter): Reached {
  const { path, real, links, file } = reached;
  const isHidden = (name: string): boolean =>
    !ALWAYS_READ.includes(name) && !isAgentFolder(name) && isFiltered(name);
  const names = [posix.normalize(path), real, ...links];
  return file && names.some(isHidden) ? { path, real, links, problem: 'filtered' } : reached;
}

/** The files that a CLI would load, without those that lie within a skill or that another overrides. */
function withRoles(all: Reached[]): (Reached & Role)[] {
  const loaded = all.flatMap((reached) => {
    const role = (reached.file || reached.problem) && roleOf(reached.path);
    return role ? { ...reached, ...role } : [];
  });
  const readable = new Set(loaded.filter(({ file }) => file).map(({ path }) => path));
  const skills = new Set(
    loaded.filter(({ kind }) => kind === 'skill').map(({ path }) => posix.dirname(path)),
  );
  const isInSkill = (folder: string): boolean =>
    folder !== '.' && (skills.has(folder) || isInSkill(posix.dirname(folder)));
  return loaded.filter(({ kind, path }) =>
    kind === 'skill'
      ? !isInSkill(posix.join(path, '../..'))
      : !(posix.basename(path) === 'AGENTS.md' && readable.has(posix.join(path, '../AGENTS.override.md'))),
  );
}
