import { isDeepStrictEqual } from 'node:util';
import { isInstruction, isProse, scopeOf } from '../../domain/policy/instruction-paths.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { isOrdinaryFile } from '../../infra/git/listing.ts';
import { collidesWith, type GitPath, gitPath, pathText } from '../../infra/git/paths.ts';
import { file, MODE, type TreeEdit, type TreeEntry } from '../../infra/git/trees.ts';
import type { FilteredTree } from '../workspace/filtered-tree.ts';
import { readPage, writePage } from './front-matter.ts';
import { mentionsIn, withoutCommands, withoutImports } from './imports.ts';
import { LinkedTree, type Reached } from './linked-tree.ts';
import type { Document, ProjectInstructions } from './project.ts';

const SETTINGS_IN_FRONT_MATTER = ['hooks', 'mcpServers', 'permissionMode'];

export interface Placement {
  files: TreeEdit[];
  /** For each file that stands in for a link, the file that the link leads to. */
  targets: Map<GitPath, GitPath>;
}

export interface Surroundings {
  branch: FilteredTree;
  /** Whether an instruction file may be in the workspace. */
  isOpen(path: string): boolean;
  /** The runner may load whatever it finds, and follow imports by itself. */
  findsInstructions: boolean;
}

/**
 * The base's instruction files, to be put among a branch's ordinary ones. A link stays only if it leads to the same
 * there as on the base. Otherwise the base's files take its place.
 */
export async function placeInstructions(
  dir: GitDir,
  { entries, behindLinks, documents }: ProjectInstructions,
  { branch: { kept, withheld }, isOpen, findsInstructions }: Surroundings,
): Promise<Placement> {
  const placement: Placement = { files: [], targets: new Map() };
  if (entries.length === 0) return placement;
  const isTaken = collidesWith(kept.map(({ path }) => path));
  const isOnBranch = collidesWith([...kept, ...withheld].map(({ path }) => path));
  // Where the branch has no such folder, one with nothing but notes would pass for a package.
  const hasFolder = (scope: string): boolean => !scope || isOnBranch(gitPath(scope.slice(0, -1)));
  const fitting = entries.filter(
    ({ path, mode }) => mode !== MODE.submodule && !isTaken(path) && hasFolder(scopeOf(pathText(path))),
  );
  const workspace = await LinkedTree.of(dir, [
    ...kept,
    ...fitting.filter(({ path }) => isOpen(pathText(path))),
  ]);
  const rewritten = new Map(findsInstructions ? documents.flatMap((each) => harmless(each, workspace)) : []);
  const put = (path: string, entry: TreeEntry): void => {
    const text = rewritten.get(path);
    if (isOpen(path)) placement.files.push(text === undefined ? entry : file(path, text));
  };

  for (const entry of fitting) {
    const link = pathText(entry.path);
    const behind = behindLinks.get(link);
    const isSound = ({ path, problem }: Reached): boolean => !problem && !rewritten.has(path);
    if (!behind || (isInstruction(link) && behind.every(isSound) && areSame(behind, workspace.walk(link)))) {
      put(link, entry);
      continue;
    }
    for (const { path, file: target } of behind) {
      if (!target) continue;
      put(path, { ...target, path: gitPath(path) });
      placement.targets.set(gitPath(path), target.path);
    }
  }
  return placement;
}

/** Where the branch's own version of an instruction file is, if its place holds another. No CLI loads it there. */
export function branchCopyOf(path: GitPath): GitPath {
  return `.lathe/branch/${path}.txt` as GitPath;
}

export function originalOf(copy: GitPath): GitPath | undefined {
  return /^\.lathe\/branch\/(.+)\.txt$/s.exec(copy)?.[1] as GitPath | undefined;
}

/** The instruction files in which the workspace and the branch differ, and copies of the branch's own. */
export function displacedBy(
  shown: TreeEdit[],
  withheld: TreeEntry[],
  isOpen: Surroundings['isOpen'],
): { paths: Set<GitPath>; copies: TreeEntry[] } {
  const [inWorkspace, onBranch] = [byPath(shown), byPath(withheld)];
  const paths = new Set(
    [...onBranch.keys(), ...inWorkspace.keys()].filter(
      (path) => isOpen(pathText(path)) && !isDeepStrictEqual(inWorkspace.get(path), onBranch.get(path)),
    ),
  );
  const own = withheld.filter((entry) => paths.has(entry.path) && isOrdinaryFile(entry));
  return { paths, copies: own.map((entry) => ({ ...entry, path: branchCopyOf(entry.path) })) };
}

function byPath(files: TreeEdit[]): Map<GitPath, TreeEdit> {
  return new Map(files.map((each) => [each.path, each]));
}

/** Another text for a file that would run something, or whose imports may lead to other than the base's files. */
function harmless({ kind, path, text, tried }: Document, workspace: LinkedTree): [string, string][] {
  const mayStray = (onBase: Reached): boolean => {
    const here = workspace.follow(onBase.path);
    // Setup may install it, from the branch's manifests.
    if (here.problem === 'missing') return onBase.problem === 'missing' && isProse(onBase.path);
    return here.problem === 'submodule' || !areSame([onBase], [here]);
  };
  const isSkill = kind === 'skill' || kind === 'command';
  const attachesFile = isSkill && mentionsIn(text).some((each) => workspace.follow(each).file);
  const page = readPage(text);
  const fields = Object.entries(page.fields).filter(([key]) => !SETTINGS_IN_FRONT_MATTER.includes(key));
  const inert = isSkill ? withoutCommands(page.body) : page.body;
  const body = attachesFile || tried.some(mayStray) ? withoutImports(inert) : inert;
  if (fields.length < Object.keys(page.fields).length)
    return [[path, writePage({ fields: Object.fromEntries(fields), body })]];
  return body === page.body ? [] : [[path, text.slice(0, -page.body.length) + body]];
}

function areSame(one: Reached[], other: Reached[]): boolean {
  const contents = (all: Reached[]): unknown =>
    new Set(all.map(({ path, file, problem }) => `${path} ${file?.id ?? problem}`));
  return isDeepStrictEqual(contents(one), contents(other));
}
