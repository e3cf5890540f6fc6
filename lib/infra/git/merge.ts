import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isAttributesFile } from './attributes.ts';
import { type GitDir, GitError, git, gitBytes } from './git.ts';
import { collidesWith, fieldsOf, type GitPath } from './paths.ts';
import { editTree, listTree, type TreeEntry } from './trees.ts';

/** One version of a file that conflicts, as an index holds it: 1 is the ancestor's, 2 ours and 3 theirs. */
export interface StagedEntry extends TreeEntry {
  stage: number;
}

/** A file that conflicts is in the tree as `git merge` would leave it, with markers. */
export interface MergedTree {
  tree: string;
  conflicts: GitPath[];
  stages: StagedEntry[];
}

const MERGE_TREE = ['merge-tree', '--write-tree', '--allow-unrelated-histories', '-z'];
const OF_MOVED_FOLDER = /^CONFLICT.*directory rename/;

export async function mergeTree(dir: GitDir, sides: string[], config: string[]): Promise<MergedTree> {
  const settings = config.flatMap((setting) => ['-c', setting]);
  return parseMerge(dir, await gitBytes(dir, [...settings, ...MERGE_TREE, ...sides]).catch(outputOfConflict));
}

/** What `git merge <theirs>` gives in a checkout of `ours`. Both are ids. */
export async function mergeCommits(dir: GitDir, ours: string, theirs: string): Promise<MergedTree> {
  const key = `merge ${ours} ${theirs}`;
  const output = dir.known?.get(key) ?? (await mergeInCheckout(dir, ours, theirs));
  dir.known?.set(key, output);
  return parseMerge(dir, output);
}

/**
 * Git writes each side's name into the markers, so `ours` is named HEAD, in a git directory of its own. A resolution
 * then still applies when the branch has moved. Git reads `merge=union` and the like only from a working tree, so it
 * gets one with the attributes alone. They can name a driver, but no config gives that a command.
 */
async function mergeInCheckout(dir: GitDir, ours: string, theirs: string): Promise<Buffer> {
  const path = await mkdtemp(join(dir.path, 'merge-'));
  const own = { path, searchPath: dir.searchPath };
  const env = { GIT_WORK_TREE: join(path, 'checkout') };
  try {
    await writeFile(join(path, 'commondir'), '..\n');
    await writeFile(join(path, 'HEAD'), `${ours}\n`);
    await mkdir(env.GIT_WORK_TREE);
    const attributes = (await listTree(dir, ours)).filter(isAttributesFile);
    if (attributes.length > 0)
      await git(own, ['read-tree', '--reset', '-u', await editTree(dir, undefined, attributes)], { env });
    const args = ['-C', env.GIT_WORK_TREE, ...MERGE_TREE, 'HEAD', theirs];
    return await gitBytes(own, args, { env }).catch(outputOfConflict);
  } finally {
    await rm(path, { recursive: true, force: true });
  }
}

function outputOfConflict(error: unknown): Buffer {
  if (error instanceof GitError && error.exitCode === 1 && error.stdout.length > 0) return error.stdout;
  throw error;
}

async function parseMerge(dir: GitDir, output: Buffer): Promise<MergedTree> {
  const [tree = '', ...fields] = fieldsOf(output);
  const end = fields.indexOf('' as GitPath);
  const staged = (end < 0 ? fields : fields.slice(0, end)).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', id = '', stage] = line.slice(0, tab).split(' ');
    return { mode, id, stage: Number(stage), path: line.slice(tab + 1) as GitPath };
  });
  const messages = end < 0 ? [] : fields.slice(end + 1);
  const stages = [...staged, ...(await misplaced(dir, { tree, staged, messages }))];
  return { tree, conflicts: [...new Set(stages.map(({ path }) => path))], stages };
}

/**
 * One side has added files to a folder that the other has moved, and git cannot tell where they belong. It stops
 * the merge for that and stages nothing, so they are staged here.
 */
async function misplaced(
  dir: GitDir,
  { tree, staged, messages }: { tree: string; staged: StagedEntry[]; messages: GitPath[] },
): Promise<StagedEntry[]> {
  const named: GitPath[] = [];
  // Each message is a number of paths, those paths, its kind and its text.
  for (let at = 0; at < messages.length; at += Number(messages[at]) + 3) {
    const kind = at + Number(messages[at]) + 1;
    if (OF_MOVED_FOLDER.test(messages[kind] ?? '')) named.push(...messages.slice(at + 1, kind));
  }
  if (named.length === 0) return [];
  const isNamed = collidesWith(named);
  const isStaged = new Set(staged.map(({ path }) => path));
  return (await listTree(dir, tree))
    .filter(({ path }) => isNamed(path) && !isStaged.has(path))
    .map((entry) => ({ ...entry, stage: 2 }));
}
