import { gitignoreOf } from '../../domain/policy/transfer-filter.ts';
import { pointersOnly } from '../../infra/content/lfs-filter.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { fieldsOf, type GitPath, gitPath, pathText } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { withoutCaches, withoutInstalled } from '../workspace/tool-files.ts';
import { type Content, gitDirOf, type Provided, type Version } from './content.ts';
import { indexInfoOf, runScript, takeFiles } from './script.ts';
import { isSubmodule } from './tree-facts.ts';

const KEPT_BYTES = 20 * 1024 * 1024;

/**
 * Its arguments are a submodule's folder and its git directory. It reads the files that belong there, and lists the
 * paths that differ. An empty folder is one that was never filled, or that the agent has put away.
 */
const SCRIPT = `objects="$PWD/$2/objects"
[ -n "$(ls -A "./$1" 2>/dev/null)" ] || exit 0
cd "./$1"; new_git_dir
echo "$objects" > "$GIT_DIR/objects/info/alternates"
git update-index -z --index-info
git ls-files -z --exclude-standard --others --modified --deduplicate
`;

/** What an agent has done inside submodules. No commit of this repository can hold that. */
export interface SubmoduleEdits {
  /** Written or deleted. */
  paths: GitPath[];
  files: TreeEntry[];
  /** Those of the files that are new. */
  added: TreeEntry[];
  tooLarge: GitPath[];
}

export interface Reading {
  sandbox: Sandbox;
  mirror: GitDir;
  content: Content;
  /** Gitignore patterns of what setup left. */
  artifacts: string[];
}

/** `links` are the submodules of the tree that the agent left. */
export async function takeSubmoduleEdits(links: TreeEntry[], reading: Reading): Promise<SubmoduleEdits> {
  const { sandbox, mirror, artifacts } = reading;
  const original = new Map<GitPath, TreeEntry>();
  const differing: GitPath[] = [];
  const pending = [...links];
  for (const link of pending) {
    const { entries, paths } = await compare(link, reading);
    const fromRoot = (path: GitPath): GitPath => `${link.path}/${path}` as GitPath;
    for (const entry of entries) {
      original.set(fromRoot(entry.path), entry);
      if (isSubmodule(entry)) pending.push({ ...entry, path: fromRoot(entry.path) });
    }
    for (const path of paths) differing.push(fromRoot(path));
  }
  const ofSetup = gitignoreOf(artifacts);
  const added = differing.filter((path) => !original.has(path) && !ofSetup.ignores(pathText(path)));
  const edited = [
    ...differing.filter((path) => original.has(path)),
    ...withoutCaches(withoutInstalled(added, [])),
  ];

  const sizes = await sandbox.sizesOf(edited);
  const tooLarge = overflow([...sizes.keys()], (path) => sizes.get(path) ?? 0, KEPT_BYTES);
  const taken = await takeFiles(
    sandbox,
    mirror,
    [...sizes.keys()].filter((path) => !tooLarge.has(path)),
  );
  // Git shows a file as modified if it was committed against its attributes.
  const isUntouched = ({ path, id, mode }: TreeEntry): boolean =>
    original.get(path)?.id === id && original.get(path)?.mode === mode;
  const untouched = new Set(taken.filter(isUntouched).map(({ path }) => path));
  return {
    paths: edited.filter((path) => !untouched.has(path) && !tooLarge.has(path)),
    files: taken.filter(({ path }) => !untouched.has(path)),
    added: taken.filter(({ path }) => !original.has(path)),
    tooLarge: [...tooLarge],
  };
}

/** With the commit that was checked out, or with the base's if the agent has recorded that one and updated to it. */
async function compare(
  link: TreeEntry,
  { sandbox, content }: Reading,
): Promise<{ entries: TreeEntry[]; paths: GitPath[] }> {
  const submodules = content.repositories.slice(1);
  const provided =
    submodules.find(({ prefix }) => gitPath(prefix) === `${link.path}/`) ??
    submodules.find(({ commit }) => commit === link.id);

  async function against(
    version: Version | undefined,
    hides?: Provided['hides'],
  ): ReturnType<typeof compare> {
    const entries = version?.entries.filter((entry) => !hides?.(entry)) ?? [];
    const listed = await runScript(sandbox, "read the agent's files", {
      script: SCRIPT,
      args: [pathText(link.path), gitDirOf(version ?? { names: [] })],
      stdin: indexInfoOf(entries),
      env: pointersOnly(),
    });
    return { entries, paths: fieldsOf(listed) };
  }
  const recorded = await against(provided, provided?.hides);
  if (recorded.paths.length === 0 || provided?.onBase?.commit !== link.id) return recorded;
  const updated = await against(provided.onBase, provided.hides);
  return updated.paths.length < recorded.paths.length ? updated : recorded;
}
