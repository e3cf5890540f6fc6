import { expect, test } from 'vitest';
import { setupToKeep } from '../../lib/task/pipeline/codebase.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { openShop } from '../dependencies/support.ts';
import { Machine, simulators } from '../local/support/machine.ts';
import { execIn, nameOf } from '../scenarios/support/fleet.ts';
import { sharedStage } from '../scenarios/support/stage.ts';
import { BUGGY, EVEN, FIXED, lostIn, npm, ODD, project, tests } from '../task/checked-project.ts';

const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const TESTED = { ...npm('node --test a.test.js'), ...BUGGY, 'a.test.js': tests(EVEN) };
/** Its install needs no registry, and runs `install.sh`, which is no input of setup. */
const installing = (script) => ({
  ...TESTED,
  'package.json': JSON.stringify({
    workspaces: ['none'],
    scripts: { test: 'node --test a.test.js', postinstall: 'sh install.*' },
  }),
  'install.sh': script,
  'a.test.js': tests({ zero: 'half(0) === 0' }),
});
const BROKEN = within('tool', installing('echo stale lockfile; exit 1'));
const INSTALL = 'cd tool && npm install';

const stage = sharedStage();
const local = simulators();

test('a run goes on past a project that does not install, and a change to that one is not verified', async () => {
  const pr = await stage.pullRequest({ repository: { files: { ...TESTED, ...BROKEN } } });
  const first = await pr.run(`echo '${FIXED['half.js']}' > half.js`);
  expect(stage.model.requests.at(-1).text).toContain('**Setup failed for `node in tool`,**');
  expect(first.body).toContain('Pushed, verified');
  expect(first.body).toContain(`without the patch too**\n\n- \`${INSTALL}\`: exited with code 1`);
  expect(first.body).toContain('- `node in tool`: its setup fails');

  const { body } = await pr.run('echo >> half.js; echo >> tool/half.js');
  expect(body).toMatch(
    /Pushed, not verified[\s\S]*could not be set up[\s\S]*stale lockfile[\s\S]*\/lathe setup/,
  );
});

test("a Sprite's shell names such a project", async () => {
  const repository = await stage.repository({ files: { ...TESTED, ...BROKEN } });
  await stage.api.post('/api/sprites', { name: 'desk', tags: { repo: nameOf(repository) } });
  expect(await execIn(stage.api, 'desk', 'true')).toBe(
    `Lathe: node in tool is not set up: \`${INSTALL}\` exited with code 1.\n`,
  );
});

test('lathe check names such a project, and runs the other checks', async () => {
  const machine = await Machine.withRepository(local, { files: { ...TESTED, ...BROKEN }, init: false });
  const { exitCode, stdout } = await machine.run('lathe check');
  expect(stdout).toMatch(/stale lockfile[\s\S]*node in tool +could not be set up[\s\S]*npm test +passed/);
  expect(exitCode).toBe(5);
});

test('a credential that its install printed is redacted for the agent and the record', async () => {
  const token = 'npm_9fK2mQ7xLp4Rt8Vw';
  const shop = await openShop({ LATHE_SETUP_ENV: `NPM_TOKEN=${token}` });
  const commit = await shop.commit({
    ...TESTED,
    ...within('tool', installing('echo "401 $NPM_TOKEN"; exit 1')),
  });
  const { setup } = await shop.dependencyManager.run(shop.project(commit), commit, []);
  expect(JSON.stringify(setup)).toContain(token);
  const kept = await setupToKeep(setup, createRedactor([token]));
  expect(kept.unready[0].failed.output).toContain('401 [redacted]');
  expect(JSON.stringify(kept)).not.toContain(token);
});

test('a partial setup and its baseline serve one run, and a patch that mends it is checked there', async () => {
  const { check, runsOf } = await project({ ...TESTED, ...BROKEN });
  await check(FIXED);
  expect([runsOf(INSTALL), runsOf('npm test'), runsOf('cd tool && npm test')]).toEqual([1, 2, 0]);
  await check(FIXED);
  expect([runsOf(INSTALL), runsOf('npm test')]).toEqual([2, 4]);
  expect(await check({ 'tool/install.sh': '' })).toMatchObject({ status: 'passed', tests: { ran: 2 } });
  const withoutItsTest = { 'tool/install.sh': '', 'tool/a.test.js': tests({ other: 'typeof half' }) };
  expect(lostIn(await check(withoutItsTest))).toEqual([
    'not_verified',
    expect.stringMatching(/^gone .*zero/),
  ]);
});

test("a patch that breaks a project's setup fails", async () => {
  const { check } = await project({ ...TESTED, ...within('tool', installing('')) });
  const found = await check({ 'tool/.nvmrc': '99' });
  expect(found).toMatchObject({ status: 'failed', withoutPatch: 'passed', lostTests: { total: 0 } });
  expect(found.results[0]).toMatchObject({ project: 'node in tool', failure: 'failed' });
});

test.each([
  ['another project is ready', TESTED, {}, false],
  ["the policy's commands start elsewhere", {}, { verify: ['true'] }, false],
  ['nothing else is left to check', {}, {}, true],
  ["the policy's commands start there", TESTED, { verify: ['cd tool && npm test'] }, true],
  ["the policy's setup starts there", TESTED, { setup: ['cd tool && npm install'] }, true],
  ['the root lacks it too', { ...TESTED, '.nvmrc': '99' }, {}, true],
])('a project lacks its toolchain, and %s', async (_, files, policy, stops) => {
  const shop = await openShop();
  const commit = await shop.commit({ ...files, ...within('tool', { ...installing(''), '.nvmrc': '99' }) });
  const codebase = shop.project(commit, { policy });
  const missing = await shop.dependencyManager.missingTools(codebase, []);
  const { setup } = await shop.dependencyManager.run(codebase, commit, ['true']);
  expect([missing.length > 0, setup.status === 'failed']).toEqual([stops, stops]);
  expect(setup.unready?.map(({ project }) => project)).toEqual(stops ? undefined : ['node in tool']);
});

test('a second language at the root that cannot be had leaves the first one checked', async () => {
  const ruby = { Gemfile: 'gem "rspec"', '.ruby-version': '9.9', 'spec/a_spec.rb': '' };
  const { check } = await project({ ...TESTED, ...ruby });
  expect(await check(FIXED)).toMatchObject({ status: 'passed', notRun: { first: [{ name: 'ruby' }] } });
  expect(await check({ 'a.rb': '' })).toMatchObject({ notVerifiedBecause: 'not_set_up', tests: { ran: 1 } });
  expect((await check({ 'half.js': 'module.exports = () => 7;' })).status).toBe('failed');
});

test('tests that fail as before hold only a patch that changes their project, or fails more of them', async () => {
  const shared = "module.exports = require('../half.js');";
  const tool = {
    ...TESTED,
    'half.js': shared,
    'a.test.js': tests({ zero: 'half(0) === 0', never: 'false' }),
  };
  const { check } = await project({ ...TESTED, ...within('tool', tool) });
  expect(await check({ ...FIXED, 'a.test.js': tests({ ...EVEN, ...ODD }) })).toMatchObject({
    ...{ status: 'passed', tests: { ran: 2 }, changedTests: { total: 0 }, lostTests: { total: 0 } },
    proof: { first: [{ name: 'odd', before: 'failed' }] },
    oldFailures: [{ command: 'cd tool && npm test' }],
  });
  expect((await check({ 'half.js': 'module.exports = () => 2;' })).status).toBe('failed');
  expect((await check({ 'tool/b.js': '' })).status).toBe('failed');
});
