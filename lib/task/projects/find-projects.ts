import { posix } from 'node:path';
import { ciCommandsOf } from './ci-commands.ts';
import type { Ecosystem, Repository } from './ecosystem.ts';
import { ECOSYSTEMS } from './ecosystems/all.ts';
import { make } from './ecosystems/make.ts';
import { isInside, type Manifests, manifestsIn } from './manifests.ts';
import { hasTests, type Project } from './project.ts';

/** Those nearest the root are taken. */
export const MAX_PROJECTS = 20;
const MAX_FOLDERS = 100;

/** What lies in these is sample data, somebody else's, or beside the product. */
const ASIDE = new RegExp(
  `(^|/)(${[
    '[._][^/]*|node_modules|vendor(ed)?|third[_-]?party|external|deps',
    'tests?|specs?|e2e|([^/]*[_-])?(fixtures?|test-?data|examples?|samples?|templates?)',
    'demos?|playgrounds?|bench(es|marks?)?|fuzz|docs?|documentation|website',
  ].join('|')})(/|$)`,
  'i',
);

/** With the projects that have been found so far, of every ecosystem. */
type Search = Omit<Repository, 'projects'> & { projects: Project[] };

/** The projects of a tree. */
export interface Layout {
  /** From the root down. */
  projects: Project[];
  /** Folders past the limit, which may be projects too. */
  unexamined: string[];
}

export function findProjects(manifests: Manifests): Layout {
  const projects: Project[] = [];
  const unexamined: string[] = [];
  const repository = { ...manifests, ci: ciCommandsOf(manifests), projects };
  let examined = 0;
  for (const [folder, marked] of markedFolders(manifests)) {
    const ecosystems = marked.filter(
      (ecosystem) => !projects.some((each) => isPartOf(each, ecosystem, folder)),
    );
    if (ecosystems.length === 0) continue;
    if (projects.length >= MAX_PROJECTS || examined++ >= MAX_FOLDERS) unexamined.push(folder);
    else projects.push(...projectsIn(folder, ecosystems, repository));
  }
  return { projects: [...projects, ...fallback(repository)], unexamined };
}

/** The root, and then the folders that hold a marker, the nearest first. */
function markedFolders({ paths }: Manifests): [folder: string, ecosystems: Ecosystem[]][] {
  const folders = new Map([['', ECOSYSTEMS]]);
  for (const ecosystem of ECOSYSTEMS) {
    const markers = [...paths].filter((path) => path.includes('/') && ecosystem.marker.test(path));
    for (const folder of new Set(markers.map(posix.dirname))) {
      if (!isAside(folder)) folders.set(folder, [...(folders.get(folder) ?? []), ecosystem]);
    }
  }
  const depthOf = (folder: string): number => (folder ? folder.split('/').length : 0);
  return [...folders].toSorted(([a], [b]) => depthOf(a) - depthOf(b) || (a < b ? -1 : 1));
}

/** Such a folder is not searched for projects. */
export function isAside(folder: string): boolean {
  return ASIDE.test(folder);
}

export function isPartOf(project: Project, ecosystem: Ecosystem, folder: string): boolean {
  if (project.ecosystem !== ecosystem || !isInside(folder, project.folder)) return false;
  return project.includes?.(posix.relative(`/${project.folder}`, `/${folder}`)) ?? false;
}

/** Below the root, a folder with nothing to check is not worth an install that might fail. */
function projectsIn(folder: string, ecosystems: Ecosystem[], all: Search): Project[] {
  const manifests = manifestsIn(folder, all);
  return ecosystems.flatMap((ecosystem) => {
    const projects = all.projects.filter((project) => project.ecosystem === ecosystem);
    const description = ecosystem.describe(manifests, folder, { ...all, projects });
    return description && (!folder || description.checks.length > 0)
      ? { ...description, ecosystem, folder }
      : [];
  });
}

/** A `test` target that names a project's folder most likely runs that project's tests, which run anyway. */
function fallback(search: Search): Project[] {
  return projectsIn('', [make], search).filter(({ because }) => {
    const text = search.texts.get(because) ?? '';
    return !search.projects.some((project) => hasTests(project) && text.includes(project.folder));
  });
}
