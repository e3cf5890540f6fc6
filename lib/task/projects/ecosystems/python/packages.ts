import { posix } from 'node:path';
import type { ProjectCheck } from '../../ecosystem.ts';
import type { Manifests } from '../../manifests.ts';
import { foldersMatching, ownerOf } from '../../members.ts';
import { inFolder } from '../../project.ts';
import { FOR_TESTS, type Option, type Pyproject, readPyproject } from './pyproject.ts';

export const MARKER: RegExp = /(^|\/)(pyproject\.toml|setup\.py|requirements[^/]*\.txt|manage\.py)$/;

const REQUIREMENTS = ['requirements.txt', 'requirements-dev.txt', 'requirements/base.txt'];
const AMONG_TESTS = /(^|\/)tests?(\/|$)/;
const SETUP_EXTRA = new RegExp(`(?<=^|["'])(${FOR_TESTS})(?=["'] *:| *=)`, 'gm');

/** A project's own folder, or a member of its uv workspace. */
export interface Package {
  /** From the project's. */
  folder: string;
  pyproject: Pyproject;
  /** Without those of the packages and projects below it. */
  paths: string[];
  /** The folders below it whose Python files are another's. */
  foreign: string[];
  textOf(path: string): string;
}

export type Packages = [root: Package, ...members: Package[]];

export function packagesOf(manifests: Manifests): Packages {
  const { paths, texts, submodules } = manifests;
  const { members = [], exclude = [] } = pyprojectIn(manifests, '').tool.uv?.workspace ?? {};
  const own = foldersMatching(
    [...members, ...exclude.map((glob) => `!${glob}`)],
    'pyproject.toml',
    manifests,
  );
  const marked = [...paths].filter((path) => path.includes('/') && MARKER.test(path)).map(posix.dirname);
  const owners = new Set([...own, ...marked.filter((folder) => standsAlone(manifests, folder))]);

  const owned = new Map(['', ...owners].map((folder): [string, string[]] => [folder, []]));
  for (const path of paths) owned.get(ownerOf(path, owners))?.push(path);
  const withCode = [...owners].filter((folder) => owned.get(folder)?.some((path) => path.endsWith('.py')));
  const others = [...withCode, ...submodules.filter((path) => !AMONG_TESTS.test(path))];

  function packageIn(folder: string): Package {
    const fromThere = (path: string): string => path.slice(folder ? folder.length + 1 : 0);
    return {
      folder,
      pyproject: pyprojectIn(manifests, folder),
      paths: owned.get(folder)?.map(fromThere) ?? [],
      foreign: others.filter((path) => ownerOf(path, owners) === folder).map(fromThere),
      textOf: (path) => texts.get(posix.join(folder, path)) ?? '',
    };
  }
  return [packageIn(''), ...own.map(packageIn)];
}

/** A manifest among the tests or the source, or one that only configures tools, makes no project of its folder. */
export function standsAlone(manifests: Manifests, folder: string): boolean {
  const has = (name: string): boolean => manifests.paths.has(`${folder}/${name}`);
  if (AMONG_TESTS.test(folder)) return false;
  const { name, isPackage, options, tool } = pyprojectIn(manifests, folder);
  if (name || tool.uv || tool.poetry || options.length > 0) return true;
  const isSource = has('__init__.py') || folder === 'src';
  return !isSource && (isPackage || REQUIREMENTS.some(has));
}

/** A package's check, as it is run from the project's folder. */
export function inPackage({ folder }: Package, check: ProjectCheck): ProjectCheck {
  return folder
    ? { ...check, name: `${check.name ?? ''} ${folder}`, run: inFolder(folder, check.run) }
    : check;
}

function pyprojectIn({ paths, texts }: Manifests, folder: string): Pyproject {
  const textOf = (name: string): string | undefined => texts.get(posix.join(folder, name));
  const pyproject = readPyproject(textOf('pyproject.toml'), paths.has(posix.join(folder, 'setup.py')));
  if (pyproject.name) return pyproject;
  // Only the names can be read without running setup.py, and pip passes over an extra that does not exist.
  const declared = ['setup.py', 'setup.cfg'].map((name) =>
    textOf(name)?.split('extras_require').slice(1).join(''),
  );
  const extras = [...new Set(declared.flatMap((text) => text?.match(SETUP_EXTRA) ?? []))];
  const more = extras.map((name): Option => ({ kind: 'extra', name, requirements: [] }));
  return { ...pyproject, options: [...pyproject.options, ...more] };
}
