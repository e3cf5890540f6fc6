import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { userGit } from '../../infra/git/user-git.ts';
import { ignoreMissing } from '../../util/files.ts';
import { UserError } from '../../util/user-error.ts';
import { type Clone, CONTROL_FOLDER } from '../clone/clone.ts';
import { addPatterns, patternFor } from './ignore-file.ts';

const RUNTIME =
  /^(\.lathe\/|\.claude\/(?!skills\/(lathe-cli|learn)\/)|(CLAUDE\.md|AGENTS\.md|plan_template\.html)$)/;
/** Applications have folders of these names too, so they count only beside a sign of the old layout. */
const LIKELY_RUNTIME = /^(hooks\/[^/]+\.sh|workflow\/[^/]+\.ya?ml)$/;
const SIGNS = ['plan_template.html', 'workflow/default.yaml'];

interface Migration {
  checkout: string;
  /** From the checkout's root. */
  files: string[];
}

/** The agent runtime files that are tracked here, or those of them that are at or below `paths`. */
export async function findOldRuntime(clone: Clone, paths: string[]): Promise<Migration> {
  const checkout = await clone.checkoutHere();
  if (!checkout || checkout === clone.controlFolder)
    throw new UserError(
      `Run this in the checkout that tracks the files, such as main/, and not in ${CONTROL_FOLDER}/.`,
    );
  const list = async (...pathspecs: string[]): Promise<string[]> =>
    (await userGit(clone, ['ls-files', '-z', '--full-name', '--', ...pathspecs])).split('\0');
  const tracked = await list(':/');
  const isOldLayout = SIGNS.some((sign) => tracked.includes(sign));
  const chosen = paths.length > 0 ? await list(...paths) : tracked;
  const files = chosen.filter((path) => RUNTIME.test(path) || (isOldLayout && LIKELY_RUNTIME.test(path)));
  return { checkout, files: [...new Set(files)] };
}

/** Takes them out of the index, and into `.gitignore`. The commit is left to the user. */
export async function untrack(clone: Clone, { checkout, files }: Migration): Promise<void> {
  const gitignore = join(checkout, '.gitignore');
  if ((await lstat(gitignore).catch(ignoreMissing))?.isSymbolicLink())
    throw new UserError('.gitignore is a link, which git does not follow. Make it a file.');
  const input = files.map((path) => `:(literal)${path}\0`).join('');
  const flags = ['--cached', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await userGit(clone.at(checkout), ['rm', ...flags], { input });
  const patterns = files.map((path) => patternFor(path.replace(/(?<=^\.lathe\/).*/s, '')));
  await addPatterns(gitignore, [...new Set(patterns)]);
}
