import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeCommit } from '../../infra/git/objects.ts';
import { editTree, file } from '../../infra/git/trees.ts';
import { type UserGit, userGit } from '../../infra/git/user-git.ts';
import { UserError } from '../../util/user-error.ts';
import { Clone } from '../clone/clone.ts';

export const MAIN = 'main';

/** The last three are anchored, since `src/hooks/` is application code. */
const LATHEIGNORE = `# Paths that neither reach Lathe's agents nor come back from them, in gitignore syntax.
.lathe/
/workflow/
/hooks/
/plan_template.html
`;

/** Makes an empty folder a bare repository, with a first commit checked out in `main/`. */
export async function startProject(place: UserGit): Promise<Clone> {
  if ((await readdir(place.cwd)).some((name) => name !== '.DS_Store')) {
    throw new UserError(
      'This folder is neither empty nor in a git repository. Run `git init` and commit, or use an empty folder.',
    );
  }
  const flags = ['--quiet', '--bare', '--object-format=sha1', `--initial-branch=${MAIN}`];
  await userGit(place, ['init', ...flags, '.git']);
  const clone = await Clone.open(place);
  const tree = await editTree(clone.gitDir, undefined, [file('.latheignore', LATHEIGNORE)]);
  const spec = { tree, message: 'Start the project', author: await clone.author(), date: new Date() };
  await userGit(clone, ['branch', MAIN, await writeCommit(clone.gitDir, spec)]);
  await userGit(clone, ['worktree', 'add', '--quiet', join(clone.root, MAIN), MAIN]);
  return clone;
}
