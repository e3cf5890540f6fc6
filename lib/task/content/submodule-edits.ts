import type { DroppedEdit } from '../../domain/outcome/report.ts';
import { gitignoreOf } from '../../domain/policy/transfer-filter.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { type GitPath, pathText } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';
import { groupIgnored, namesOfIgnored, worthKeeping, worthMeasuring } from '../workspace/ignored.ts';
import { withoutCaches, withoutInstalled } from '../workspace/tool-files.ts';
import { takeFiles } from './script.ts';
import { type Comparison, compareSubmodules, type Filled, movedToOwnCommits } from './submodule-files.ts';

const KEPT_BYTES = 20 * 1024 * 1024;

/** What an agent has done inside submodules. No commit of this repository can hold that. */
export interface SubmoduleEdits {
  dropped: DroppedEdit[];
  /** Those that stay with the run. */
  files: TreeEntry[];
  /** Those of the files that are new. */
  added: TreeEntry[];
  /** The submodules that are to stay at these commits. */
  unmoved: TreeEntry[];
}

export interface Reading extends Filled {
  mirror: GitDir;
  /** Gitignore patterns of what setup left. */
  artifacts: string[];
}

type Taken = Pick<SubmoduleEdits, 'dropped' | 'files'>;

/** `links` are the submodules of the tree that the agent left. */
export async function takeSubmoduleEdits(links: TreeEntry[], reading: Reading): Promise<SubmoduleEdits> {
  const comparison = await compareSubmodules(links, reading);
  const original = new Map(comparison.entries.map((entry) => [entry.path, entry]));
  const edited = await takeEdited(comparison.differing, original, reading);
  const ignored = await takeIgnored(comparison, reading);
  const unmoved = await movedToOwnCommits(links, reading);
  const files = [...edited.files, ...ignored.files];
  return {
    dropped: [
      ...unmoved.map(({ path }) => named(path, 'submodule-commit')),
      ...edited.dropped,
      ...ignored.dropped,
    ],
    files,
    added: files.filter(({ path }) => !original.has(path)),
    unmoved,
  };
}

async function takeEdited(
  differing: GitPath[],
  original: Map<GitPath, TreeEntry>,
  { sandbox, mirror, artifacts }: Reading,
): Promise<Taken> {
  const added = differing.filter((path) => !original.has(path));
  const edited = [...differing.filter((path) => original.has(path)), ...agentsOwn(added, artifacts)];
  const sizes = await sandbox.sizesOf(edited);
  const tooLarge = overflow([...sizes.keys()], (path) => sizes.get(path) ?? 0, KEPT_BYTES);
  const fitting = [...sizes.keys()].filter((path) => !tooLarge.has(path));
  const taken = await takeFiles(sandbox, mirror, fitting);
  // Git shows a file as modified if it was committed against its attributes.
  const isUntouched = ({ path, id, mode }: TreeEntry): boolean =>
    original.get(path)?.id === id && original.get(path)?.mode === mode;
  const untouched = new Set(taken.filter(isUntouched).map(({ path }) => path));
  const others = edited.filter((path) => !untouched.has(path) && !tooLarge.has(path));
  return {
    dropped: [
      ...Array.from(tooLarge, (path) => named(path, 'in-submodule-too-large')),
      ...others.map((path) => named(path, 'in-submodule')),
    ],
    files: taken.filter(({ path }) => !untouched.has(path)),
  };
}

/** Grouped and kept by the same rules as the repository's own ignored files. */
async function takeIgnored(
  { ignored, ignoredFolders }: Comparison,
  { sandbox, mirror, artifacts }: Reading,
): Promise<Taken> {
  const groups = groupIgnored(agentsOwn(ignored, artifacts), ignoredFolders);
  const kept = worthKeeping(groups, await sandbox.sizesOf(worthMeasuring(groups)));
  return {
    dropped: namesOfIgnored(groups, new Set(kept), () => false).map(({ edit }) => ({
      ...edit,
      because: edit.because === 'ignored-too-large' ? 'in-submodule-too-large' : 'in-submodule',
    })),
    files: await takeFiles(sandbox, mirror, kept),
  };
}

/** Without caches, installed packages and what setup made. */
function agentsOwn(added: GitPath[], artifacts: string[]): GitPath[] {
  const ofSetup = gitignoreOf(artifacts);
  const others = added.filter((path) => !ofSetup.ignores(pathText(path)));
  return withoutCaches(withoutInstalled(others, []));
}

function named(path: GitPath, because: DroppedEdit['because']): DroppedEdit {
  return { path: pathText(path), because };
}
