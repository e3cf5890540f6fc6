import type { GitDir } from '../../infra/git/git.ts';
import { affectedBy, type Patched } from '../projects/affected.ts';
import { nameOf, type Project } from '../projects/project.ts';
import type { Checks } from './choose-checks.ts';

/** The checks that one patch gets. */
export interface Scope extends Checks {
  /** The names of the projects with checks that it cannot affect. */
  spared: string[];
}

/** Leaves out the checks of the projects that a patch cannot affect, but for a build that the others may need. */
export async function scopeOf(dir: GitDir, checks: Checks, patched: Patched): Promise<Scope> {
  const all = checks.layout.projects;
  const affected = await affectedBy(dir, patched, all);
  const spared = checks.projects.filter((project) => !affected.includes(project));

  async function isBuildNeeded({ folder, checks: own }: Project): Promise<boolean> {
    if (!own.some(({ kind }) => kind === 'build')) return false;
    if (checks.commands.some(({ project }) => !project)) return true;
    const users = await affectedBy(dir, { ...patched, changed: [`${folder}/`] }, all);
    return users.some((user) => affected.includes(user));
  }
  const built = new Set<string>();
  for (const project of spared) if (await isBuildNeeded(project)) built.add(nameOf(project));

  const names = new Set(affected.map(nameOf));
  return {
    ...checks,
    projects: checks.projects.filter((project) => affected.includes(project)),
    commands: checks.commands.filter(
      ({ project, kind }) => !project || names.has(project) || (kind === 'build' && built.has(project)),
    ),
    leftOut: checks.leftOut.filter(({ project = '' }) => names.has(project)),
    spared: spared.map(nameOf),
  };
}
