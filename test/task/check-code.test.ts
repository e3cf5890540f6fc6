import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BUGGY, EVEN, FIXED, lostIn, npm, ODD, project, tests } from './checked-project.ts';

const DIRECT = ['node --test'];

test('a new test is run without its fix, and the baseline is worked out once', async () => {
  const { check, runsOf, restart } = await project({ ...BUGGY, 'a.test.js': tests(EVEN) }, DIRECT);
  const found = await check({ ...FIXED, 'b.test.js': tests({ ...ODD, zero: 'half(0) === 0' }) });
  expect(found).toMatchObject({ status: 'passed', tests: { ran: 3 }, changedTests: { total: 0 } });
  expect(found.proof.first).toEqual([
    { name: 'odd', before: 'failed' },
    { name: 'zero', before: 'passed' },
  ]);
  expect(runsOf('node --test')).toBe(3);
  restart();
  const loads = await check({ 'twice.js': '', 'c.test.js': `require('./twice.js');${tests({ twice: 1 })}` });
  expect([loads.proof.first, runsOf('node --test')]).toEqual([
    [{ name: 'twice', before: 'did_not_load' }],
    5,
  ]);
});

test('a baseline is not used again once the tags have changed', async () => {
  const { check, tag } = await project(BUGGY, ['git describe --tags && test ! -e broken']);
  expect((await check({ broken: '' })).withoutPatch).toBe('failed');
  await tag('v1');
  expect((await check({ broken: '' })).withoutPatch).toBe('passed');
});

test('a failing test may be mended, but not deleted, skipped or bent in silence', async () => {
  const { check } = await project({ ...BUGGY, 'a.test.js': tests({ ...EVEN, ...ODD }) }, DIRECT);
  expect((await check(FIXED)).proof.first).toEqual([{ name: 'odd', before: 'failed' }]);
  expect(lostIn(await check({ 'a.test.js': tests({ ...EVEN, other: 'typeof half' }) }))).toEqual([
    'not_verified',
    'gone odd',
  ]);
  const skipping = tests({ ...EVEN, ...ODD }).replace("test('odd'", "test.skip('odd'");
  expect(lostIn(await check({ 'a.test.js': skipping }))).toEqual(['not_verified', 'skipped odd']);
  expect(await check({ 'a.test.js': tests({ ...EVEN, odd: 'half(3) === 1' }) })).toMatchObject({
    status: 'passed',
    changedTests: { first: ['odd'] },
  });
  expect((await check({ 'half.js': 'module.exports = () => 0;' })).failedTests.first).toEqual([
    { name: 'even', isOld: false },
    { name: 'odd', isOld: true },
  ]);
});

test('a test that pins the old behaviour is named when the patch changes it', async () => {
  const { check } = await project(
    { ...BUGGY, 'a.test.js': tests({ 'rounds down': 'half(3) === 1' }) },
    DIRECT,
  );
  expect(await check({ ...FIXED, 'a.test.js': tests({ 'is exact': 'half(3) === 1.5' }) })).toMatchObject({
    status: 'passed',
    changedTests: { first: ['rounds down'] },
    proof: { first: [{ name: 'is exact', before: 'failed' }] },
  });
  // This one's old test still holds, so nothing called for its removal.
  const similar = await check({ 'a.test.js': tests({ 'rounds more': 'half(2) === 1' }) });
  expect(lostIn(similar)).toEqual(['not_verified', 'gone rounds down']);
});

test('deleting a test that kept the others from running loses it, though it never ran', async () => {
  const files = { ...BUGGY, 'a.test.js': tests(EVEN), 'b.test.js': `${tests(ODD)} {` };
  const { check } = await project(files, ['for f in *.js; do node --check $f || exit; done; node --test']);
  expect(lostIn(await check({ 'b.test.js': null }))).toEqual(['not_verified', 'gone b.test.js › odd']);
});

test('a red head hides no loss, and holds no good fix', async () => {
  const files = { ...BUGGY, 'a.test.js': tests({ ...EVEN, ...ODD }) };
  const red = await project(files, DIRECT);
  expect(lostIn(await red.check({ 'a.test.js': tests(ODD) }))).toEqual(['failed', 'gone even']);
  const withSkipped = `${files['a.test.js']}test('on Windows', { skip: true }, () => {});`;
  expect(lostIn(await red.check({ ...FIXED, 'a.test.js': withSkipped }))).toEqual(['passed']);

  const script = (pattern) => ({ 'ci.sh': `test -e built && node --test ${pattern}` });
  const unbuilt = await project({ ...files, 'b.test.js': tests({ other: 1 }), ...script('') }, ['sh ci.sh']);
  const narrowed = await unbuilt.check({ built: '', ...script('b.test.js') });
  expect(lostIn(narrowed)).toEqual(['not_verified', 'gone even', 'gone odd']);
});

test('a new failure hides no loss, and a test that it kept from running is none', async () => {
  const files = { ...FIXED, 'a.test.js': tests({ ...ODD, zero: 'half(0) === 0' }), 'b.test.js': tests(EVEN) };
  const { check } = await project(files, ['node --test a.test.js', 'node --test b.test.js']);
  expect(lostIn(await check({ ...BUGGY, 'a.test.js': tests(ODD) }))).toEqual(['failed', 'gone zero']);
});

