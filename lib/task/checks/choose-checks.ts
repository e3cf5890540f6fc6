import { posix } from 'node:path';
import { CheckKind } from '../../domain/outcome/commands.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { Profile } from '../harness/formats.ts';
import type { ProjectCheck } from '../projects/ecosystem.ts';
import { findProjects, type Layout } from '../projects/find-projects.ts';
import { isInside, type Manifests, wordsOf } from '../projects/manifests.ts';
import { inFolder, nameOf, type Project } from '../projects/project.ts';
import type { Check } from './check.ts';
import { checksOfProfile, profilesFor } from './profiles.ts';

export interface Checks {
  profiles: Profile[];
  /** What was found, whether it has checks or not. Empty if the policy names the commands. */
  layout: Layout;
  /** Those that have a check in `commands`. */
  projects: Project[];
  /** In the order in which they run. */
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
    return { profiles, layout: { projects: [], unexamined: [] }, projects: [], commands, leftOut: [] };
  }
  const written = profiles.flatMap((profile) => checksOfProfile(profile, trees));
  const replaced = new Set(allProfiles.map(({ id }) => id));
  if (written.length > 0) replaced.add('make');
  const { unexamined, ...layout } = layoutOf(trees);
  const projects = layout.projects.filter(({ ecosystem }) => !replaced.has(ecosystem.id));

  const ofHead = linesForEveryPatch(profiles, trees.slice(0, 1));
  const found = projects.flatMap((project) =>
    notWritten(project, projects, ofHead).map(({ run, kind, name, emptyWhen = [], needs }) => ({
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
  const runnable = found.filter(({ needs }) => !needs).map(({ check }) => check);
  const kindOf = (line: string): CheckKind => runnable.find(({ run }) => run === line)?.kind ?? 'test';
  const all = [...runnable, ...written.map((check) => ({ ...check, kind: check.kind ?? kindOf(check.run) }))];
  // One project's tests may need another's build, and a linter may rewrite files.
  const commands = CheckKind.options.flatMap((kind) =>
    [...new Map(all.map((check) => [check.run, check])).values()].filter((check) => check.kind === kind),
  );
  return {
    profiles,
    layout: { projects, unexamined },
    projects: projects.filter((project) => commands.some((check) => check.project === nameOf(project))),
    commands,
    leftOut: found.flatMap(({ check, needs }) => (needs ? { ...check, needs } : [])),
  };
}

/** The profiles' test commands that no patch brings in, so that an agent cannot trade a check for one of them. */
function linesForEveryPatch(profiles: Profile[], head: Manifests[]): string[] {
  return profiles
    .filter(({ only_changed }) => !only_changed)
    .flatMap((profile) => checksOfProfile(profile, head))
    .flatMap(({ run, kind = 'test' }) => (kind === 'test' ? run : []));
}

/** A project's checks, but for those that a person has put in their own words. A line is for the folder that it names. */
function notWritten(project: Project, projects: Project[], lines: string[]): ProjectCheck[] {
  const alike = projects.filter(({ ecosystem }) => ecosystem === project.ecosystem);
  const own = lines.filter((line) => {
    const paths = wordsOf(line).map((word) => posix.join(word, '/'));
    return project === alike.findLast(({ folder }) => paths.some((path) => isInside(path, folder)));
  });
  return project.checks.filter(({ sameAs }) => !own.some((line) => sameAs?.test(line)));
}

/** The last tree words each check, since that is where it will run. A project that is deleted or moved there has none. */
function layoutOf(trees: Manifests[]): Layout {
  const layouts = trees.map(findProjects);
  const byName = new Map<string, Project>();
  for (const project of layouts.flatMap(({ projects }) => projects)) {
    const all = [...(byName.get(nameOf(project))?.checks ?? []), ...project.checks];
    const checks = new Map(all.map((check) => [`${check.kind} ${check.name}`, check]));
    byName.set(nameOf(project), { ...project, checks: [...checks.values()] });
  }

  const paths = [...(trees.at(-1)?.paths ?? [])];
  const isDeleted = ({ folder }: Project): boolean =>
    folder !== '' && !paths.some((path) => isInside(path, folder));
  const isIn = (layout: Layout | undefined, project: Project): boolean =>
    layout?.projects.some((each) => nameOf(each) === nameOf(project)) ?? false;
  const arrived = [...byName.values()].filter((project) => !isIn(layouts[0], project));
  const isMoved = (project: Project): boolean =>
    !isIn(layouts.at(-1), project) && arrived.some(({ ecosystem }) => ecosystem === project.ecosystem);
  return {
    projects: [...byName.values()].filter((project) => !isDeleted(project) && !isMoved(project)),
    unexamined: layouts.at(-1)?.unexamined ?? [],
  };
}
