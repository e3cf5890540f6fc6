import { posix } from 'node:path';
import { transferFilter } from '../../domain/policy/transfer-filter.ts';
import { collidesWith, type GitPath, pathText } from '../../infra/git/paths.ts';
import type { Place } from '../../infra/sandbox/sandbox.ts';
import type { CommitSetup } from './commit-setup.ts';

/** Which of the paths that a setup left may go into another sandbox. */
export function keptPaths(place: Place, found: GitPath[], { installPlan, tracked }: CommitSetup): GitPath[] {
  const isTracked = collidesWith(place === 'workspace' ? tracked.map(({ path }) => path) : []);
  const isAgentRuntime = transferFilter('.git\n/.claude.json');
  return found.filter((path) => {
    const text = pathText(path);
    return installPlan.keeps(place, text) && !isTracked(path) && !text.split('/').some(isAgentRuntime);
  });
}

/** Gitignore patterns for just these paths and what lies below them. */
export function patternsOf(paths: GitPath[]): string[] {
  const all = new Set<string>(paths);
  return paths
    .filter((path) => !all.has(posix.dirname(path)))
    .map(
      (path) =>
        `/${pathText(path)
          .replace(/[\\*?[ ]/g, '\\$&')
          .replace(/[\r\n]/g, '?')}`,
    );
}