test('with totals alone, an added test does not make up for one that is dropped', async () => {
  const python = (cases) =>
    Object.entries(cases).reduce(
      (text, [name, claim]) => `${text}  def test_${name}(self):\n    assert ${claim}\n`,
      'import unittest\nfrom half import half\nclass T(unittest.TestCase):\n',
    );
  const [even, odd, other] = [
    { even: 'half(4) == 2' },
    { odd: 'half(3) == 1.5' },
    { other: 'callable(half)' },
  ];
  const files = { 'half.py': 'half = lambda n: n // 2', 'test_a.py': python({ ...even, ...odd }) };
  const { check } = await project({ ...files, pattern: 'test_' }, [
    'python3 -m unittest -k "$(cat pattern)"',
  ]);
  expect(lostIn(await check({ 'test_a.py': python({ ...even, ...other }) }))).toEqual([
    'not_verified',
    'gone test_a.py › test_odd',
  ]);
  expect(await check({ pattern: 'test_e', 'test_b.py': python({ else: other.other }) })).toMatchObject({
    notVerifiedBecause: 'tests_lost',
    lostTests: { total: 1 },
  });
  const renamed = python({ ...even, exact: odd.odd, ...other });
  expect(lostIn(await check({ 'half.py': 'half = lambda n: n / 2', 'test_a.py': renamed }))).toEqual([
    'passed',
  ]);
});

test('a test script that is made to exit at once has lost its tests', async () => {
  const files = { ...npm('sh scripts/test.sh'), ...BUGGY, 'a.test.js': tests(EVEN) };
  const { check } = await project({ ...files, 'scripts/test.sh': 'node --test' });
  expect(lostIn(await check({ 'scripts/test.sh': 'exit 0' }))).toEqual(['not_verified', 'gone even']);
});

test('where tests cannot be counted, only explicit commands verify, and a change to their script is named', async () => {
  const files = { ...npm('sh scripts/test.sh'), 'scripts/test.sh': 'test -e fixed' };
  const patch = { 'scripts/test.sh': 'exit 0' };
  const changedScripts = { first: ['scripts/test.sh'] };
  expect(await (await project(files)).check(patch)).toMatchObject({
    ...{ status: 'not_verified', notVerifiedBecause: 'tests_not_counted' },
    changedScripts,
  });
  expect(await (await project(files, ['sh scripts/test.sh'])).check(patch)).toMatchObject({
    ...{ status: 'passed', changedScripts },
    changedTests: changedScripts,
  });
});

test('a workspace with no tests is not verified', async () => {
  const { check } = await project(
    { 'package.json': '{"workspaces":["a"]}', 'a/package.json': npm('node --test')['package.json'] },
    ['npm test --workspaces'],
  );
  expect(await check({ 'a/index.js': '' })).toMatchObject({ notVerifiedBecause: 'no_test_ran' });
});

test('a document that a test reads does not skip the checks, and a plain script is a test', async () => {
  const script =
    "require('node:assert').match(require('node:fs').readFileSync('prompts/system.md', 'utf8'), /kind/)";
  const { check } = await project({
    ...npm('node test.js'),
    'test.js': script,
    'prompts/system.md': 'Be kind.',
  });
  expect(await check({ 'prompts/system.md': 'Be.' })).toMatchObject({
    ...{ status: 'failed', withoutPatch: 'passed' },
    failedTests: { first: [{ name: 'test.js', isOld: false }] },
  });
});

test('Vitest names its tests, unittest too, and a JUnit file is read wherever it is written', async () => {
  const modules = join(process.cwd(), 'node_modules');
  const junit = `mkdir out; echo '<testsuite><testcase classname="Shop" name="sells"/></testsuite>' > out/a.xml`;
  const files = {
    'a.test.js': "test('adds', () => expect(process.env.NODE_OPTIONS).toBeFalsy());",
    'test_a.py': 'import unittest\nclass T(unittest.TestCase):\n  def test_halves(self): print("noise")\n',
    'sample.xml': '<testsuite><testcase name="is only a sample"/></testsuite>',
  };
  const commands = [`${modules}/.bin/vitest run --globals`, 'python3 -m unittest -v', junit];
  const { check } = await project(files, [`test -e off || { ${commands.join(' && ')}; }`], {
    LATHE_SANDBOX_PATHS: modules,
  });
  expect(lostIn(await check({ off: '' }))).toEqual([
    'not_verified',
    'gone Shop › sells',
    'gone a.test.js › adds',
    'gone test_a › T › test_halves',
  ]);
});

test('a merge keeps the tests of both parents, except those that one of them removed', async () => {
  const files = { ...FIXED, 'a.test.js': tests(EVEN), 'old.test.js': tests({ old: 1 }) };
  const { check, commit, treeWith } = await project(files, DIRECT);
  const theirs = { 'old.test.js': null, 'b.test.js': tests(ODD) };
  const [onto, parent] = [await commit({ notes: '' }), await commit(theirs)];
  const merging = { onto, merge: { parent, tree: await treeWith(theirs, onto) } };
  expect(lostIn(await check(theirs, merging))).toEqual(['passed']);
  expect(lostIn(await check({ 'old.test.js': null }, merging))).toEqual(['not_verified', 'gone odd']);
});
