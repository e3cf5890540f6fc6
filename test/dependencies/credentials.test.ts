import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { overwriting } from '../../lib/task/dependencies/overwrite.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { secretsOf } from '../../lib/util/settings/settings.ts';
import { settingsWith, temporaryFolder } from '../sandbox/support.ts';
import { startPackageServer } from '../scenarios/support/package-server.ts';
import { openShop } from './support.ts';

const TOKEN = 'k7Qp2-made-up-Xv9';
const base64 = (text) => Buffer.from(text).toString('base64');
const withLogin = (login) => [`https://${login}`, 'mirror.acme.io/simple'].join('@');

function sorted(assignment) {
  const settings = settingsWith({ LATHE_SETUP_ENV: assignment });
  return { ...settings.setup, ...createRedactor(secretsOf(settings)) };
}

test.each([
  [`NPM_TOKEN=${TOKEN}`, TOKEN],
  [`PGPASSWORD=${TOKEN}`, TOKEN],
  [`CARGO_REGISTRIES_ACME_TOKEN=${TOKEN}`, TOKEN],
  [`npm_config_//npm.acme.io/:_authToken=${TOKEN}`, TOKEN],
  [`npm_config_//npm.acme.io/:_auth=${base64(`ci:${TOKEN}`)}`, TOKEN],
  [`BUNDLE_GEMS__ACME__IO=ci:${TOKEN}`, TOKEN],
  [`MAVEN_OPTS=-Drepo.password=${TOKEN}`, TOKEN],
  [`MIRROR=https://mirror.acme.io/?token=${TOKEN}&a=1`, TOKEN],
  ['npm_config_registry=https://npm.acme.io/Zq3kLm8Np2Rt5Vx7/acme/', 'Zq3kLm8Np2Rt5Vx7'],
  ['ACME=Zq3kLm8Np2Rt5Vx7', 'Zq3kLm8Np2Rt5Vx7'],
  ...['ARTIFACTORY_PW=', 'NEXUS_CREDS=ci:', 'NPM_TOKEN2=', 'ACME='].map((start) => [
    `${start}Summer2024!x`,
    'Summer2024!x',
  ]),
  ['COMPOSER_AUTH={"http-basic":{"acme.io":{"username":"ci","password":"Summer2024!x"}}}', 'Summer2024!x'],
  ['CONN_PASSWORD=ab://Summer2024', 'ab://Summer2024'],
  ['DB_PASSWORD={Summer2024}', '{Summer2024}'],
  ['NPM_TOKEN=k7Qp2', 'NPM_TOKEN=k7Qp2'],
])('%s is a credential', async (assignment, secret) => {
  const { env, credentials, find, redactQuickly } = sorted(assignment);
  expect(env).toEqual({});
  expect(Object.entries(credentials).map((pair) => pair.join('='))).toEqual([assignment]);
  expect(await find(`a ${secret} b`, 'notes.md')).toMatchObject([{ isOwn: true }]);
  expect(redactQuickly(`a ${secret} b`)).toBe('a [redacted] b');
  for (const user of ['a:', 'ab:', 'abc:'])
    expect(redactQuickly(base64(user + secret))).toContain('[redacted]');
});

test.each([
  [`ci:${TOKEN}`, TOKEN],
  [TOKEN, TOKEN],
  ['ci:p%40ss-k7Qp2', 'p@ss-k7Qp2'],
  ['ci:ab/Cd9xQ2z+Lk', 'ab/Cd9xQ2z+Lk'],
  ['ci:sunshine', '://ci:sunshine@'],
  ['ci:k7Q', '://ci:k7Q@'],
])('only setup gets the %s in a URL, and all get the rest', (login, secret) => {
  const { env, credentials, redactQuickly } = sorted(`GOPROXY=${withLogin(login)},direct`);
  expect(credentials).toEqual({ GOPROXY: `${withLogin(login)},direct` });
  expect(env).toEqual({ GOPROXY: 'https://mirror.acme.io/simple,direct' });
  expect(redactQuickly(`${secret} at mirror.acme.io`)).toBe('[redacted] at mirror.acme.io');
});

