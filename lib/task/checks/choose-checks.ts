import type { Policy } from '../../domain/policy/policy.ts';
import type { Profile } from '../harness/formats.ts';
import { findProjects } from '../projects/find-projects.ts';
import type { Manifests } from '../projects/manifests.ts';
import { inFolder, nameOf, type Project } from '../projects/project.ts';
import type { Check } from './check.ts';
import { checksOfProfile, profilesFor } from './profiles.ts';

export interface Checks {
  profiles: Profile[];
  /** Those that have a check in `commands`. */
  projects: Project[];
  commands: Check[];
  /** Those that cannot run after automatic setup, with what each needs. */
  leftOut: (Check & { needs: string })[];
}

/**
 * `trees` is the head and, after the agent, the final tree. What holds in any of them applies, so that deleting a file
 * does not get an agent out of a check. `changed` is the paths of the patch.
 */
export function chooseChecks(
  { setup, verify }: Pick<Policy, 'setup' | 'verify'>,
  allProfiles: Profile[],
  trees: Manifests[],
  changed: string[] = [],
): Checks {
  const profiles = profilesFor(allProfiles, trees, changed);
  if (verify !== 'auto') {
    const commands = verify.map((run): Check => ({ run, kind: 'test', emptyWhen: [] }));
    return { profiles, projects: [], commands, leftOut: [] };
  }
  const written = profiles.flatMap((profile) => checksOfProfile(profile, trees));
  const replaced = new Set(allProfiles.map(({ id }) => id));
  if (written.length > 0) replaced.add('make');
  const projects = projectsOf(trees).filter(({ ecosystem }) => !replaced.has(ecosystem.id));

  const found = projects.flatMap((project) =>
    project.checks.map(({ run, kind, name, emptyWhen = [], needs }) => ({
      check: {
        run: inFolder(project.folder, run),
        kind,
        name,
        emptyWhen,
        project: nameOf(project),
        folder: project.folder,
      },
      needs: setup === 'auto' ? needs : undefined,
    })),
  );
  const all = [...found.filter(({ needs }) => !needs).map(({ check }) => check), ...written];
  const commands = [...new Map(all.map((check) => [check.run, check])).values()];
  return {
    profiles,
    projects: projects.filter((project) => commands.some((check) => check.project === nameOf(project))),
    commands,
    leftOut: found.flatMap(({ check, needs }) => (needs ? { ...check, needs } : [])),
  };
}

/** The last tree words each check, since that is where it will run. A folder that is gone there has none. */
function projectsOf(trees: Manifests[]): Project[] {
  const paths = [...(trees.at(-1)?.paths ?? [])];
  const byName = new Map<string, Project>();
  for (const project of trees.flatMap((tree) => findProjects(tree).projects)) {
    const all = [...(byName.get(nameOf(project))?.checks ?? []), ...project.checks];
    const checks = new Map(all.map((check) => [`${check.kind} ${check.name}`, check]));
    byName.set(nameOf(project), { ...project, checks: [...checks.values()] });
  }
  return [...byName.values()].filter(
    ({ folder }) => !folder || paths.some((path) => path.startsWith(`${folder}/`)),
  );
}
