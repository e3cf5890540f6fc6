import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { openShop } from '../dependencies/support.ts';
import { temporaryFolder } from '../sandbox/support.ts';
import { startCondaChannel } from '../scenarios/support/conda-channel.ts';
import { startPackageServer } from '../scenarios/support/package-server.ts';

const PASSWORD = 'k7Qp2-made-up-Xv9';
const USE = "python3 -c 'import private; print(private.name)'";
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

const channel = await startCondaChannel();
afterAll(channel.close);

/** A Python index that wants a login for everything. */
async function openWithIndex(python) {
  const behind = await startPackageServer(await temporaryFolder(), { python });
  const index = createServer(async ({ url, headers }, response) => {
    if (headers.authorization !== `Basic ${btoa(`ci:${PASSWORD}`)}`) return response.writeHead(401).end();
    const page = await fetch(behind.url + url);
    response.writeHead(page.status, { 'content-type': page.headers.get('content-type') });
    response.end(Buffer.from(await page.arrayBuffer()));
  }).listen(0, '127.0.0.2');
  await once(index, 'listening');
  onTestFinished(() => {
    behind.close();
    index.close();
  });
  const host = `127.0.0.2:${index.address().port}`;
  const wheel = 'private-1.0-py3-none-any.whl';
  const hash = sha256(Buffer.from(await (await fetch(`${behind.url}/${wheel}`)).arrayBuffer()));
  const resources = await openShop({
    ...channel.settings,
    LATHE_PRIVATE_HOSTS: host,
    LATHE_SETUP_ENV: 'PIP_TRUSTED_HOST=127.0.0.2',
  });
  const projectWith = (trunk, values) =>
    resources.project(trunk, { secrets: { values, revision: '1', unreadable: [] } });
  const withLogin = [`http://ci:${PASSWORD}`, `${host}/simple`].join('@');
  return { ...resources, projectWith, url: `http://${host}`, withLogin, wheel, hash };
}

const BACKEND = `import builder, zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(folder + '/app-1-py3-none-any.whl', 'w') as wheel:
        wheel.writestr('app-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n')
        wheel.writestr('app-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
        wheel.writestr('app-1.dist-info/RECORD', '')
    return 'app-1-py3-none-any.whl'
build_editable = build_wheel
`;

test("pip installs from a private index, and then for an agent's manifests only what was in use", async () => {
  const { commit, run, projectWith, withLogin, url } = await openWithIndex([
    'private',
    'dropped',
    'builder',
    'other',
  ]);
  const trunk = await commit({
    'requirements.txt': 'private\ndropped\n',
    'pyproject.toml':
      '[project]\nname = "app"\nversion = "1"\n[build-system]\nrequires = ["builder>=1"]\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    'backend.py': BACKEND,
  });
  const project = projectWith(trunk, { PIP_INDEX_URL: withLogin });

  const changed = await commit({ 'requirements.txt': 'private\n' }, trunk);
  const look = `${USE}; python3 -c 'import dropped' 2>&1 | tail -1; echo $PIP_INDEX_URL; env | grep -c made-up; grep -rl made-up . ~ | wc -l`;
  expect(await run(project, look, changed)).toEqual([
    'installed',
    `private\nModuleNotFoundError: No module named 'dropped'\n${url}/simple\n0\n0`,
  ]);
  expect(await run(project, USE, await commit({ 'requirements.txt': 'other\n' }, trunk))).toEqual([
    'failed',
    expect.stringMatching(/No matching distribution found for other.*without the credentials/s),
  ]);
}, 300_000);

test("uv installs a private package for an agent's manifests too", async () => {
  const { commit, run, projectWith, withLogin, wheel, hash } = await openWithIndex(['private']);
  const manifest =
    '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["private"]\n';
  const trunk = await commit({
    'pyproject.toml': manifest,
    'uv.lock': `version = 1\nrequires-python = ">=3.9"
[[package]]\nname = "app"\nversion = "1"\nsource = { virtual = "." }\ndependencies = [{ name = "private" }]
metadata.requires-dist = [{ name = "private" }]
[[package]]\nname = "private"\nversion = "1.0"\nsource = { registry = "http://127.0.0.2:9/simple" }
wheels = [{ url = "http://127.0.0.2:9/${wheel}", hash = "sha256:${hash}" }]\n`,
  });
  const changed = await commit({ 'pyproject.toml': `${manifest}[tool.other]\n` }, trunk);
  expect(await run(projectWith(trunk, { PIP_INDEX_URL: withLogin }), USE, changed)).toEqual([
    'installed',
    'private',
  ]);
}, 300_000);

test('and so does Poetry', async () => {
  const { commit, run, projectWith, url, wheel, hash } = await openWithIndex(['private']);
  const manifest = `[tool.poetry]\npackage-mode = false\ndependencies = { private = "*" }\nsource = [{ name = "own", url = "${url}/simple" }]\n`;
  const hashed = `{"dependencies": {"private": "*"}, "dev-dependencies": null, "extras": null, "source": [{"name": "own", "url": "${url}/simple"}]}`;
  const trunk = await commit({
    'pyproject.toml': manifest,
    'poetry.lock': `[[package]]\nname = "private"\nversion = "1.0"\noptional = false\npython-versions = "*"\ngroups = ["main"]
files = [{ file = "${wheel}", hash = "sha256:${hash}" }]\nsource = { type = "legacy", url = "${url}/simple", reference = "own" }
[metadata]\nlock-version = "2.1"\npython-versions = "*"\ncontent-hash = "${sha256(hashed)}"\n`,
  });
  const project = projectWith(trunk, { POETRY_HTTP_BASIC_OWN_PASSWORD: PASSWORD });
  project.policy.env = { POETRY_HTTP_BASIC_OWN_USERNAME: 'ci' };
  const changed = await commit({ 'pyproject.toml': `${manifest}[tool.other]\n` }, trunk);
  expect(await run(project, USE, changed)).toEqual(['installed', 'private']);
}, 300_000);
