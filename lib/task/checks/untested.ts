import { posix } from 'node:path';
import type { UnreadyProject } from '../../domain/outcome/commands.ts';
import { type CheckRun, countRan } from '../../domain/test-results/results.ts';
import { belongsToTests, isSource } from '../harness/test-files/test-cases.ts';
import { ECOSYSTEMS } from '../projects/ecosystems/all.ts';
import { findProjects } from '../projects/find-projects.ts';
import { isInside, type Manifests } from '../projects/manifests.ts';
import { nameOf, type Project } from '../projects/project.ts';

/** A folder with a manifest, which need not be a project: it may be a part of one, or have nothing to check. */
type Home = Pick<Project, 'ecosystem' | 'folder'>;

/** The parts of a patch for which no test ran, although some did in the repository. */
export interface Untested {
  /** Of projects, or of files that lie in none. */
  names: string[];
  /** It changes no code for which tests ran. */
  isWhole: boolean;
}

export function untestedIn(
  { changed, manifests }: { changed: string[]; manifests: Manifests },
  projects: Project[],
  { results }: Pick<CheckRun, 'results'>,
): Untested {
  const counted = results.filter(({ tests }) => countRan(tests) > 0).map(({ project }) => project);
  // A person's command, or a Makefile's, may test anything.
  if (counted.length === 0 || counted.some((name) => !name || name === 'make'))
    return { names: [], isWhole: false };

  const projectNames = new Set(projects.map(nameOf));
  const tested = projects.filter((project) => counted.includes(nameOf(project)));
  const isTested = (home: Home): boolean =>
    projectNames.has(nameOf(home))
      ? counted.includes(nameOf(home))
      : tested.some(({ ecosystem, folder }) => ecosystem === home.ecosystem && isInside(home.folder, folder));

  const homesOf = homesIn(manifests);
  const files = changed
    .map((path) => ({ path, homes: homesOf(path) }))
    .map((file) => ({ ...file, isTested: file.homes.some(isTested) }));
  // Documents and settings beside the projects are nobody's code.
  const names = files
    .filter(
      ({ path, homes, isTested }) => !isTested && (isSource(path) || homes.some(({ folder }) => folder)),
    )
    .map(({ path, homes: [home] }) => (home ? nameOf(home) : path));
  return {
    names: [...new Set(names)],
    isWhole: names.length > 0 && !files.some(({ path, isTested }) => isTested && isSource(path)),
  };
}

/** Whether a patch changes a project that is not set up. A file in its folder is its own, unless it is plainly another's. */
export function changesUnready(
  { changed, manifests }: { changed: string[]; manifests: Manifests },
  unready: Pick<UnreadyProject, 'project' | 'folder'>[] = [],
): boolean {
  if (unready.length === 0) return false;
  const homesOf = homesIn(manifests);
  const { projects } = findProjects(manifests);
  const isReady = (home: Home, within: string): boolean => {
    const owner = projects.findLast(
      ({ ecosystem, folder }) => ecosystem === home.ecosystem && isInside(`${home.folder}/`, folder),
    );
    if (!owner || !isInside(`${owner.folder}/`, within)) return false;
    return !unready.some(({ project }) => project === nameOf(owner));
  };
  return changed.some((path) => {
    const homes = homesOf(path);
    return unready.some(
      ({ folder }) =>
        isInside(path, folder) && (homes.length === 0 || !homes.every((home) => isReady(home, folder))),
    );
  });
}

/** Finds the nearest folder with a manifest of a file's language, or else the nearest with any. */
function homesIn({ paths }: Manifests): (path: string) => Home[] {
  const homes = ECOSYSTEMS.flatMap((ecosystem) =>
    [...paths]
      .filter((path) => ecosystem.marker.test(path) && !belongsToTests(path))
      .map((path) => ({ ecosystem, folder: path.includes('/') ? posix.dirname(path) : '' })),
  ).toSorted((a, b) => b.folder.length - a.folder.length);
  return (path) => {
    const around = homes.filter(({ folder }) => isInside(path, folder));
    const ofLanguage = around.filter(({ ecosystem }) => ecosystem.sources?.test(path));
    const fitting = ofLanguage.length > 0 ? ofLanguage : around;
    return fitting.filter(({ folder }) => folder === fitting[0]?.folder);
  };
}
