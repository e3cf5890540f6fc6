import type { MissingContent } from '../../domain/outcome/missing-content.ts';
import type { Declaration } from '../../infra/content/gitmodules.ts';
import type { LfsObject } from '../../infra/content/pointer.ts';
import type { LfsStorage } from '../../infra/content/source.ts';
import type { GitPath } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';

/** What a checkout holds beside the files of its own commit, and what it lacks. */
export interface Content {
  /** The checkout itself first, and each submodule after the one that holds it. */
  repositories: Provided[];
  missing: MissingContent[];
}

/** What a commit's files say of submodules and Git LFS. */
export interface TreeFacts {
  entries: TreeEntry[];
  declarations: Declaration[];
  /** Whether its attributes name the filter, even if no file matches. */
  usesLfs: boolean;
  pointers: (TreeEntry & { object: LfsObject; text: string })[];
  /** The files in Git LFS paths that were committed without it. */
  raw: GitPath[];
}

/** The checkout itself or a submodule, at one commit. */
export interface Version extends TreeFacts {
  /** From the root of the checkout: empty, or with a slash at its end. */
  prefix: string;
  /** Of the submodules that hold it, and its own. */
  names: string[];
  url: string;
  commit: string;
  /** The cached repository of a submodule. */
  folder?: string;
  /** Tells its Git LFS objects apart in the cache. */
  key: string;
  lfs: LfsStorage;
}

export interface Provided extends Version {
  /** The base branch's version, which a merge brings. */
  onBase?: Version;
  /** The cached files of both versions' Git LFS objects, by oid. */
  objects: Map<string, string>;
  /** Whether a file of its own stays out of the checkout. */
  hides(entry: TreeEntry): boolean;
}

export const NO_CONTENT: Content = { repositories: [], missing: [] };

/** From the root of the checkout. */
export function gitDirOf({ names }: Pick<Version, 'names'>): string {
  return ['.git', ...names].join('/modules/');
}
