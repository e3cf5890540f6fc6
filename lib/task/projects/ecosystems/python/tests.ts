import { posix } from 'node:path';
import { shellWord } from '../../../../domain/messages/text/format.ts';
import type { ProjectCheck } from '../../ecosystem.ts';
import { inFolder } from '../../project.ts';
import { bringsPytest } from './options.ts';
import type { Package } from './packages.ts';
import { packageOf } from './pyproject.ts';

/** `either` is for tests that only their source tells apart. */
export type Runner = 'pytest' | 'django' | 'unittest' | 'either';

/** With what follows, since both runners also count 0 after some errors. */
const EMPTY = ['collected 0 items\n\n', 'Ran 0 tests in 0.000s\n\nOK', '\nNO TESTS RAN'];

export const HAS_PYTEST = "python3 -c 'import pytest' 2>/dev/null";
/** unittest would pass over these. */
export const HAS_PLAIN_TESTS = "grep -rqsE '^(async )?def test_' --include='*test*.py' .";

const TEST_FILE = /(^|\/)(test[^/]*|[^/]*_test)\.py$/;
const PYTEST_FILE = /(^|\/)conftest\.py$|^\.?pytest\.(ini|toml)$/;
const DJANGO_SCRIPT = /^([^/]+\/)?manage\.py$/;
const MAX_IGNORED = 100;

/** Nothing if it has no tests. `installed` are the project's requirements. */
export function runnerOf(pkg: Package, installed: string[], ci: string): Runner | undefined {
  const has = (pattern: RegExp): boolean => pkg.paths.some((path) => pattern.test(path));
  const isConfigured =
    has(PYTEST_FILE) ||
    pkg.pyproject.tool.pytest !== undefined ||
    ['setup.cfg', 'tox.ini'].some((path) => /^\[(tool:)?pytest\]/m.test(pkg.textOf(path)));
  // Its settings may give test files other names.
  const mayHaveTests =
    (isConfigured && has(/^tests?\/.*\.py$/)) || (has(PYTEST_FILE) && pkg.foreign.length === 0);
  if (!has(TEST_FILE) && !mayHaveTests) return undefined;
  if (isConfigured) return 'pytest';
  const isInCi = /\bpytest\b/.test(ci);
  const isInstalled = installed.some(bringsPytest);
  // Django's runner would pass over plain test functions.
  const prefersPytest =
    (isInCi && isInstalled) || installed.some((line) => packageOf(line) === 'pytest-django');
  if (djangoScriptOf(pkg) && (!prefersPytest || ci.includes('manage.py test'))) return 'django';
  if (isInCi || isInstalled) return 'pytest';
  return /-m unittest\b/.test(ci) ? 'unittest' : 'either';
}

export function testsOf(pkg: Package, runner: Runner | undefined): ProjectCheck[] {
  return runner ? [{ kind: 'test', run: commandOf(pkg, runner), emptyWhen: EMPTY }] : [];
}

function commandOf(pkg: Package, runner: Runner): string {
  switch (runner) {
    case 'pytest':
      return pytestIn(pkg);
    case 'django':
      return djangoIn(pkg);
    case 'unittest':
      return unittestIn(pkg);
    case 'either':
      return `if ${HAS_PYTEST} || ${HAS_PLAIN_TESTS}; then ${pytestIn(pkg)}; else ${unittestIn(pkg)}; fi`;
  }
}

/** A bare pytest collects the tests of other projects too, and runs nothing at all if one of those cannot be imported. */
function pytestIn({ foreign }: Package): string {
  const ignored = foreign.slice(0, MAX_IGNORED).map((path) => ` --ignore=${shellWord(path)}`);
  return `python3 -m pytest${ignored.join('')}`;
}

/** From the root, unittest does not look into a folder that is no package. */
function unittestIn({ paths }: Package): string {
  const folder = ['tests', 'test'].find(
    (name) =>
      paths.some((path) => posix.dirname(path) === name && TEST_FILE.test(path)) &&
      !paths.includes(`${name}/__init__.py`),
  );
  return `python3 -m unittest ${folder ? `discover -v -s ${folder}` : '-v'}`;
}

/** It looks for tests below the folder that it is run in. */
function djangoIn(pkg: Package): string {
  return inFolder(djangoScriptOf(pkg).replace(/\/?manage\.py$/, ''), 'python3 manage.py test --noinput -v 2');
}

/** The one nearest the root, or empty. Other frameworks have a manage.py too. */
function djangoScriptOf({ paths, textOf }: Package): string {
  const scripts = paths.filter((path) => DJANGO_SCRIPT.test(path) && /django/i.test(textOf(path)));
  return scripts.toSorted((a, b) => a.length - b.length)[0] ?? '';
}
