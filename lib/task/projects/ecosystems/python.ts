import { posix } from 'node:path';
import { type Ecosystem, type Manifests, quoted, wordsOf } from '../ecosystem.ts';
import { type PythonProject, readPyproject } from './pyproject.ts';

/** In HOME, where neither git nor a test runner comes across it. */
export const VENV = '.venv';

const REQUIREMENTS = /^requirements[^/]*\.txt$/;
const USUAL_REQUIREMENTS = /^requirements([._-](dev|develop|development|test|tests|testing))?\.txt$/;
const PIP = 'python -m pip install';

export const python: Ecosystem = {
  marker: /^(pyproject\.toml|setup\.py|requirements[^/]*\.txt)$/,
  reads: /^pyproject\.toml$|(^|\/)requirements([^/]*|\/[^/]+)\.txt$/,
  inputs:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(requirements|constraints)([^/]*|\/[^/]+)\.txt|(uv|poetry|pdm|Pipfile)\.lock|Pipfile)$/,
  // A package whose version comes from git cannot be imported without the file that its install writes.
  keeps: { home: /^\.venv(\/|$)/, workspace: /(^|\/)_{0,2}version_{0,2}\.py$/ },
  artifacts: [
    ...['__pycache__/', '*.egg-info/', '/.venv/', '/.tox/', '/.coverage', '/htmlcov/', '.hypothesis/'],
    ...['.pytest_cache/', '.mypy_cache/', '.ruff_cache/'],
  ],

  install(manifests) {
    const { isPackage, extras, requirements } = projectOf(manifests);
    const itself = isPackage ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : [];
    const rest = [...itself, ...new Set(requirements)].map(quoted);
    // One at a time: a file with hashes cannot be installed together with anything that has none.
    const installs = [
      ...requirementFiles(manifests).map((file) => `${PIP} -r ${quoted(file)}`),
      ...(rest.length > 0 ? [`${PIP} ${rest.join(' ')}`] : []),
    ];
    if (installs.length === 0) return undefined;
    return {
      tools: ['python3', 'python3-venv'],
      commands: [`python3 -m venv "$HOME/${VENV}"`, ...installs],
      named: namedPaths(manifests),
      // A requirements file may install the project too.
      readsTags: manifests.paths.has('setup.py') || manifests.paths.has('pyproject.toml'),
    };
  },

  env(manifests, { workspace }): Record<string, string> {
    const hasSources = [...manifests.paths].some((path) => /^src\/.*\.py$/.test(path));
    return hasSources && !projectOf(manifests).isPackage ? { PYTHONPATH: `${workspace}/src` } : {};
  },
};

function projectOf({ paths, texts }: Manifests): PythonProject {
  return readPyproject(texts.get('pyproject.toml'), paths.has('setup.py'));
}

/** Files for the docs or for a GPU may conflict with the usual ones, so they count only when alone. */
function requirementFiles(manifests: Manifests): string[] {
  const all = [...manifests.texts.keys()].filter((path) => REQUIREMENTS.test(path));
  const usual = all.filter((path) => USUAL_REQUIREMENTS.test(path));
  return (usual.length > 0 ? usual : all)
    .filter((path) => linesOf(manifests, path).length > 0)
    .toSorted((a, b) => a.length - b.length);
}

function linesOf({ texts }: Manifests, path: string): string[] {
  return (texts.get(path) ?? '').split('\n').filter((line) => /^\s*[^\s#]/.test(line));
}

/** Other requirements files, and local packages that are installed as copies. */
function namedPaths(manifests: Manifests): string[] {
  return [...manifests.texts.keys()]
    .filter((path) => path.endsWith('.txt'))
    .flatMap((path) =>
      linesOf(manifests, path)
        .filter((line) => !/^\s*(-e|--editable)/.test(line))
        .flatMap((line) => wordsOf(line.replace(/\s#.*/, '')))
        .filter((word) => /^\.|\/|\.(txt|in|whl|gz|zip)$/.test(word))
        .flatMap((word) => [word, posix.join(posix.dirname(path), word)]),
    );
}
