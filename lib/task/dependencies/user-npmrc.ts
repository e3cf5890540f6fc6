import { posix } from 'node:path';
import type { CommitSetup } from './commit-setup.ts';

const VARIABLE = /(?<=\$\{)\w+/g;

/**
 * pnpm fills a credential into the user's `.npmrc`, but not into a project's, since it cannot know who wrote that.
 * Lathe does know, so a setup that is given the credentials gets the lines that name them in HOME too.
 */
export function userNpmrc(
  { installPlan, manifests }: CommitSetup,
  credentials: string[],
): Record<string, string> {
  const lines = installPlan.projects
    .filter(({ manager }) => manager === 'pnpm')
    .flatMap(({ folder }) => manifests.texts.get(posix.join(folder, '.npmrc'))?.split(/\r?\n/) ?? [])
    .filter((line) => line.match(VARIABLE)?.every((name) => credentials.includes(name)));
  return lines.length > 0 ? { '.npmrc': `${lines.join('\n')}\n` } : {};
}
