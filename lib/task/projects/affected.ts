import { posix } from 'node:path';
import { type GitDir, gitOrNo } from '../../infra/git/git.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, MODE } from '../../infra/git/trees.ts';
import { isInside, type Manifests } from './manifests.ts';
import type { Project } from './project.ts';

/** A tree, and the paths in it that a patch changes. */
export interface Patched {
  tree: string;
  manifests: Manifests;
  changed: string[];
}

/** Those whose checks a patch can affect. A test can read any file, so a project is spared only if it stands apart. */
export async function affectedBy(dir: GitDir, patched: Patched, projects: Project[]): Promise<Project[]> {
  const folders = [...new Set(projects.map(({ folder }) => folder))];
  const deepestFirst = folders.toSorted((a, b) => b.length - a.length);
  // A file outside every project, such as a shared setting, counts as the root's.
  const owners = patched.changed.map((path) => deepestFirst.find((folder) => isInside(path, folder)) ?? '');
  const touched = new Set(owners);
  const apart = new Set(folders.filter((folder) => ![...touched].some((owner) => areNested(folder, owner))));
  if (touched.size === 0 || apart.size === 0) return projects;

  const affect = (folder: string): void => void (apart.delete(folder) && touched.add(folder));
  const leadingOut = await pathsLeadingOut(dir, patched);
  for (const folder of apart) if (leadingOut.some((path) => isInside(path, folder))) affect(folder);
  // The set grows on the way, so a project that is reached through another is found too.
  for (const source of touched) {
    for (const folder of apart) {
      if (areNested(folder, source) || (await mentions(dir, patched.tree, folder, source))) affect(folder);
    }
  }
  return projects.filter(({ folder }) => !apart.has(folder));
}

function areNested(a: string, b: string): boolean {
  return a === b || isInside(a, b) || isInside(b, a);
}

/** Links, and manifests that name a parent folder. */
async function pathsLeadingOut(dir: GitDir, { tree, manifests }: Patched): Promise<string[]> {
  const links = (await listTree(dir, tree)).filter(({ mode }) => mode === MODE.link);
  // A lockfile has such a path for each link between its own members.
  const namingParents = [...manifests.texts].filter(
    ([path, text]) => !path.endsWith('pnpm-lock.yaml') && /(?<![./])\.\.[/"'\s]/.test(text),
  );
  return [...links.map(({ path }) => pathText(path)), ...namingParents.map(([path]) => path)];
}

/** Whether a file in `folder` has the other's name as a part of a path. */
async function mentions(dir: GitDir, tree: string, folder: string, other: string): Promise<boolean> {
  const name = posix.basename(other);
  const forms = [`/${name}`, `${name}/`, `"${name}"`, `'${name}'`].flatMap((form) => ['-e', form]);
  return (
    (await gitOrNo(dir, ['grep', '--quiet', '--fixed-strings', ...forms, tree, '--', folder])) !== undefined
  );
}
