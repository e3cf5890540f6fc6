import { posix } from 'node:path';
import type { Choices } from '../../domain/outcome/tree-check.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { Checks } from '../checks/choose-checks.ts';
import type { CommitSetup } from '../dependencies/commit-setup.ts';
import { ECOSYSTEMS } from '../projects/ecosystems/all.ts';
import { MAX_PROJECTS } from '../projects/find-projects.ts';
import { isInside, type Manifests } from '../projects/manifests.ts';
import { hasTests, nameOf, type Project } from '../projects/project.ts';

type LeftOut = Choices['leftOut'];

/** What someone could expect Lathe to check or to obey, and it does not. */
export function leftOutOf({ verify }: Policy, commitSetup: CommitSetup, checks: Checks): LeftOut {
  const ignored = commitSetup.wanted.ignored.map(({ program, version, file }) => ({
    what: `${program} ${version} in ${file}`,
    why: 'is not a program and a version that Lathe knows',
  }));
  return verify === 'auto' ? [...uncheckedIn(commitSetup, checks), ...ignored] : ignored;
}

function uncheckedIn({ manifests, installPlan: { projects } }: CommitSetup, checks: Checks): LeftOut {
  const { unexamined, projects: kept } = checks.layout;
  const isKept = (project: Project): boolean => kept.some((each) => nameOf(each) === nameOf(project));
  const others = otherFolders(manifests, projects).filter((folder) => !unexamined.includes(folder));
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
    ...together(unexamined, `was not examined, past the limit of ${MAX_PROJECTS} projects`),
    ...together(others, 'is no project: it has nothing to check, or lies among examples, docs or tests'),
  ];
}

/** Those with a manifest that are no project, and no part of one. */
function otherFolders({ paths }: Manifests, projects: Project[]): string[] {
  const folders = ECOSYSTEMS.flatMap((ecosystem) => {
    const isTaken = (folder: string): boolean =>
      projects.some(
        (project) =>
          project.ecosystem === ecosystem &&
          (project.folder === folder ||
            (isInside(folder, project.folder) &&
              project.includes?.(posix.relative(`/${project.folder}`, `/${folder}`)))),
      );
    const markers = [...paths].filter((path) => path.includes('/') && ecosystem.marker.test(path));
    return markers.map(posix.dirname).filter((folder) => !isTaken(folder));
  });
  return [...new Set(folders)];
}

/** In one line, since a repository may have hundreds. */
function together(folders: string[], why: string): LeftOut {
  const [what, ...others] = folders;
  const alike = others.length > 0 ? `. The same goes for ${others.length} more folder(s)` : '';
  return what ? [{ what, why: why + alike }] : [];
}
