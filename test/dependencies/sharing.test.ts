import { chmod, readdir, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SANDBOX_NAMES } from '../../lib/util/settings/sandbox-names.ts';

import { openShop } from './support.ts';

const setup = ['sh get.sh'];
/** What it installs tells which commit it ran on. */
const FILES = { 'get.sh': 'mkdir deps; cp name deps/', name: 'trunk' };
const changed = (name) => ({ 'get.sh': `${FILES['get.sh']} # changed`, name });
const SHOW = 'cat deps/name';

test('subjects share what the default branch installed, and nothing else', async () => {
  const resources = await openShop();
  const trunk = await resources.commit(FILES);
  const show = async (options) => {
    const { report, output } = await resources.asAgent(resources.project(trunk, { setup, ...options }), SHOW);
    return [report.status, output];
  };

  const sameManifests = await resources.commit({ name: 'head' }, trunk);
  expect(await show({ headSha: sameManifests })).toEqual(['installed', 'trunk']);
  resources.restart();
  expect(await show({ headSha: sameManifests, subject: 'pr-2', isFork: true })).toEqual(['cached', 'trunk']);

  const [one, two] = [
    await resources.commit(changed('one'), trunk),
    await resources.commit(changed('two'), trunk),
  ];
  expect(await show({ headSha: one })).toEqual(['installed', 'one']);
  expect(await show({ headSha: two })).toEqual(['cached', 'one']);
  expect(await show({ headSha: two, subject: 'pr-2' })).toEqual(['installed', 'two']);

  const fork = { setup, headSha: one, subject: 'pr-3', isFork: true };
  const firstRun = resources.project(trunk, fork);
  expect(await resources.run(firstRun, SHOW)).toEqual(['installed', 'one']);
  expect(await resources.run(firstRun, SHOW)).toEqual(['cached', 'one']);
  expect(await show(fork)).toEqual(['installed', 'one']);

  // To be verified, each tree gets its own, even where the manifests are the same.
  const verified = (commit) =>
    resources.run(resources.project(trunk, { setup, subject: 'pr-4' }), SHOW, commit);
  expect(await verified(one)).toEqual(['installed', 'one']);
  expect(await verified(two)).toEqual(['installed', 'two']);
  expect(await verified(sameManifests)).toEqual(['installed', 'head']);
});

test("an agent's setup reaches only what earlier setups did, and commands only what the default branch's did", async () => {
  const resources = await openShop();
  const { host, url } = resources.server;
  const get = `git ls-remote ${url}/any 2>&1 | grep -o 'error: 403' || echo reached`;
  const [quiet, fetching] = [
    await resources.commit({ 'get.sh': 'true' }),
    await resources.commit({ 'get.sh': `(${get}) > got` }),
  ];
  const agents = await resources.commit({ 'get.sh': `(${get}) > got # changed` });
  const run = (trunk, headSha, commit, more = {}) =>
    resources
      .run(resources.project(trunk, { setup, headSha, ...more }), `cat got; ${get}`, commit)
      .then(([, output]) => output);

  expect(await run(quiet, fetching, agents, { subject: 'pr-1' })).toBe('reached\nerror: 403');
  expect(await run(quiet, quiet, agents, { subject: 'pr-2' })).toBe('error: 403\nerror: 403');
  expect(resources.blocked).toContainEqual({ host, because: 'not-allowed' });
  expect(await run(quiet, quiet, agents, { subject: 'pr-3', allow: [host] })).toBe('reached\nreached');
  expect(await run(fetching, fetching, agents, { subject: 'pr-4' })).toBe('reached\nreached');
  const { report, allowedHosts } = await resources.asAgent(resources.project(fetching, { setup }), 'true');
  expect([report.status, allowedHosts]).toEqual(['cached', [host]]);
});

test('a failed setup is reported and not cached, the agent starts, and a head may mend it', async () => {
  const resources = await openShop();
  const trunk = await resources.commit({ 'get.sh': 'cat name' });
  const project = resources.project(trunk, { setup: [...setup, 'true'] });
  const failed = {
    command: setup[0],
    failure: 'exited with code 1',
    output: expect.stringContaining('name'),
  };
  expect(await resources.asAgent(project, 'echo started')).toMatchObject({
    report: { failed },
    output: 'started',
  });
  expect(await resources.dependencyManager.run(project, trunk, ['true'])).toMatchObject({
    setup: { failed },
    results: [],
  });
  expect(await resources.run(project, 'true', await resources.commit({ name: '' }, trunk))).toEqual([
    'installed',
    '',
  ]);
});

test('runs at the same time install once', async () => {
  const resources = await openShop();
  const trunk = await resources.commit(FILES);
  const runs = ['pr-1', 'pr-2', 'pr-3'].map((subject) =>
    resources.run(resources.project(trunk, { setup, subject }), SHOW),
  );
  expect((await Promise.all(runs)).map(String).sort()).toEqual([
    'cached,trunk',
    'cached,trunk',
    'installed,trunk',
  ]);
});

test('a full cache drops what was used least recently', async () => {
  const resources = await openShop({ LATHE_CACHE_MB: '1' });
  const trunk = await resources.commit(FILES);
  const use = async (name, bytes = 400_000) =>
    (
      await resources.run(
        resources.project(trunk, { setup: [`head -c ${bytes} /dev/zero > ${name}`] }),
        `test -s ${name}`,
      )
    )[0];
  const statuses = [
    await use('a'),
    await use('b'),
    await use('a'),
    await use('c'),
    await use('huge', 2_000_000),
  ];
  expect(statuses).toEqual(['installed', 'installed', 'cached', 'installed', 'installed']);
  expect([await use('a'), await use('b')]).toEqual(['cached', 'installed']);
});

test('a cache that is damaged or deleted is filled again', async () => {
  const resources = await openShop();
  const project = resources.project(await resources.commit(FILES), { setup });
  const cache = join(resources.folder, 'cache');
  await resources.run(project, SHOW);
  await rm(cache, { recursive: true });
  expect(await resources.run(project, SHOW)).toEqual(['installed', 'trunk']);
  const archive = join(cache, (await readdir(cache))[0], 'workspace.tar');
  await chmod(archive, 0o644);
  await truncate(archive, 1030);
  expect(await resources.run(project, SHOW)).toEqual(['installed', 'trunk']);
});

test.each(SANDBOX_NAMES)(
  'with the sandbox %s and no cache, what is installed knows the paths that it is used at',
  async (kind) => {
    const resources = await openShop({ LATHE_SANDBOX: kind, LATHE_CACHE_MB: '0' });
    const project = resources.project(await resources.commit(FILES), {
      setup: ['echo "$PWD $HOME" | tee here > ~/here'],
    });
    const check = 'test "$(cat here)" = "$PWD $HOME" && cmp here ~/here && cat name';
    expect((await resources.asAgent(project, check)).output).toBe('trunk');
    expect(await resources.run(project, check)).toEqual(['installed', 'trunk']);
    expect(await readdir(join(resources.folder, 'cache'))).toEqual([]);
  },
);
