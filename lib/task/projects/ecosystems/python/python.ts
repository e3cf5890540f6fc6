import type { Ecosystem, Install, Wish } from '../../ecosystem.ts';
import { hasFile, type Manifests } from '../../manifests.ts';
import { buildsOf, builtIntoVenv, compilersFor } from './builds.ts';
import { lintersOf } from './linters.ts';
import { managerOf } from './managers/choose.ts';
import type { Manager } from './managers/manager.ts';
import { bringsPytest } from './options.ts';
import { inPackage, MARKER, type Package, packagesOf, standsAlone } from './packages.ts';
import { pathsNamedIn } from './requirements.ts';
import { HAS_PLAIN_TESTS, HAS_PYTEST, type Runner, runnerOf, testsOf } from './tests.ts';
import { type Venv, venvOf } from './venv.ts';

const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|requirements([^/]*|\/[^/]+)\.txt|manage\.py)$/;
const USUAL_TEST = /^(test_[^/]*|[^/]*_test|tests?\/(.*\/)?test_[^/]*)\.py$/;

export const python: Ecosystem = {
  id: 'python',
  marker: MARKER,
  sources: /\.pyi?$/,
  reads:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|manage\.py|tox\.ini|\.?mypy\.ini|(\w+[_-])?requirements([^/]*|\/[^/]+)\.txt)$/,
  inputs:
    /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(\w+[_-])?(requirements|constraints)([^/]*|\/[^/]+)\.txt|(uv|poetry|pdm)\.(lock|toml)|Pipfile(\.lock)?)$/,
  keeps: {
    home: /^\.venvs?(\/|$)/,
    // A package whose version comes from git cannot be imported without the file that its install writes.
    workspace: /(^|\/)(\.venv|uv\.lock|_{0,2}version_{0,2}\.py)$|\.egg-info(\/|$)/,
  },
  downloads: /^\.cache\/(uv|pypoetry|pdm)(\/|$)/,
  artifacts: [
    ...['__pycache__/', '*.pyc', '*.so', '*.egg-info/', '/.venv/', '/.tox/', '/.pdm-python', '/.pdm-build/'],
    ...['/.coverage', '/htmlcov/', '.hypothesis/', '.pytest_cache/', '.mypy_cache/', '.ruff_cache/'],
  ],

  describe(manifests, folder, repository) {
    const { ci, projects } = repository;
    const paths = [...manifests.paths];
    const sign = paths.find((path) => MANIFEST.test(path)) ?? paths.find((path) => USUAL_TEST.test(path));
    if (!sign) return undefined;
    const packages = packagesOf(manifests);
    const manager = managerOf({ manifests, packages, ci });
    const venv = venvOf(folder, {
      isFirst: !projects.some(({ install }) => install),
      needsSource: !manager.installsItself && hasFile(manifests, /^src\/.*\.py$/),
    });
    const runners = packages.map((pkg) => runnerOf(pkg, manager.installed, ci));
    const commands = [...installOf(manifests, manager, venv), ...pytestFor(runners, manager, venv)];
    const checks = [
      ...packages.flatMap((pkg, at) =>
        [...buildsOf(pkg, manager, ci), ...testsOf(pkg, runners[at])].map((check) => inPackage(pkg, check)),
      ),
      ...lintersOf(packages, manager.installed, ci),
    ];
    const declaresAny = manager.install.length > 0;
    // Poetry and PDM would take the venv that it names for that of every project.
    const namesVenv = declaresAny && !hasFile(repository, /\/(poetry|pdm)\.lock$/);
    const install: Install = {
      commands,
      named: [...pathsNamedIn(manifests), ...packages.flatMap(copiedBy), ...packages.flatMap(builtIntoVenv)],
      // A requirements file may install the project too.
      readsTags: manifests.paths.has('setup.py') || manifests.paths.has('pyproject.toml'),
      ...(namesVenv && { env: (home) => ({ VIRTUAL_ENV: `${home}/${venv.inHome}` }) }),
    };
    return {
      manager: manager.name,
      because: manager.because ?? sign,
      tools: declaresAny ? [...manager.tools, ...packages.flatMap(compilersFor)] : ['python3'],
      versions: limitsOf(packages.slice(1)),
      install: commands.length > 0 ? install : undefined,
      checks: checks.map((check) => ({ ...check, run: venv.prefix + check.run })),
      includes: (below) =>
        packages.some((pkg) => pkg.folder === below) || (declaresAny && !standsAlone(manifests, below)),
      env(inside) {
        const { env, pathFirst } = venv.env(inside);
        return { env: { ...manager.env, ...env }, pathFirst };
      },
    };
  },
};

function installOf({ paths }: Manifests, { name, createVenv, install }: Manager, venv: Venv): string[] {
  if (install.length === 0) return [];
  const isTracked = [...paths].some((path) => /^\.venv(\/|$)/.test(path));
  // There they look for it, so `uv add` or `poetry run` finds the right one, whoever calls it.
  const link = name === 'pip' ? [] : [...(isTracked ? ['rm -r .venv'] : []), `ln -s ${venv.path} .venv`];
  return [[`${createVenv} ${venv.path}`, ...link].join(' && '), ...install];
}

/** Many projects leave it to their CI to install pytest. */
function pytestFor(runners: (Runner | undefined)[], manager: Manager, venv: Venv): string[] {
  const isSure = runners.includes('pytest');
  if (manager.installed.some(bringsPytest) || !(isSure || runners.includes('either'))) return [];
  const isNeedless = isSure ? HAS_PYTEST : `${HAS_PYTEST} || ! ${HAS_PLAIN_TESTS}`;
  const add = `${manager.add} pytest`;
  if (manager.install.length > 0) return [`${isNeedless} || { ${add}; }`];
  // A project that declares nothing may count on the worker's packages, and have no index within reach.
  return [
    `${isNeedless} || { python3 -m venv --system-site-packages ${venv.path} && hash -r && ${add}; } || true`,
  ];
}

/** The members share one venv, so its Python must suit them all. */
function limitsOf(members: Package[]): Wish[] {
  const folders = new Map(members.map(({ folder, pyproject }) => [pyproject.python, folder]));
  folders.delete('');
  return [...folders].map(([version, folder]) => ({
    program: 'python',
    version,
    file: `${folder}/pyproject.toml`,
    isLimit: true,
  }));
}

function copiedBy({ folder, pyproject }: Package): string[] {
  return pyproject.copied.map((path) => `./${folder}/${path}`);
}
