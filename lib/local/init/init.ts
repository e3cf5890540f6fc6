import { mkdir, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type UserGit, userGit } from '../../infra/git/user-git.ts';
import { firstCommit } from '../../task/archive/commits.ts';
import { EVALS, RUNS } from '../../task/archive/retention.ts';
import { ignoreMissing } from '../../util/files.ts';
import type { Settings } from '../../util/settings/settings.ts';
import { UserError } from '../../util/user-error.ts';
import { Clone, CONTROL_FOLDER, ORIGIN, WORKSPACES_FOLDER } from '../clone/clone.ts';
import { CONTROL_SETTING, Control } from '../clone/control.ts';
import { mendLinks } from '../clone/links.ts';
import { catchUp } from '../clone/mirror.ts';
import { Origin } from '../clone/origin.ts';
import { policyOfClone } from '../clone/policy.ts';
import { orWarn, type Reporter } from '../project.ts';
import { excludeFolders } from './ignore-file.ts';
import { startProject } from './new-project.ts';

const OWN_FOLDERS = [CONTROL_FOLDER, WORKSPACES_FOLDER];
/** The second place is that of the original Lathe CLI, which had one folder for each pull request. */
const SPARSE = ['/*', `!/${RUNS}/*/*/source/`, `!/${RUNS}/*/source/`, `!/${EVALS}/fixtures/merged-*/*/`];
/** A hook that installs or builds has nothing to do in `lathe/`. */
const NO_HOOKS = { config: ['core.hooksPath=/dev/null'] };

interface Initialised {
  clone: Clone;
  isNewProject: boolean;
  branch: string;
  branchWas: 'created' | 'adopted' | 'there';
}

/** Makes whatever is missing of the layout. Every refusal comes before the first new thing. */
export async function initialise(
  place: UserGit,
  settings: Settings,
  reporter: Reporter,
): Promise<Initialised> {
  const found = await Clone.find(place);
  const clone = found ?? (await startProject(place));
  await mendLinks(clone);
  const { branch } = (await policyOfClone(clone, settings)).archive;
  const control = new Control(clone, branch);
  await requireRoom(clone, branch);
  const origin = await Origin.of(clone, settings);
  const own = await clone.branchHead(branch);
  if (own) await control.requireOwn(own, branch);
  const branchWas = own ? 'there' : await createBranch(clone, control, origin, reporter);

  await excludeFolders(clone, OWN_FOLDERS);
  await checkOut(clone, branch);
  await mkdir(join(clone.root, WORKSPACES_FOLDER), { recursive: true });
  await userGit(clone, ['config', '--local', CONTROL_SETTING, branch]);
  if (own) await catchUp({ control, origin, reporter });
  return { clone, isNewProject: !found, branch, branchWas };
}

async function requireRoom(clone: Clone, branch: string): Promise<void> {
  const worktrees = await clone.worktrees();
  const isOurs = worktrees.some(({ path }) => path === clone.controlFolder);
  for (const name of OWN_FOLDERS) {
    const path = join(clone.root, name);
    const isFile = (await stat(path).catch(ignoreMissing))?.isDirectory() === false;
    const isTracked = !clone.isBare && (await userGit(clone.at(clone.root), ['ls-files', '--', name]));
    const mustBeEmpty = name === CONTROL_FOLDER && !isOurs;
    if (isFile || isTracked || (mustBeEmpty && (await readdir(path).catch(ignoreMissing))?.length))
      throw new UserError(`Lathe needs the name ${name} in ${clone.root}, which is taken. Rename that.`);
  }
  const [below] = await clone.branchesBelow(branch);
  if (below) throw new UserError(`Git cannot have a branch ${branch} beside ${below}. Rename that one.`);
  const holder = worktrees.find((each) => each.branch === branch && each.path !== clone.controlFolder);
  if (holder)
    throw new UserError(
      `The branch ${branch} is checked out in ${holder.path}. Switch that to another branch.`,
    );
}

async function createBranch(
  clone: Clone,
  control: Control,
  origin: Origin | undefined,
  reporter: Reporter,
): Promise<'created' | 'adopted'> {
  const { branch } = control;
  if (origin)
    await orWarn(reporter, `${ORIGIN} could not be asked for its ${branch}.`, control.fetch(origin));
  const shared = await control.sharedTip();
  if (shared) await control.requireOwn(shared, `${ORIGIN}/${branch}`);
  const start =
    shared ?? (await firstCommit(clone.gitDir, { author: await clone.author(), date: new Date() }));
  await userGit(clone, ['branch', '--no-track', branch, start]);
  if (shared) await control.noteShared(shared);
  return shared ? 'adopted' : 'created';
}

async function checkOut(clone: Clone, branch: string): Promise<void> {
  const folder = clone.controlFolder;
  const present = (await clone.worktrees()).find(({ path }) => path === folder);
  // With --force, git takes over from a worktree whose folder was deleted.
  if (!present)
    await userGit(clone, ['worktree', 'add', '--quiet', '--force', '--no-checkout', folder, branch]);
  const inside = clone.at(folder);
  await userGit(inside, ['sparse-checkout', 'set', '--no-cone', ...SPARSE]);
  if (present?.branch !== branch) await userGit(inside, ['checkout', '--quiet', branch, '--'], NO_HOOKS);
}
