import { describe, expect, test } from 'vitest';
import { findProjects } from '../../lib/task/projects/find-projects.ts';
import { ciRunning, commandsOf, installPlanOf, manifestsOf, SUBMODULE } from './support.ts';

const BUILT = '[build-system]\nrequires = ["hatchling"]\n';
const PROJECT = '[project]\nname = "my_app"\ndependencies = ["a>=1"]\n';
const PYTEST = 'python3 -m pytest';
const DJANGO = 'from django.core.management import execute_from_command_line';
const INSIDE = { workspace: '/w', home: '/h' };

const setupOf = (files) => installPlanOf(files).commands;
/** Without what leads uv to a mirror. */
const lastOf = (files) =>
  setupOf(files)
    .at(-1)
    .replace(/^export \S+ && /, '');
const pyproject = (text, more = {}) => ({ 'pyproject.toml': text, ...more });
const tested = (folder = '') => ({ [`${folder}requirements.txt`]: 'pytest', [`${folder}test_a.py`]: '' });

describe('pip', () => {
  test.each([
    [pyproject(`${BUILT}[tool.ruff]\nline-length = 100`)],
    [{ 'requirements.txt': '# none yet\r\n\r\n' }],
  ])('has nothing to install for %j', (files) => {
    expect(installPlanOf(files)).toMatchObject({ commands: [], tools: [] });
  });

  test.each([
    [
      { 'requirements-dev.txt': 'b', 'requirements-gpu.txt': 'c', 'requirements.txt': 'a' },
      ['-r requirements.txt', '-r requirements-dev.txt'],
    ],
    [
      { 'requirements/base.txt': 'a', 'requirements/docs.txt': 'b', 'tests/requirements.txt': 'c' },
      ['-r requirements/base.txt', '-r tests/requirements.txt'],
    ],
    [{ 'requirements $x.txt': 'c' }, ["-r 'requirements $x.txt'"]],
    [{ 'setup.py': '' }, ['-e .']],
    [{ 'setup.py': 'setup(extras_require={"docs": [], "test": TEST})' }, ["-e '.[test]'"]],
    [{ 'setup.py': '', 'setup.cfg': '[options.extras_require]\ntesting =\n  a' }, ["-e '.[testing]'"]],
    [pyproject('[broken'), ['-e .']],
    [pyproject(`${BUILT}${PROJECT}optional-dependencies = { test = ["t"], docs = ["d"] }`), ["-e '.[test]'"]],
    [
      pyproject(`${PROJECT}optional-dependencies = { x = ["e"] }\n[dependency-groups]\ndocs = ["d"]
dev = ["My-App[x]", { include-group = "lint" }]\nlint = ["l", { include-group = "dev" }]`),
      ["'a>=1' l e"],
    ],
    [
      pyproject(
        `${BUILT}[tool.poetry]\nname = "p"\ngroup.test.dependencies = { t = "^1", u = { path = "u" } }`,
      ),
      ['-e . t'],
    ],
    [
      pyproject(PROJECT.replace('"a>=1"', ''), { 'uv.lock': '', 'requirements.txt': 'a' }),
      ['-r requirements.txt'],
    ],
  ])('installs %j', (files, lines) => {
    const installs = lines.map((line) => `python3 -m pip install ${line}`);
    expect(setupOf(files)).toEqual(['python3 -m venv "$HOME/.venv"', ...installs]);
  });
});

describe('a lockfile', () => {
  const groups = (text) => `${PROJECT}[dependency-groups]\n${text}\n`;

  test.each([
    ['', groups('dev = ["pytest"]\ndocs = ["d"]')],
    [' --group test --group lint', groups('test = ["pytest"]\nlint = ["ruff"]')],
    [' --group unit', groups('all = ["a", "pytest"]\nunit = ["pytest-cov"]')],
    [' --extra test', `${PROJECT}optional-dependencies = { test = ["pytest"], gpu = ["g"] }`],
    ['', `${groups('tests = ["pytest"]')}[tool.uv]\ndefault-groups = "all"`],
    [
      ' --group test',
      `${groups('dev = []\ntest = []\nlint = []')}[tool.uv]\nconflicts = [[{ group = "lint" }, { group = "dev" }]]`,
    ],
  ])('of uv is installed with `%s` (%#)', (flags, text) => {
    expect(lastOf(pyproject(text, { 'uv.lock': '' }))).toBe(`uv sync --frozen${flags}`);
  });

  test('gets all extras where CI does, except those that conflict', () => {
    const text = `${PROJECT}optional-dependencies = { cpu = [], gpu = [], cli = [] }
[tool.uv]\nconflicts = [[{ extra = "cpu" }, { extra = "gpu" }]]`;
    const files = pyproject(text, { 'uv.lock': '', ...ciRunning('uv sync --all-extras') });
    expect(lastOf(files)).toBe('uv sync --frozen --extra cpu --extra cli');
  });

  const POETRY = '[tool.poetry]\nname = "my-app"\ndependencies = { a = "^1" }\n';

  test.each([
    ['poetry install', POETRY, { 'src/my_app/__init__.py': '' }],
    ['poetry install --no-root', POETRY, { 'app.py': '' }],
    [
      'poetry install --no-root --with test --extras testing',
      `${POETRY}extras.testing = []\ngroup = { dev = {}, test.optional = true, docs.optional = true }`,
      {},
    ],
    ['python3 -m pip install -r requirements-dev.txt', POETRY, { 'requirements-dev.txt': 'pytest' }],
  ])('of Poetry ends with `%s`', (line, text, more) => {
    expect(lastOf(pyproject(text, { 'poetry.lock': '', ...more }))).toBe(line);
  });

  test.each([
    ['uv.lock', `${PROJECT}[[tool.uv.index]]\nurl = "https://index.example"`, 'uv pip install'],
    ['poetry.lock', `${POETRY}[[tool.poetry.source]]\nname = "own"`, 'pip install'],
  ])('%s with an index of its own takes nothing by name from the mirror', (lockfile, text, byName) => {
    expect(setupOf(pyproject(text, { [lockfile]: '' })).join('\n')).not.toContain(byName);
  });

  test('and a folder that is installed as a copy are inputs of setup', () => {
    const sources = '[tool.uv.sources]\na = { path = "a" }\nb = { path = "b", editable = true }';
    const files = pyproject(PROJECT + sources, { 'uv.lock': '', 'a/a.py': '', 'b/b.py': '' });
    expect(installPlanOf(files).inputs).toEqual(['pyproject.toml', 'uv.lock', 'a/a.py']);
  });
});