test.each([
  'npm_config_registry=https://d1a2b3c4d5e6f7g8h9.cloudfront.net/artifactory/api/npm/',
  'npm_config_@auth:registry=https://npm.acme.io/',
  'npm_config_always-auth=true',
  'npm_config_auth_type=legacy',
  'npm_config_registry=https://npm.acme.io:8443/@acme/',
  'DATABASE_URL=postgres://postgres:postgres@localhost/test',
  'USE_TOKEN=1',
  'NODE_ENV=development',
  'NODE_OPTIONS=--max-old-space-size=4096',
  'CARGO_BUILD_TARGET=x86_64-unknown-linux-gnu',
  'CARGO_REGISTRY_CREDENTIAL_PROVIDER=cargo:token',
  'GOPRIVATE=github.com/acme/*',
  'SSL_CLIENT_KEY=/etc/ssl/client.key',
  'UPSTREAM=ssh://git@git.acme.io/a.git',
])('%s is none', (assignment) => {
  const { env, secrets } = sorted(assignment);
  expect(Object.entries(env).map((pair) => pair.join('='))).toEqual([assignment]);
  expect(secrets).toEqual([]);
});

test('a password that is an ordinary word is kept from the agent, and left in text', () => {
  expect(sorted('PGPASSWORD=password')).toMatchObject({
    credentials: { PGPASSWORD: 'password' },
    secrets: [],
  });
});

test.each([
  ['POSTGRES_PASSWORD=postgres', 'import postgres; POSTGRES_PASSWORD=postgres'],
  ['SECRET_KEY=development', 'in development'],
  ['CACHE_KEY=node_modules', 'node_modules/a'],
  ['MIRROR=https://buildbot@mirror.acme.io/', 'ask buildbot'],
  [`DB=${['postgres://elasticsearch7:elasticsearch7', 'db.acme.io'].join('@')}`, 'run elasticsearch7'],
])('%s makes no secret of a word', async (assignment, text) => {
  expect(await sorted(assignment).redact(text)).toBe(text);
});

test("your own setup runs on an agent's tree without the credentials, from what the approved one fetched", async () => {
  const resources = await openShop({ LATHE_SETUP_ENV: `NPM_TOKEN=${TOKEN}` });
  const fetch =
    'test -f ~/.cache/sdk || { test -n "$NPM_TOKEN" && mkdir -p ~/.cache && echo sdk > ~/.cache/sdk; }';
  const trunk = await resources.commit({ 'build.sh': '. ./source', source: 'touch built' });
  const prying = await resources.commit({ source: 'echo "[$NPM_TOKEN]" | tr a-z A-Z > built' }, trunk);
  const project = resources.project(trunk, { setup: [fetch, 'sh build.sh'] });

  expect(await resources.run(project, 'cat ~/.cache/sdk built', prying)).toEqual(['installed', 'sdk\n[]']);
});

test('a secret is overwritten wherever the bytes are cut', () => {
  const bytes = Buffer.from(`a${TOKEN}${TOKEN}b`);
  for (let cut = 0; cut <= bytes.length; cut++) {
    let written = '';
    const writer = overwriting([TOKEN], (chunk) => (written += chunk));
    writer.write(bytes.subarray(0, cut));
    writer.write(bytes.subarray(cut));
    writer.end();
    expect(written).toBe(`a${'x'.repeat(2 * TOKEN.length)}b`);
  }
});

