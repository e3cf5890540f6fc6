import { isDeepStrictEqual } from 'node:util';
import { changedPaths, type PathChange, type TreePair } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { isOrdinaryFile } from '../../infra/git/listing.ts';
import { mergeTexts } from '../../infra/git/merge-file.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { type GitPath, pathText } from '../../infra/git/paths.ts';
import { editTree, type Item, listTree, MODE, type TreeEdit, type TreeEntry } from '../../infra/git/trees.ts';
import { blobId } from '../harness/defaults.ts';
import { originalOf } from './placement.ts';

const EMPTY = Buffer.alloc(0);

/** What a workspace shows in place of the branch's instruction files. */
export interface StandIns {
  /** Whether an instruction file may be edited. */
  isOpen(path: string): boolean;
  /** For each file that stands in for a link, the file that the link leads to. */
  targets: Map<GitPath, GitPath>;
  /** The text of Lathe's own notes. */
  harness: string;
}

/** A file, or none. */
type Version = { mode: string; content: Buffer } | undefined;

interface OnBranch extends TreePair {
  /** The branch's files that the trees now hold. */
  revealed: GitPath[];
  /** Edits that cannot be made without undoing some of the branch's own. The trees still have them as they were. */
  conflicts: GitPath[];
}

/**
 * Turns the agent's edits to instruction files into the same edits to the branch's own versions, which are `withheld`.
 * What the two versions differ in is thereby no part of the change.
 */
export async function ontoBranch(
  dir: GitDir,
  trees: TreePair,
  standIns: StandIns,
  withheld: TreeEntry[],
): Promise<OnBranch> {
  const groups = byDestination(await changedPaths(dir, trees), standIns);
  const [before, after]: [TreeEdit[], TreeEdit[]] = [[], []];
  const [revealed, conflicts]: [GitPath[], GitPath[]] = [[], []];
  for (const [path, edits] of groups) {
    // A link may lead to an ordinary file, which the agent may have edited too.
    const isOrdinary = !standIns.isOpen(pathText(path));
    const own = (isOrdinary ? await listTree(dir, trees.after) : withheld).find(
      (entry) => entry.path === path,
    );
    const result = await withEdits(dir, own, edits, standIns.harness);
    if (!result) {
      conflicts.push(...edits.map((edit) => edit.path));
      continue;
    }
    const elsewhere = edits.filter((edit) => edit.path !== path);
    after.unshift(...elsewhere.map((edit) => put(edit.path, edit.before)));
    after.push(put(path, result.version));
    if (isOrdinary) continue;
    before.push(put(path, own));
    revealed.push(path);
  }
  return {
    before: await editTree(dir, trees.before, before),
    after: await editTree(dir, trees.after, after),
    ...{ revealed, conflicts },
  };
}

/** The other way: a change to the branch, as one to a workspace that has some of its files elsewhere. */
export async function intoWorkspace(
  dir: GitDir,
  change: TreePair,
  placeOf: (path: GitPath) => GitPath | undefined,
): Promise<TreePair> {
  const edits = await changedPaths(dir, change);
  const moved = edits.flatMap((edit) => {
    const place = placeOf(edit.path) ?? edit.path;
    return place === edit.path ? [] : { ...edit, place };
  });
  const removals = moved.map(({ path }) => put(path, undefined));
  const emptied = { mode: MODE.file, content: EMPTY };
  return {
    before: await editTree(dir, change.before, [
      ...removals,
      ...moved.map(({ place, before }) => put(place, before)),
    ]),
    after: await editTree(dir, change.after, [
      ...removals,
      ...moved.map(({ place, after }) => put(place, after ?? emptied)),
    ]),
  };
}

function byDestination(edits: PathChange[], { isOpen, targets }: StandIns): Map<GitPath, PathChange[]> {
  const groups = new Map<GitPath, PathChange[]>();
  for (const edit of edits) {
    const path = originalOf(edit.path) ?? edit.path;
    if (!isOpen(pathText(path))) continue;
    const destination = (path === edit.path && edit.after && targets.get(path)) || path;
    groups.set(destination, [...(groups.get(destination) ?? []), edit]);
  }
  return groups;
}

/** Undefined for a conflict. */
async function withEdits(
  dir: GitDir,
  own: Item | undefined,
  edits: PathChange[],
  harness: string,
): Promise<{ version: Version } | undefined> {
  const items = [own, ...edits.map(({ after }) => after)];
  if (items.some((item) => item?.mode === MODE.submodule)) return undefined;
  let [version] = await versionsOf(dir, [own]);
  for (const edit of edits) {
    const sides = meant(edit, await versionsOf(dir, [edit.before, edit.after]), harness);
    const merged = sides && (await merge(dir, version, sides));
    if (!merged) return undefined;
    version = merged.version;
  }
  return { version };
}

/** What the agent changed, from and to. Undefined if that cannot be told from the harness. */
function meant({ path, before }: PathChange, [from, to]: Version[], harness: string): Version[] | undefined {
  // `git clean` removes a copy, so only emptying it deletes the file.
  if (originalOf(path)) return to ? [from, to.content.length > 0 ? to : undefined] : [];
  if (before?.id !== blobId(Buffer.from(harness))) return [from, to];
  const text = to?.content.toString().replace(harness, '').trimStart();
  if (!to || !text) return [];
  const harnessLines = new Set(harness.split('\n').filter((line) => /\p{L}/u.test(line)));
  return text.split('\n').some((line) => harnessLines.has(line))
    ? undefined
    : [undefined, { ...to, content: Buffer.from(text) }];
}

async function merge(
  dir: GitDir,
  ours: Version,
  [base, theirs]: Version[],
): Promise<{ version: Version } | undefined> {
  if (isDeepStrictEqual(base, theirs) || isDeepStrictEqual(ours, theirs)) return { version: ours };
  if (isDeepStrictEqual(ours, base)) return { version: theirs };
  if (!ours || !theirs || ![ours, base ?? ours, theirs].every(isOrdinaryFile)) return undefined;
  const content = await mergeTexts(dir, {
    ours: ours.content,
    base: base?.content ?? EMPTY,
    theirs: theirs.content,
  });
  return content && { version: { mode: ours.mode, content } };
}

async function versionsOf(dir: GitDir, items: (Item | undefined)[]): Promise<Version[]> {
  const contents = await readFiles(
    dir,
    items.flatMap((item) => item?.id ?? []),
  );
  return items.map((item) => item && { mode: item.mode, content: contents.shift() ?? EMPTY });
}

function put(path: GitPath, what: Item | Version): TreeEdit {
  return what ? { ...what, path } : { path, remove: true };
}