describe('the tests', () => {
  const tests = { 'tests/test_a.py': '' };

  test.each([
    [[], { 'requirements.txt': 'pytest', 'app.py': '' }],
    [
      [PYTEST],
      { ...tests, 'requirements.txt': '-r requirements/x.txt', 'requirements/x.txt': 'PyTest_Cov==1' },
    ],
    [
      ['alembic upgrade head', PYTEST],
      { ...tested(), 'alembic.ini': '', ...ciRunning('alembic upgrade head') },
    ],
    [[PYTEST], { ...tests, 'setup.cfg': '[tool:pytest]' }],
    [[PYTEST], pyproject('[tool.pytest.ini_options]', { 'tests/check_a.py': '' })],
    [[PYTEST], { ...tests, ...ciRunning('pytest') }],
    [['python3 -m unittest discover -v -s tests'], { ...tests, ...ciRunning('python -m unittest') }],
    [[expect.stringMatching(/^if .*; then python3 -m pytest; else python3 -m unittest .*; fi$/)], tests],
    [
      ['cd site && python3 manage.py test --noinput -v 2'],
      { 'setup.py': '', 'site/manage.py': DJANGO, 'site/a/tests.py': '' },
    ],
    [[PYTEST], { ...tests, 'requirements.txt': 'django\npytest-django', 'manage.py': DJANGO }],
    [
      [PYTEST],
      { ...tested(), 'requirements.txt': 'django\npytest', 'manage.py': DJANGO, ...ciRunning('pytest') },
    ],
    [[PYTEST], { ...tested(), 'manage.py': 'import flask' }],
    [
      ['python3 manage.py test --noinput -v 2'],
      {
        ...tests,
        'requirements.txt': 'pytest-django',
        'manage.py': DJANGO,
        ...ciRunning('./manage.py test'),
      },
    ],
    [
      ['python3 -m pip install --force-reinstall --no-deps -e .', PYTEST],
      { ...tested(), 'setup.py': 'setup(ext_modules=[a])' },
    ],
    [
      [`${PYTEST} --ignore=suite --ignore='vendor/a b'`],
      { ...tested(), suite: SUBMODULE, 'vendor/a b': SUBMODULE, 'tests/shared': SUBMODULE },
    ],
  ])('run as %j (%#)', (commands, files) => {
    expect(commandsOf(files)).toEqual(commands);
  });

  test.each([
    [[], { 'setup.py': '# no ext_modules' }],
    [['python3-dev'], { 'setup.py': 'options["ext_modules"] = [a]' }],
    [['python3-dev'], pyproject(`${BUILT}${PROJECT}[[tool.setuptools.ext-modules]]`)],
    [['python3-dev', 'cargo'], pyproject(`${BUILT}build-backend = "maturin"\n${PROJECT}`, { 'a.rs': '' })],
  ])('have %j to build extensions with (%#)', (tools, files) => {
    expect(installPlanOf(files).projects[0].tools).toEqual(['python3-venv', ...tools]);
  });

  test("never run on an extension that setup built from another commit's sources", () => {
    const text = `${BUILT}build-backend = "scikit_build_core.build"\n${PROJECT}`;
    const files = pyproject(text, { 'CMakeLists.txt': '', 'src/a.cpp': '', 'src/a.py': '' });
    expect(installPlanOf(files).inputs).toEqual(['pyproject.toml', 'CMakeLists.txt', 'src/a.cpp']);
  });

  test('get pytest only if nothing declares it', () => {
    const files = { ...tests, 'conftest.py': '', 'requirements.txt': 'a' };
    expect(lastOf(files)).toMatch(/\|\| \{ python3 -m pip install pytest; \}$/);
    expect(lastOf({ ...files, 'requirements.txt': 'pytest' })).toMatch(/-r requirements.txt$/);
  });
});

