import { afterAll, expect, test } from 'vitest';
import { openShop } from '../../dependencies/support.ts';
import { commandsOf } from '../../projects/support.ts';
import { startCondaChannel } from '../../scenarios/support/conda-channel.ts';
import { pushedBy, setupOf } from '../../scenarios/support/package-stage.ts';
import { sharedStage } from '../../scenarios/support/stage.ts';
import { sha256, startRegistry } from './made-packages.ts';

const channel = await startCondaChannel();
afterAll(channel.close);
/** Lockfiles name the first, and the operator the second. */
const [origin, mirror] = [await startRegistry(), await startRegistry()];
const wheels = {
  alpha: await origin.makeWheel('alpha'),
  newer: await origin.makeWheel('alpha', '2.0'),
  beta: await origin.makeWheel('beta'),
  ...(await origin.makePytest()),
};
const locked = Object.fromEntries(
  Object.entries(wheels).map(([key, wheel]) => [key, origin.offerWheel(wheel)]),
);
for (const wheel of Object.values(wheels)) mirror.offerWheel(wheel);

const SETTINGS = {
  ...channel.settings,
  LATHE_PRIVATE_HOSTS: `${origin.host},${mirror.host}`,
  LATHE_SETUP_ENV: `PIP_INDEX_URL=${mirror.url}/simple PIP_TRUSTED_HOST=127.0.0.2`,
};
const stage = sharedStage(SETTINGS);
/** They share their toolchains. */
const shop = () => openShop({ ...SETTINGS, LATHE_DATA_DIR: origin.dir });

const project = (name, python, more = '') =>
  `[project]\nname = "${name}"\nversion = "1"\nrequires-python = ">=${python}"\ndependencies = ["alpha"]\n${more}`;
const inUvLock = (name, folder, more = '') =>
  `[[package]]\nname = "${name}"\nversion = "1"\nsource = { virtual = "${folder}" }\ndependencies = [{ name = "alpha" }]
metadata.requires-dist = [{ name = "alpha" }]\n${more}`;
const OWN_INDEX = `index = [{ url = "${origin.url}/simple", default = true }]`;
const SHOW = "python3 -c 'import alpha; print(alpha.version)'";

test('a uv workspace verifies on a Python that the machine lacks, and the agent adds a package', async () => {
  const group = (table) => `${table}.test = [{ name = "pytest" }]\n`;
  const files = {
    'pyproject.toml': `[tool.uv]\nworkspace.members = ["api"]\n${OWN_INDEX}`,
    'uv.lock': [
      'version = 1\nrequires-python = ">=3.13"\nmanifest.members = ["api"]',
      ...[locked.alpha, inUvLock('api', 'api', group('dev-dependencies') + group('metadata.requires-dev'))],
      ...[locked.pluggy, locked.pytest, 'dependencies = [{ name = "pluggy" }]'],
    ].join('\n'),
    'api/pyproject.toml': project('api', '3.13', '[dependency-groups]\ntest = ["pytest"]\n'),
    'api/greet.py': "WORD = 'Helo'\n",
    'api/test_greet.py': `import sys, alpha, greet
def test_versions(): assert (alpha.version, sys.version_info[:2]) == ('1.0', (3, 13))
def test_word(): assert greet.WORD == 'Hello'
`,
  };
  const pr = await stage.pullRequest({ repository: { files } });
  const first = await pr.run(
    'sed -i s/Helo/Hello/ api/greet.py; cd api && python3 -m pytest && git add -A ..',
  );
  expect(first.title, first.body).toBe('Pushed, verified');
  expect(await pushedBy(pr)).toBe('api/greet.py');
  expect((await first.archive()).summary.verification.proof.first).toMatchObject([{ before: 'failed' }]);

  for (const { requests } of [channel, origin, mirror]) requests.length = 0;
  const second = await pr.run(
    "cd api && uv add beta && echo 'import beta' >> greet.py && uv run python -m pytest",
  );
  expect([second.title, await setupOf(second)], second.body).toEqual(['Pushed, verified', 'cached']);
  expect(await pushedBy(pr)).toBe('api/greet.py\napi/pyproject.toml\nuv.lock');
  expect(channel.requests).toEqual([]);
}, 300_000);

