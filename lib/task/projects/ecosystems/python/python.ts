import { posix } from 'node:path';
import { shellWord } from '../../../../domain/messages/text/format.ts';
import type { Ecosystem, Install } from '../../ecosystem.ts';
import { hasFile, type Manifests, wordsOf } from '../../manifests.ts';
import { type PythonProject, readPyproject } from './pyproject.ts';

/** In HOME, where neither git nor a test runner comes across it. */
export const VENV = '.venv';

const REQUIREMENTS = /^requirements[^/]*\.txt$/;
const USUAL_REQUIREMENTS = /^requirements([._-](dev|develop|development|test|tests|testing))?\.txt$/;
const PIP = 'python -m pip install';

const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt)$/;
const USUAL_TEST = /^(test_[^/]*|[^/]*_test|tests?\/(.*\/)?test_[^/]*)\.py$/;
const AMONG_TESTS = /(^|\/)tests?(\/|$)/;
/** With what follows, since both runners also count 0 after some errors. */
const EMPTY = ['collected 0 items\n\n', 'Ran 0 tests in 0.000s\n\nOK', '\nNO TESTS RAN'];

export const python: Ecosystem = {
  id: 'python',
  marker: /(^|\/)(pyproject\.toml|setup\.py|requirements[^/]*\.txt)$/,
  reads: /(^|\/)(pyproject\.toml|requirements([^/]*|\/[^/]+)\.txt)$/,
  inputs:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(requirements|constraints)([^/]*|\/[^/]+)\.txt|(uv|poetry|pdm|Pipfile)\.lock|Pipfile)$/,
  // A package whose version comes from git cannot be imported without the file that its install writes.
  keeps: { home: /^\.venv(\/|$)/, workspace: /(^|\/)_{0,2}version_{0,2}\.py$/ },
  artifacts: [
    ...[
      '__pycache__/',
      '*.pyc',
      '*.egg-info/',
      '/.venv/',
      '/.tox/',
      '/.coverage',
      '/htmlcov/',
      '.hypothesis/',
    ],
    ...['.pytest_cache/', '.mypy_cache/', '.ruff_cache/'],
  ],

  describe(manifests) {
    const paths = [...manifests.paths];
    const because = paths.find((path) => MANIFEST.test(path)) ?? paths.find((path) => USUAL_TEST.test(path));
    if (!because) return undefined;
    const install = hasFile(manifests, /^(pyproject\.toml|setup\.py|requirements[^/]*\.txt)$/)
      ? installOf(manifests)
      : undefined;
    const run = testCommandOf(manifests);
    const needsPath = hasFile(manifests, /^src\/.*\.py$/) && !projectOf(manifests).isPackage;
    return {
      manager: 'pip',
      because,
      tools: install ? ['python3', 'python3-venv'] : ['python3'],
      install,
      checks: run ? [{ kind: 'test', run, emptyWhen: EMPTY }] : [],
      env: ({ project }) => (needsPath ? { env: { PYTHONPATH: `${project}/src` } } : {}),
    };
  },
};

function installOf(manifests: Manifests): Install | undefined {
  const { isPackage, extras, requirements } = projectOf(manifests);
  const itself = isPackage ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : [];
  const rest = [...itself, ...new Set(requirements)].map(shellWord);
  // One at a time: a file with hashes cannot be installed together with anything that has none.
  const installs = [
    ...requirementFiles(manifests).map((file) => `${PIP} -r ${shellWord(file)}`),
    ...(rest.length > 0 ? [`${PIP} ${rest.join(' ')}`] : []),
  ];
  if (installs.length === 0) return undefined;
  return {
    commands: [`python3 -m venv "$HOME/${VENV}"`, ...installs],
    named: namedPaths(manifests),
    // A requirements file may install the project too.
    readsTags: manifests.paths.has('setup.py') || manifests.paths.has('pyproject.toml'),
  };
}

function testCommandOf(manifests: Manifests): string | undefined {
  // A bare pytest collects a submodule's own tests too, and runs nothing at all if one of those cannot be imported.
  const foreign = manifests.submodules.filter((path) => !AMONG_TESTS.test(path));
  const pytest = `python3 -m pytest${foreign.map((path) => ` --ignore=${shellWord(path)}`).join('')}`;
  if (hasFile(manifests, /(^|\/)conftest\.py$|^pytest\.ini$/)) return pytest;
  if (!hasFile(manifests, /(^|\/)(test[^/]*|[^/]*_test)\.py$/)) return undefined;
  // From the root, unittest does not look into a folder that is no package.
  const folder = ['tests', 'test'].find(
    (name) =>
      hasFile(manifests, new RegExp(`^${name}/test[^/]*\\.py$`)) &&
      !manifests.paths.has(`${name}/__init__.py`),
  );
  // unittest would pass over plain test functions, so those go to pytest, even if it is missing.
  const needsPytest = `python3 -c 'import pytest' 2>/dev/null || grep -rqsE '^(async )?def test_' --include='*test*.py' .`;
  return `if ${needsPytest}; then ${pytest}; else python3 -m unittest ${folder ? `discover -v -s ${folder}` : '-v'}; fi`;
}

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
