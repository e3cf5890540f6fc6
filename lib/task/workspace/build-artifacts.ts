import { appendFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { GitDir } from '../../infra/git/git.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import type { Box } from '../../infra/sandbox/sandbox.ts';
import { placeFile } from './place-file.ts';

/** Files whose times enclose the copying in of setup's files, so that these can be told from the agent's. */
export const SETUP_MARKS = { before: '.git/info/before-setup', after: '.git/info/after-setup' };

/** The gitignore patterns that match no tracked file. One that does may name a real source folder. */
export function sparingTracked(patterns: string[], tracked: TreeEntry[]): string[] {
  const usable = [...new Set(patterns)].filter((pattern) => /^[^!\r\n][^\r\n]*$/.test(pattern));
  if (usable.length === 0) return [];
  const all = matcher(usable);
  const matched = tracked.map(({ path }) => pathText(path)).filter((path) => all.ignores(path));
  return usable.filter((pattern) => {
    const one = matcher([pattern]);
    return !matched.some((path) => one.ignores(path));
  });
}

export async function sparingFilesOf(dir: GitDir, commit: string, patterns: string[]): Promise<string[]> {
  return patterns.length > 0 ? sparingTracked(patterns, await listTree(dir, commit)) : [];
}

export function matcher(patterns: string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}

/** Tells the box's own git. Otherwise an agent's `git add -A` would count as adding them by force. */
export async function hideLeftovers({ workspace }: Box, patterns: string[]): Promise<void> {
  if (patterns.length === 0) return;
  const path = join(await realpath(workspace), '.git', 'info', 'exclude');
  if ((await realpath(path)) !== path)
    throw new Error('The box has been used: its git directory holds a link');
  await appendFile(path, `${patterns.join('\n')}\n`);
}

export async function markingAsSetup({ workspace }: Box, copyIn: () => Promise<void>): Promise<void> {
  await placeFile(workspace, SETUP_MARKS.before, '');
  await copyIn();
  await placeFile(workspace, SETUP_MARKS.after, '');
}