test("uv takes the locked versions from the operator's mirror, and refuses a lockfile that is out of date", async () => {
  const resources = await shop();
  const trunk = await resources.commit({
    'pyproject.toml': project('app', '3.9'),
    'uv.lock': ['version = 1\nrequires-python = ">=3.9"', locked.alpha, inUvLock('app', '.')].join('\n'),
  });
  origin.requests.length = 0;
  expect(await resources.run(resources.project(trunk), SHOW)).toEqual(['installed', '1.0']);
  expect(origin.requests).toEqual([]);

  const manifest = project('app', '3.9', `[tool.uv]\n${OWN_INDEX}`).replace('"alpha"', '"alpha", "beta"');
  const stale = await resources.commit({ 'pyproject.toml': manifest }, trunk);
  expect(await resources.run(resources.project(stale), SHOW)).toEqual([
    'failed',
    expect.stringContaining('needs to be updated'),
  ]);
}, 300_000);

test('the agent runs the very checks of two projects, each with its own packages', async () => {
  const resources = await shop();
  const folder = (name, version) => ({
    [`${name}/requirements.txt`]: `alpha==${version}\n`,
    [`${name}/test_a.py`]: `import alpha\ndef test_a(): assert alpha.version == '${version}'\n`,
  });
  const files = { ...folder('new', '2.0'), ...folder('old', '1.0') };
  const lines = commandsOf(files).map((line) => `(${line})`);
  const { output } = await resources.asAgent(
    resources.project(await resources.commit(files)),
    lines.join('\n'),
  );
  expect(output.match(/1 passed/g), output).toHaveLength(2);
}, 300_000);

test('tests with no manifest get pytest, and setup does not fail where no index has it', async () => {
  const files = { 'test_a.py': 'def test_a(): pass\n' };
  const run = async (resources, line) =>
    resources.run(resources.project(await resources.commit(files)), line);
  expect(await run(await shop(), commandsOf(files)[0])).toEqual([
    'installed',
    expect.stringContaining('1 passed'),
  ]);
  expect(await run(await openShop(), 'python3 test_a.py')).toEqual(['installed', '']);
}, 300_000);

test("Poetry installs its lockfile's versions from the operator's mirror, and refuses one that is out of date", async () => {
  const resources = await shop();
  const manifest = (range) => `[tool.poetry]\npackage-mode = false\ndependencies = { alpha = "${range}" }\n`;
  const hashed = '{"dependencies": {"alpha": "*"}, "dev-dependencies": null, "extras": null, "source": null}';
  const trunk = await resources.commit({
    'pyproject.toml': manifest('*'),
    'poetry.lock': `[[package]]\nname = "alpha"\nversion = "1.0"\noptional = false\npython-versions = "*"\ngroups = ["main"]
files = [{ file = "${wheels.alpha.file}", hash = "sha256:${wheels.alpha.hash}" }]
[metadata]\nlock-version = "2.1"\npython-versions = "*"\ncontent-hash = "${sha256(hashed)}"\n`,
  });
  expect(await resources.run(resources.project(trunk), `${SHOW} && poetry run ${SHOW}`)).toEqual([
    'installed',
    '1.0\n1.0',
  ]);
  const stale = await resources.commit({ 'pyproject.toml': manifest('^2') }, trunk);
  expect(await resources.run(resources.project(stale), SHOW)).toEqual([
    'failed',
    expect.stringContaining('pyproject.toml changed significantly'),
  ]);
}, 300_000);

test("PDM installs its lockfile's versions from the operator's mirror", async () => {
  const resources = await shop();
  const hashed = JSON.stringify({
    dependencies: ['alpha'],
    'dev-dependencies': {},
    'optional-dependencies': {},
    'requires-python': '>=3.9',
    resolution: {},
    sources: [],
  }).replace(/[:,]/g, '$& ');
  const trunk = await resources.commit({
    'pyproject.toml': project('app', '3.9'),
    'pdm.lock': `[metadata]\ngroups = ["default"]\nstrategy = ["inherit_metadata"]\nlock_version = "4.5.0"
content_hash = "sha256:${sha256(hashed)}"\ntargets = [{ requires_python = ">=3.9" }]
[[package]]\nname = "alpha"\nversion = "1.0"\ngroups = ["default"]
files = [{ file = "${wheels.alpha.file}", hash = "sha256:${wheels.alpha.hash}" }]\n`,
  });
  expect(await resources.run(resources.project(trunk), SHOW)).toEqual(['installed', '1.0']);
}, 300_000);
