import { pointersOnly } from '../../infra/content/lfs-filter.ts';
import { fieldsOf, type GitPath, gitPath, pathText } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';
import { AGENT } from '../../infra/sandbox/git-dir.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { UNLISTED } from '../workspace/tool-files.ts';
import { type Content, gitDirOf, type Provided, type Version } from './content.ts';
import { indexInfoOf, runScript } from './script.ts';
import { isSubmodule } from './tree-facts.ts';

/** Git reads the objects of a submodule's git directory, which is the first argument, and nothing else there. */
const BORROWING =
  'objects="$PWD/$1/objects"; borrow() { echo "$objects" > "$GIT_DIR/objects/info/alternates"; }';

/**
 * Its second argument is the submodule's folder. It reads the files that belong there. It lists the paths that
 * differ, the ignored files and the ignored folders, with a slash between the lists. An empty folder is one that
 * was never filled, or that the agent has put away.
 */
const COMPARE = String.raw`${BORROWING}
[ -n "$(ls -A "./$2" 2>/dev/null)" ] || exit 0
cd "./$2"; new_git_dir; borrow
git update-index -z --index-info
list() { git ls-files -z --exclude-standard --others "$@"; }
list --modified --deduplicate; printf '/\0'
list --ignored -- . ${UNLISTED.map((name) => `':(exclude,glob)**/${name}/**'`).join(' ')}; printf '/\0'
list --ignored --directory
`;

/** Its second argument is a commit. */
const COMMITTER = `${BORROWING}
new_git_dir; borrow
git cat-file commit "$2" 2>/dev/null | sed -n '/^$/q; /^committer /p'
`;

export interface Filled {
  sandbox: Sandbox;
  content: Content;
}

/** How submodules' folders differ from their commits. */
export interface Comparison {
  /** What the commits have. */
  entries: TreeEntry[];
  /** Written or deleted. */
  differing: GitPath[];
  /** New files that a submodule ignores. */
  ignored: GitPath[];
  ignoredFolders: GitPath[];
}

/** At any depth, with paths from the root. `links` are the submodules of the tree that the agent left. */
export async function compareSubmodules(links: TreeEntry[], filled: Filled): Promise<Comparison> {
  const found: Comparison[] = [];
  const pending = [...links];
  for (const link of pending) {
    const comparison = await compare(link, filled);
    found.push(comparison);
    pending.push(...comparison.entries.filter(isSubmodule));
  }
  return {
    entries: found.flatMap(({ entries }) => entries),
    differing: found.flatMap(({ differing }) => differing),
    ignored: found.flatMap(({ ignored }) => ignored),
    ignoredFolders: found.flatMap(({ ignoredFolders }) => ignoredFolders),
  };
}

/** The links that the agent has moved to a commit of its own, each as it was. That commit ends with the sandbox. */
export async function movedToOwnCommits(
  links: TreeEntry[],
  { sandbox, content }: Filled,
): Promise<TreeEntry[]> {
  const moved: TreeEntry[] = [];
  for (const link of links) {
    const provided = providedFor(link, content);
    if (!provided || provided.commit === link.id || provided.onBase?.commit === link.id) continue;
    const script = { script: COMMITTER, args: [gitDirOf(provided), link.id] };
    const committer = await runScript(sandbox, "read the agent's files", script);
    if (committer.includes(`<${AGENT.email}>`)) moved.push({ ...link, id: provided.commit });
  }
  return moved;
}

/** By its path, or by its commit if the agent has moved the folder. */
function providedFor({ path, id }: TreeEntry, { repositories }: Content): Provided | undefined {
  const submodules = repositories.slice(1);
  return (
    submodules.find(({ prefix }) => gitPath(prefix) === `${path}/`) ??
    submodules.find(({ commit }) => commit === id)
  );
}

/** With the commit that was checked out, or with the base's if the agent has recorded that one and updated to it. */
async function compare(link: TreeEntry, { sandbox, content }: Filled): Promise<Comparison> {
  const provided = providedFor(link, content);
  const fromRoot = (path: GitPath): GitPath => `${link.path}/${path}` as GitPath;

  async function against(version: Version | undefined): Promise<Comparison> {
    const entries = version?.entries.filter((entry) => !provided?.hides(entry)) ?? [];
    const listed = await runScript(sandbox, "read the agent's files", {
      script: COMPARE,
      args: [gitDirOf(version ?? { names: [] }), pathText(link.path)],
      stdin: indexInfoOf(entries),
      env: pointersOnly(),
    });
    const lists: GitPath[][] = [[]];
    for (const field of fieldsOf(listed)) {
      if (field === '/') lists.push([]);
      else lists.at(-1)?.push(fromRoot(field));
    }
    const [differing = [], ignored = [], ignoredFolders = []] = lists;
    const placed = entries.map((entry) => ({ ...entry, path: fromRoot(entry.path) }));
    return { entries: placed, differing, ignored, ignoredFolders };
  }
  const recorded = await against(provided);
  if (recorded.differing.length === 0 || provided?.onBase?.commit !== link.id) return recorded;
  const updated = await against(provided.onBase);
  return updated.differing.length < recorded.differing.length ? updated : recorded;
}
