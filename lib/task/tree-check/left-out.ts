import { posix } from 'node:path';
import type { Choices } from '../../domain/outcome/tree-check.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { Checks } from '../checks/choose-checks.ts';
import type { CommitSetup } from '../dependencies/commit-setup.ts';
import { ECOSYSTEMS } from '../projects/ecosystems/all.ts';
import { isAside, isPartOf, MAX_PROJECTS } from '../projects/find-projects.ts';
import type { Manifests } from '../projects/manifests.ts';
import { hasTests, nameOf, type Project } from '../projects/project.ts';

type LeftOut = Choices['leftOut'];

const NAMED = 2;

/** What someone could expect Lathe to check or to obey, and it does not. */
export function leftOutOf({ verify }: Policy, commitSetup: CommitSetup, checks: Checks): LeftOut {
  const ignored = commitSetup.wanted.ignored.map(({ program, version, file }) => ({
    what: `${program} ${version} in ${file}`,
    why: 'not a program and a version that Lathe knows',
  }));
  return verify === 'auto' ? [...uncheckedIn(commitSetup, checks), ...ignored] : ignored;
}

function uncheckedIn({ manifests, installPlan: { projects } }: CommitSetup, checks: Checks): LeftOut {
  const { unexamined, projects: kept } = checks.layout;
  const isKept = (project: Project): boolean => kept.some((each) => nameOf(each) === nameOf(project));
  const others = otherManifests(manifests, projects).filter(
    (path) => !unexamined.includes(posix.dirname(path)),
  );
  const liesAside = (path: string): boolean => isAside(posix.dirname(path));
  return [
    ...checks.leftOut.map(({ run, needs }) => ({
      what: run,
      why: `needs ${needs}, which automatic setup does not give`,
    })),
    ...projects.flatMap((project) => {
      const what = nameOf(project);
      if (!isKept(project)) return { what, why: 'has its checks replaced by a profile' };
      return hasTests(project) ? [] : { what, why: 'has no tests that Lathe can find' };
    }),
    ...together(unexamined, `not examined, past the limit of ${MAX_PROJECTS} projects`),
    ...together(
      others.filter((path) => !liesAside(path)),
      'no project, since Lathe finds nothing to check there',
    ),
    ...together(
      others.filter(liesAside),
      'in a folder that is hidden, or named like examples, docs, tests or vendored code',
    ),
  ];
}

/** Those that make no project, and are no part of one. The nearest to the root come first. */
function otherManifests({ paths }: Manifests, projects: Project[]): string[] {
  const others = ECOSYSTEMS.flatMap((ecosystem) => {
    const isTaken = (folder: string): boolean =>
      projects.some(
        (project) =>
          (project.ecosystem === ecosystem && project.folder === folder) ||
          isPartOf(project, ecosystem, folder),
      );
    const markers = [...paths].filter((path) => path.includes('/') && ecosystem.marker.test(path));
    return markers.filter((path) => !isTaken(posix.dirname(path)));
  });
  return others.toSorted((a, b) => a.split('/').length - b.split('/').length);
}

/** In one entry, since a repository may have hundreds. */
function together(paths: string[], why: string): LeftOut {
  const more = paths.length > NAMED ? ` and ${paths.length - NAMED} more` : '';
  return paths.length > 0 ? [{ what: paths.slice(0, NAMED).join(', ') + more, why }] : [];
}