describe('linters', () => {
  const ALL = ciRunning('mypy; pyright; ruff check; ruff format; flake8; black .');
  const installs = { 'requirements.txt': 'mypy\npyright\nruff==1\nflake8\nblack', 'app/__init__.py': '' };
  const settings = pyproject('[tool.mypy]\n[tool.pyright]\n[tool.ruff]\n[tool.black]', { '.flake8': '' });
  const WITHOUT_SETTINGS = ['ruff check --no-fix .', 'ruff format --check .', 'black --check .'];

  test.each([
    ['are not installed', { ...ALL, ...settings }, []],
    ['are not run by CI', { ...installs, ...settings, ...ciRunning('pytest') }, []],
    ['have no settings', { ...ALL, ...installs }, WITHOUT_SETTINGS],
    [
      'have settings',
      { ...ALL, ...installs, ...settings },
      ['mypy app', 'pyright', ...WITHOUT_SETTINGS.toSpliced(1, 0, 'flake8')],
    ],
    ['name their files', { ...installs, ...ciRunning('mypy'), 'mypy.ini': '[mypy]\nfiles = a' }, ['mypy']],
    [
      'only format',
      { ...installs, '.pre-commit-config.yaml': '- id: ruff-format' },
      ['ruff format --check .'],
    ],
  ])('that %s', (_, files, commands) => {
    expect(commandsOf(files)).toEqual(commands);
  });
});

describe('several folders', () => {
  test('a uv workspace is one project, whose members are checked with their own settings', () => {
    const member = (name, more = '') => ({
      [`libs/${name}/pyproject.toml`]: `[project]\nname = "${name}"\n[dependency-groups]\ndev = ["pytest", "mypy"]\n${more}`,
      [`libs/${name}/src/a.py`]: '',
    });
    const files = {
      ...pyproject('[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]', { 'uv.lock': '' }),
      ...{ ...member('a', '[tool.mypy]'), 'libs/a/test_a.py': '', ...member('b'), ...member('old') },
      ...{ 'test_all.py': '', ...ciRunning('mypy') },
    };
    expect(lastOf(files)).toBe('uv sync --frozen --all-packages');
    expect(commandsOf(files)).toEqual([
      `${PYTEST} --ignore=libs/a --ignore=libs/b --ignore=libs/old`,
      `cd libs/a && ${PYTEST}`,
      'cd libs/a && mypy src',
    ]);
  });

  test.each(['src/', 'pkg/contrib/'])('a requirements file in %s makes no project', (folder) => {
    const files = { ...tested(), ...tested(folder), 'pkg/contrib/__init__.py': '' };
    expect(commandsOf(files)).toEqual([PYTEST]);
  });

  test('the first project has ~/.venv, and the lines of a later one name its own', () => {
    const files = { ...tested('api/'), ...tested('jobs/$x/'), 'jobs/$x/src/a.py': '' };
    expect(commandsOf(files)).toEqual([
      `cd api && ${PYTEST}`,
      `cd 'jobs/$x' && export PATH="$HOME/.venvs/jobs+%24x/bin:$PATH" PYTHONPATH=src && ${PYTEST}`,
    ]);
    const venvsFor = (folder) =>
      installPlanOf(files)
        .commandEnv(INSIDE, folder)
        .pathFirst.filter((path) => path.startsWith('/h/.venv'));
    expect([venvsFor(''), venvsFor('jobs/$x')]).toEqual([['/h/.venv/bin'], ['/h/.venvs/jobs+%24x/bin']]);
  });

  test("a repository's own setup has ~/.venv, whatever its projects", () => {
    expect(installPlanOf({}, ['make']).commandEnv(INSIDE).pathFirst).toContain('/h/.venv/bin');
  });

  test('VIRTUAL_ENV names the venv only if automatic setup makes it', () => {
    const variableAfter = (setup) => installPlanOf(tested(), setup).commandEnv(INSIDE).env.VIRTUAL_ENV;
    expect([variableAfter('auto'), variableAfter(['poetry install'])]).toEqual(['/h/.venv', undefined]);
  });

  test('and only if that cannot lead Poetry or PDM to the venv of another project', () => {
    const files = { ...tested(), ...tested('b/'), 'b/pyproject.toml': PROJECT, 'b/poetry.lock': '' };
    expect(installPlanOf(files).commandEnv(INSIDE).env).not.toHaveProperty('VIRTUAL_ENV');
  });

  test('groups that include each other without end are read once', () => {
    const chain = Array.from({ length: 5000 }, (_, at) => `g${at} = [{ include-group = "g${at + 1}" }]`);
    const text = `[dependency-groups]\ndev = [{ include-group = "g0" }]\n${chain.join('\n')}\ng5000 = ["a"]`;
    const [project] = findProjects(manifestsOf(pyproject(text))).projects;
    expect(project.install.commands.at(-1)).toBe('python3 -m pip install a');
  });
});
