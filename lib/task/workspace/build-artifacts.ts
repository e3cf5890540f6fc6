import { gitignoreOf } from '../../domain/policy/transfer-filter.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import { excludeFile, type History } from '../../infra/sandbox/git-dir.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';

/** Files whose times enclose the copying in of setup's files, so that these can be told from the agent's. */
export const SETUP_MARKS = { before: '.git/info/before-setup', after: '.git/info/after-setup' };

/** The gitignore patterns that match no tracked file. One that does may name a real source folder. */
export function matchingNoTracked(patterns: string[], tracked: TreeEntry[]): string[] {
  const usable = [...new Set(patterns)].filter((pattern) => /^[^!\r\n][^\r\n]*$/.test(pattern));
  if (usable.length === 0) return [];
  const all = gitignoreOf(usable);
  const matched = tracked.map(({ path }) => pathText(path)).filter((path) => all.ignores(path));
  return usable.filter((pattern) => {
    const one = gitignoreOf([pattern]);
    return !matched.some((path) => one.ignores(path));
  });
}

export async function matchingNoFileOf(dir: GitDir, commit: string, patterns: string[]): Promise<string[]> {
  return patterns.length > 0 ? matchingNoTracked(patterns, await listTree(dir, commit)) : [];
}

/** Tells the checkout's own git. Otherwise an agent's `git add -A` would count as adding them by force. */
export function hideArtifacts(sandbox: Sandbox, patterns: string[], history?: History): Promise<void> {
  return sandbox.writeFiles('workspace', excludeFile('.git', patterns, history));
}

export async function markingAsSetup(sandbox: Sandbox, copyIn: () => Promise<void>): Promise<void> {
  await sandbox.writeFiles('workspace', { [SETUP_MARKS.before]: '' });
  await copyIn();
  await sandbox.writeFiles('workspace', { [SETUP_MARKS.after]: '' });
}
