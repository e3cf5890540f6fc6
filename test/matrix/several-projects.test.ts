import { expect, test } from 'vitest';
import { ANSWER } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';
import { BUGGY, EVEN, FIXED, lostIn, ODD, project, tests } from '../task/checked-project.ts';

const manifest = (scripts) => ({ 'package.json': JSON.stringify({ scripts }) });
const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const without = (files) => Object.fromEntries(Object.keys(files).map((path) => [path, null]));
const TESTS = { test: 'node --test' };
const TESTED = { ...manifest(TESTS), ...BUGGY, 'a.test.js': tests(EVEN) };
const commandsIn = (results) => results.map(({ command }) => command);

const stage = sharedStage();

test('a patch gets the checks of its project, mends the linter that it broke, and the result says what ran', async () => {
  const scripts = { ...TESTS, lint: '! grep -n debugger half.js', typecheck: 'exit 2' };
  const files = {
    ...within('api', { ...TESTED, 'a.test.js': tests(ODD) }),
    ...within('web', { ...TESTED, ...manifest(scripts) }),
  };
  const pr = await stage.pullRequest({ repository: { files } });
  const request = await pr.run(
    `cd web; if grep -q debugger half.js; then echo '${FIXED['half.js']}' > half.js; else echo ';debugger' >> half.js; fi`,
    { more: [ANSWER] },
  );
  const { body } = request;
  expect(stage.model.requests.at(-1).text).toContain('`cd web && npm run lint` exited with code 1');
  expect(body).toMatch(/Pushed, verified[\s\S]*: `cd web && npm test`, `cd web && npm run lint`\. 1 test/);
  expect(body).toContain('without the patch too**\n\n- `cd web && npm run typecheck`: exited with code 2');
  expect(body).toContain('- `node in api`: the patch cannot affect it, and its tests fail without the patch');

  const { summary } = await request.archive();
  const { data } = await stage.api.get(`/api/runs/${summary.run_id}/verification`);
  const ran = ['test', 'lint'].map((kind) => ({ kind, project: 'node in web', failure: null }));
  const rest = {
    old_failures: { first: [{ command: 'cd web && npm run typecheck' }] },
    not_run: { first: [{ name: 'node in api', because: 'unaffected_and_failing' }] },
  };
  expect([summary.verification, data]).toMatchObject([
    { commands: ran, ...rest },
    { results: ran, ...rest },
  ]);
});

test('a run of one project is compared with its part of the baseline, and is not the next baseline', async () => {
  const { check, commit, runsOf } = await project({ ...within('api', TESTED), ...within('web', TESTED) });
  const patch = within('web', { ...FIXED, 'b.test.js': tests(ODD) });
  expect(await check(patch)).toMatchObject({
    ...{ status: 'passed', tests: { ran: 2 }, lostTests: { total: 0 } },
    proof: { first: [{ name: 'web › odd', before: 'failed' }] },
    notRun: { first: [{ name: 'node in api', because: 'unaffected' }] },
    profiles: [{ id: 'node in web', source: 'web/package.json' }],
  });
  expect(runsOf('cd api && npm test')).toBe(1);
  const next = await check(
    { 'api/a.test.js': tests({ other: 'typeof half' }) },
    { onto: await commit(patch) },
  );
  expect(lostIn(next)).toEqual(['not_verified', 'gone api › even']);
});

test('a project that moves keeps its tests, and the last one that is deleted loses them', async () => {
  const web = { ...TESTED, ...manifest({ ...TESTS, lint: 'false' }) };
  const { check } = await project({ ...within('web', web), 'README.md': '' });
  const deleted = without(within('web', web));
  expect(lostIn(await check({ ...deleted, ...within('apps/site', web) }))).toEqual(['passed']);
  const found = await check(deleted);
  expect(lostIn(found)).toEqual(['not_verified', 'gone web › even']);
  expect(found.notRun.first).toContainEqual({ name: 'cd web && npm run lint', because: 'removed' });
});

test("neither a linter's output nor another project's tests verify a change", async () => {
  const junit = `echo '<testsuite><testcase name="x"/></testsuite>' > a.xml; echo 'TAP version 13\nok 1 - x'`;
  const files = { ...within('web', manifest({ build: junit, test: 'true' })), 'tool/package.json': '{}' };
  const { check } = await project({ ...files, ...within('api', TESTED), 'web/ci.sh': '' });
  expect(await check({ 'web/a.js': '' })).toMatchObject({ notVerifiedBecause: 'tests_not_counted' });
  expect(await check({ 'tool/a.js': '' })).toMatchObject({
    notVerifiedBecause: 'change_not_tested',
    untested: { first: ['node in tool'] },
  });
});