test('neither the agent nor a check finds a credential, in its variables or in what setup left', async () => {
  const resources = await openShop({
    LATHE_SETUP_ENV: `NPM_TOKEN=${TOKEN} INDEX=${withLogin(`ci:${TOKEN}`)}`,
  });
  const setup = [
    'echo "_authToken=$NPM_TOKEN" > ~/.npmrc; env > setup.log; touch "$NPM_TOKEN"; echo $NPM_TOKEN | wc -c > length',
  ];
  const trunk = await resources.commit({ 'package.json': '{}', '.npmrc': `_authToken=\${NPM_TOKEN}` });
  const look = `cat length; echo "[\${NPM_TOKEN-unset}] $INDEX"; cat ~/.npmrc; env; ls; cat setup.log`;
  const project = resources.project(trunk, { setup });

  for (const output of [
    (await resources.asAgent(project, look)).output,
    (await resources.run(project, look))[1],
  ]) {
    expect(output).toMatch(/^18\n\[\] https:\/\/mirror.acme.io\/simple\n_authToken=x{17}\n/);
    expect(output).not.toContain(TOKEN);
  }
  expect(resources.started.join(' ')).not.toContain(TOKEN);
});

test("a repository's secret reaches its setup whole, and is in nothing that setup leaves", async () => {
  const resources = await openShop();
  const values = { KEY: `clé \\n 'k7Qp2' $HOME\n  %s made-up`, ACME: 'a/pass phrasé' };
  const setup = [
    `printf %s "$KEY" | cksum > sum; printenv KEY | base64 > ~/copy; ln -s "/at/$ACME" link; ln -s sum kept
    mkdir -p "$ACME"; node -p 'encodeURIComponent(process.env.ACME)' > url; env | gzip > env.gz; gzip < sum > sum.gz`,
  ];
  const trunk = await resources.commit({ b: '' });
  const project = resources.project(trunk, { setup, secrets: { values, revision: '1', unreadable: [] } });
  const { stdout: sum } = await execa('cksum', { input: values.KEY });

  const [status, output] = await resources.run(
    project,
    'zcat sum.gz | cmp - kept; cat kept url ~/copy; find . -name "*pass*" -o -name link -o -name env.gz; echo "[$KEY]"',
  );
  expect([status, output]).toEqual([
    'installed',
    expect.stringMatching(RegExp(`^${sum}\\nx+\\nx+.{0,4}\\n\\[\\]$`)),
  ]);
  expect(resources.started.join(' ')).not.toContain('phrasé');
});

test("npm's own names arrive at npm, and a credential at no script of an agent's or a fork's", async () => {
  const npm = ['@acme/private', '@acme/other', 'public'];
  const { host, url, close } = await startPackageServer(await temporaryFolder(), { npm, token: TOKEN });
  onTestFinished(close);
  const resources = await openShop({
    LATHE_PRIVATE_HOSTS: host,
    LATHE_SETUP_ENV: `npm_config_registry=${url} npm_config_@acme:registry=${url}/ npm_config_//${host}/:_authToken=${TOKEN}`,
  });
  const manifest = (more, scripts) => ({
    'package.json': JSON.stringify({ dependencies: { '@acme/private': '1.0.0', ...more }, scripts }),
  });
  const trunk = await resources.commit({ ...manifest(), '.npmrc': '@acme:registry=http://127.0.0.2:9/' });
  const project = resources.project(trunk);
  const use = `node -p "require('@acme/private').name"`;
  expect(await resources.run(project, `${use}; npm config get @acme:registry`)).toEqual([
    'installed',
    `@acme/private\n${url}/`,
  ]);

  const postinstall = 'env | tr a-z A-Z > node_modules/seen';
  const prying = await resources.commit(manifest({ public: '1.0.0' }, { postinstall }), trunk);
  for (const asker of [
    project,
    resources.project(trunk, { headSha: prying, isFork: true, subject: 'pr-2' }),
  ]) {
    const [status, output] = await resources.run(asker, `${use}; cat node_modules/seen`, prying);
    expect([status, output]).toEqual(['installed', expect.stringMatching(/^@acme\/private\n.*PATH=/s)]);
    expect(output).not.toContain(TOKEN.toUpperCase());
  }

  const needy = await resources.commit(manifest({ '@acme/other': '1.0.0' }), trunk);
  expect(await resources.run(project, 'true', needy)).toEqual([
    'failed',
    expect.stringMatching(/E401.*without the credentials/s),
  ]);
  expect((await resources.run(resources.project(trunk, { headSha: needy }), 'true'))[0]).toBe('installed');
});