test('a project that is spared is still built for one that uses it, and its scripts are found in its folder', async () => {
  const { check } = await project({
    ...within('api', { ...manifest({ test: 'sh ci.sh' }), 'ci.sh': 'test -e ../web/built' }),
    ...within('web', manifest({ build: 'touch built', lint: 'true' })),
  });
  const found = await check({ 'api/ci.sh': 'ls ../web/built' });
  expect(commandsIn(found.results)).toEqual(['cd web && npm run build', 'cd api && npm test']);
  expect(found.changedScripts.first).toEqual(['api/ci.sh']);
});

test('a linter that the patch adds or removes holds it, and one failure hides no other', async () => {
  const { check } = await project({ ...TESTED, ...manifest({ ...TESTS, lint: 'true' }) });
  const found = await check(manifest({ ...TESTS, typecheck: 'false' }));
  expect(found).toMatchObject({ status: 'failed', withoutPatch: 'not_verified' });
  expect(commandsIn(found.results.filter(({ failure }) => failure))).toEqual([
    'npm run typecheck',
    'npm run lint',
  ]);
});

test('a linter that hangs in the baseline leaves time for the next, and is not run again', async () => {
  const { check, runsOf } = await project({
    ...TESTED,
    ...manifest({ ...TESTS, typecheck: 'sleep 600', lint: 'true' }),
  });
  const found = await check(FIXED, { limits: { timeout_minutes: 0.3 } });
  expect(found).toMatchObject({
    status: 'passed',
    notRun: { first: [{ name: 'npm run typecheck', because: 'never_ends' }] },
  });
  expect([commandsIn(found.results), runsOf('npm run typecheck')]).toEqual([['npm test', 'npm run lint'], 1]);
});

test('a build that fails on the old code spoils no proof, and no linter runs for one', async () => {
  const build = '{ test ! -e b.test.js || grep -q / src.js; } && cp src.js half.js';
  const files = { 'src.js': BUGGY['half.js'], 'a.test.js': tests(EVEN) };
  const patch = { 'src.js': FIXED['half.js'], 'b.test.js': tests(ODD) };
  const needing = await project({ ...files, ...manifest({ ...TESTS, build, lint: 'true' }) });
  expect((await needing.check(patch)).proof.first).toEqual([{ name: 'odd', before: 'unknown' }]);
  expect(needing.runsOf('npm run lint')).toBe(2);

  const direct = await project({
    ...files,
    ...manifest({ ...TESTS, build }),
    'half.js': "module.exports = require('./src.js');",
  });
  expect((await direct.check(patch)).proof.first).toEqual([{ name: 'odd', before: 'failed' }]);
});

test("a merge is checked in the projects that either side's version of it differs in", async () => {
  const files = {
    ...within('api', TESTED),
    ...within('web', TESTED),
    ...within('red', { ...TESTED, 'a.test.js': tests(ODD) }),
  };
  const { check, commit, treeWith } = await project(files);
  const added = { 'b.test.js': tests({ zero: 'half(0) === 0' }) };
  const theirs = { ...within('api', added), ...within('web', added) };
  const [onto, parent] = [await commit({ notes: '' }), await commit(theirs)];
  const found = await check(within('web', added), {
    onto,
    merge: { parent, tree: await treeWith(theirs, onto) },
  });
  expect(lostIn(found)).toEqual(['not_verified', 'gone api › zero']);
});

test("a profile's linter for some patches alone is tried on the head before it holds one", async () => {
  const { check, commitOf } = await project({ ...TESTED, 'old.md': 'teh' });
  const profile = {
    id: 'spelling',
    version: 1,
    when: 'Always',
    only_changed: ['*.md'],
    commands: [{ run: '! grep teh *.md', kind: 'lint' }],
  };
  const harness = await commitOf({
    '.lathe/harness/task/verification/spelling.yaml': JSON.stringify(profile),
  });
  const found = await check({ 'new.md': '' }, { harness });
  expect([found.status, commandsIn(found.oldFailures)]).toEqual(['passed', ['! grep teh *.md']]);
});
