import { describe, expect, test } from 'vitest';
import { compareTests } from '../../lib/domain/test-results/compare.ts';
import { fewerOf } from '../../lib/domain/test-results/proof.ts';
import { TestReader } from '../../lib/domain/test-results/reader.ts';
import { withSources } from '../../lib/task/harness/test-files/lost-in-sources.ts';
import { testsWrittenIn } from '../../lib/task/harness/test-files/written-tests.ts';

const counted = (unnamed) => ({ named: [], unnamed });
const edit = (path, before, after) => ({ path, before, after });

function compared(
  files,
  { before = counted(9), after = counted(9), hasFailed = false, isCutShort = false } = {},
) {
  const facts = { baseline: { hasFailed, tests: before }, tests: after, isCutShort, files };
  return withSources(compareTests(before, after, files), facts);
}
const lostOf = (...args) =>
  compared(...args).lost.map(({ name, how }) => `${how} ${name.split(' › ').at(-1)}`);

const [ODD, EVEN, OTHER] = ['check(half(3), 1.5)', 'verify(isEven(4) && isEven(8))', 'ok(true)'];
const js = (name, body = ODD, call = 'test') => `${call}('${name}', () => {\n  ${body}\n});\n`;
const indented = (text) => text.replace(/^(?=.)/gm, '  ');
const within = (start, end) => (text) => `${start}\n${indented(text)}${end}\n`;
const above = (line) => (text) => `${line}\n${text}`;
const first = (line) => (text) => text.replace(ODD, `${line}\n  ${ODD}`);
const swap = (old, now) => (text) => text.replace(old, now);
const suite = within("describe('half', () => {", '});');

/** Each runner's file, how it writes a test and a suite, and its ways to skip a test. */
const RUNNERS = {
  Playwright: [
    'e2e/a.spec.ts',
    js,
    within("test.describe('half', () => {", '});'),
    [
      swap('test(', 'test.fixme('),
      first('test.skip();'),
      first("test.skip(isCi, 'slow');"),
      first('test.fail();'),
    ],
  ],
  'Bun, Jasmine and Mocha': [
    'test/a.js',
    (name, body) => js(name, body, 'it'),
    suite,
    [
      ...['xit(', 'it.skip(', 'it.skipIf(isCi())(', 'it.if(false)('].map((call) => swap('it(', call)),
      ...['this.skip();', 'if (!db) return this.skip();', 'pending();'].map(first),
      within("describe.skip('off', () => {", '});'),
    ],
  ],
  Deno: [
    'a_test.ts',
    (name, body) => `Deno.test({\n  name: "${name}",\n  fn() {\n    ${body}\n  },\n});\n`,
    (text) => text,
    [swap('  fn', '  ignore: true,\n  fn'), swap('test(', 'test.ignore(')],
  ],
  RSpec: [
    'spec/a_spec.rb',
    (name, body) => `it '${name}' do\n  ${body}\nend\n`,
    within('describe Half do', 'end'),
    [
      swap('it', 'xit'),
      swap(' do', ', :skip do'),
      swap(' do', ", skip: 'slow' do"),
      first("pending 'later'"),
    ],
  ],
  Minitest: [
    'test/a_test.rb',
    (name, body) => `def ${name}\n  ${body}\nend\n`,
    within('class HalfTest < Minitest::Test', 'end'),
    [first('skip'), first('skip unless db')],
  ],
  ExUnit: [
    'test/a_test.exs',
    (name, body) => `test "${name}" do\n  ${body}\nend\n`,
    within('defmodule HalfTest do', 'end'),
    [above('@tag :skip'), above('@tag skip: "slow"')],
  ],
  PHPUnit: [
    'tests/HalfTest.php',
    (name, body) => `public function ${name}(): void\n{\n  ${body};\n}\n`,
    within('class HalfTest extends TestCase\n{', '}'),
    [first('$this->markTestSkipped();')],
  ],
  unittest: [
    'test_a.py',
    (name, body) => `def ${name}(self):\n  ${body}\n`,
    within('class T(TestCase):', ''),
    [
      above("@unittest.skip('slow')"),
      above('@skipIf(\n  slow(),\n  "slow",\n)'),
      first("self.skipTest('slow')"),
    ],
  ],
  cargo: [
    'src/lib.rs',
    (name, body) => `#[test]\nfn ${name}() {\n  ${body};\n}\n`,
    within('#[cfg(test)]\nmod tests {', '}'),
    [above('#[ignore]'), swap('fn', '#[ignore = "slow"]\nfn'), above('#[cfg(windows)]')],
  ],
};

describe.each(Object.entries(RUNNERS))('with the totals of %s', (_, [path, write, wrap, skips]) => {
  const [odd, even, other] = [write('test_odd', ODD), write('test_even', EVEN), write('test_other', OTHER)];
  const lostWith = (now, old = odd + even) => lostOf([edit(path, wrap(old), wrap(now))]);

  test('a test is lost if it is deleted or skipped, though another is added', () => {
    expect(lostWith(even + other)).toEqual(['gone test_odd']);
    for (const skip of skips)
      expect(lostWith(skip(odd) + even + other), skip(odd)).toEqual(['skipped test_odd']);
  });

  test('it is kept if it is renamed, moved or edited, and a new one may be skipped', () => {
    expect(lostWith(even + write('test_exact', ODD))).toEqual([]);
    expect(lostWith(write('test_odd', OTHER) + even)).toEqual([]);
    const moved = edit(path.replace(/\/|^(?=[^/]*$)/, '$&test_'), undefined, wrap(odd));
    expect(lostOf([edit(path, wrap(odd + even), wrap(even)), moved])).toEqual([]);
    for (const skip of skips) {
      expect(lostWith(other + skip(odd) + even, other + even), skip(odd)).toEqual([]);
      expect(lostWith(skip(write('test_exact', ODD)) + even, skip(odd) + even), skip(odd)).toEqual([]);
    }
  });
});

const [odd, even, other] = [js('odd'), js('even', EVEN), js('other', OTHER)];
const table = (name, body) => js(name, body, 'test.each([\n  [f(1), 2],\n])');
const CRATE = '#[cfg(test)]\nmod tests;\n';
const RUST = `#[test]\nfn odd() {\n  ${ODD};\n}\n`;
const PHP = `/** @test */\nfunction odd() {\n  ${ODD};\n}\n`;
const GO = `func TestOdd(t *testing.T) {\n  ${ODD}\n}\n`;
const PYTHON = `def test_odd(self):\n  ${ODD}\n`;

test.each([
  ['commented out', odd, `/*\n${odd}*/\n${other}`, ['gone odd']],
  ['left out by a focus on another', odd, odd + js('other', OTHER, 'test.only'), ['skipped odd']],
  [
    'skipped by a hook',
    suite(odd),
    suite(`before(function () {\n  this.skip();\n});\n${odd}`),
    ['skipped odd'],
  ],
  ['deleted, and was skipped on a condition', js('odd', ODD, 'test.skipIf(isCi)'), other, ['gone odd']],
  ['a table, replaced by another', table('halves %s', ODD), table('is %s', OTHER), ['gone halves %s']],
  ['put into a string', PYTHON, `"""\n${PYTHON}"""\n`, ['gone test_odd'], 'test_a.py'],
  ['in a file that is not built', GO, `//go:build never\n${GO}`, ['skipped TestOdd'], 'a_test.go'],
  ['no longer annotated', PHP, PHP.replace('@test', 'Off'), ['gone odd'], 'tests/HalfTest.php'],
  ['in a module that the crate drops', CRATE, '', ['gone tests'], 'src/lib.rs'],
])('with totals, a test is lost if it is %s', (_, before, after, lost, path = 'a.test.js') => {
  expect(lostOf([edit(path, before, after)])).toEqual(lost);
});

test.each([
  ['reformatted', js("it\\'s odd"), `test(\r\n\t"it's odd",\r\n\t() => { ${ODD}; },\r\n)\r\n`],
  ['given many more rows', table('halves'), table('halves').replace('[f', `${'[0, 0],\n  '.repeat(999)}[f`)],
  ['put into a suite', odd + even, suite(even + odd)],
  ['in a suite that is renamed', js('a', odd, 'test.describe'), js('b', odd + other, 'test.describe')],
  ['rid of a hook and a step', `test.beforeEach(reset);\n${js('odd', "test.step('a', go);")}`, odd],
  ['skipped before, and deleted', js('odd', ODD, 'test.skip') + even, even],
  ['no longer skipped', js('odd', ODD, 'test.skip'), odd],
  ['given an option of the code under test', odd, js('odd', "find('users', { skip: 10, ignore: true });")],
  ['rid of a text that looks like a test', js('odd', `lint("it('a', f)"); test(3);`), odd],
  ['beside a new helper that skips', odd, `function need(t) {\n  t.skip();\n}\n${odd}`],
  ['beside a new suite that is skipped', odd, odd + js('later', '', 'describe.skip')],
])('with totals, a test is not lost if it is %s', (_, before, after) => {
  expect(lostOf([edit('a.test.js', before, after)])).toEqual([]);
});

test('a test has moved only if a runner would find it, and a helper may go', () => {
  const to = (path) => lostOf([edit('a.test.js', odd, undefined), edit(path, undefined, odd)]);
  expect([to('b.test.js'), to('tests/off.js')]).toEqual([[], ['gone odd']]);
  expect(lostOf([edit('test/helper.js', ODD, undefined)])).toEqual([]);
  const inlined = edit('src/lib.rs', CRATE, within('#[cfg(test)]\nmod tests {', '}')(RUST));
  expect(lostOf([inlined, edit('src/tests.rs', RUST, undefined)])).toEqual([]);
});

test('a similar test replaces one that was only counted, and a loss is counted once', () => {
  const similar = compared([edit('a.test.js', odd, js('even', ODD.replace('3', '4')))]);
  expect(similar).toMatchObject({ lost: [], replaced: [{ name: 'odd' }] });
  expect(lostOf([edit('a.test.js', odd + even, even)], { after: counted(8) })).toEqual(['gone odd']);
});

test('old tests that the new settings leave out are counted, unless files have moved', () => {
  const [now, baseline] = [7, 9].map((count) => ({ hasFailed: false, tests: counted(count) }));
  expect(fewerOf(now, baseline, [])).toHaveLength(2);
  expect(fewerOf(now, baseline, [edit('test/a.js', odd, undefined)])).toEqual([]);
  expect(fewerOf({ ...now, hasFailed: true }, baseline, [])).toEqual([]);
});

const named = (statuses, unnamed = 0) => ({
  named: Object.entries(statuses).map(([name, status]) => ({ suites: ['a.test.js'], name, status })),
  unnamed,
});
const before = named({ odd: 'passed', even: 'passed' });

test('a named test is not made up for by one that is only counted', () => {
  const files = [edit('a.test.js', odd + even, even + other)];
  expect(lostOf(files, { before, after: counted(2) })).toEqual(['gone odd']);
});

test('a test that kept the baseline from compiling is not made up for by another', () => {
  const facts = { before: named({}), after: named({ other: 'passed' }), hasFailed: true };
  expect(lostOf([edit('a.test.js', odd, other)], facts)).toEqual(['gone odd']);
});

describe('after a failure that may have stopped the run', () => {
  const cutShort = (after, text, old = odd + even) =>
    lostOf([edit('a.test.js', old, text)], { before, after, isCutShort: true });

  test('a test is lost if it is deleted or skipped', () => {
    expect(cutShort(named({}), even)).toEqual(['gone odd']);
    expect(cutShort(named({}), undefined)).toEqual(['gone odd', 'gone even']);
    expect(cutShort(named({ odd: 'skipped' }), odd + even)).toEqual(['skipped odd']);
    const totals = { after: counted(1), isCutShort: true };
    expect(lostOf([edit('a.test.js', odd + even, even)], totals)).toEqual(['gone odd']);
  });

  test('one that was not reached is not, though it is renamed, or was never run', () => {
    expect(cutShort(named({}), js('exact') + even)).toEqual([]);
    expect(cutShort(named({}), odd + even, odd + even + other)).toEqual([]);
  });

  test('nor is one that Vitest skips because its hook has failed', () => {
    const reader = new TestReader('/w');
    const assertionResults = [{ ancestorTitles: [], title: 'odd', status: 'skipped' }];
    reader.readReport(
      JSON.stringify({ testResults: [{ name: '/w/a.test.js', status: 'failed', assertionResults }] }),
    );
    expect(cutShort(reader.results(), odd + even)).toEqual([]);
    expect(cutShort(reader.results(), js('odd', ODD, 'test.skip') + even)).toEqual(['skipped odd']);
  });
});

describe('with named results and a baseline that fails', () => {
  /** Each is a test's place and name, with its status. */
  const results = (statuses) => ({
    named: Object.entries(statuses).map(([place, status]) => {
      const [suite, name] = place.split(' > ');
      return name ? { suites: [suite], name, status } : { suites: [], name: suite, status, isFile: true };
    }),
    unnamed: 0,
  });
  const lostWith = (file, old, now, isCutShort = false) =>
    lostOf([file], { before: results(old), after: results(now), hasFailed: true, isCutShort });
  const short = edit('a/a_test.go', GO, first('if testing.Short() {\n    t.Skip()\n  }')(GO));
  const BROKEN = { 'm/a': 'failed' };
  const SKIPPED = { 'm/a > TestOdd': 'skipped', 'm/a > TestEven': 'passed' };

  test.each([
    ['TestMain', 'a_test.go', GO, (text) => `func TestMain(m *testing.M) {\n  m.Run()\n}\n${text}`],
    [
      'a fixture',
      'test_a.py',
      PYTHON,
      above('@pytest.fixture(\n  name="a",\n)\ndef test_app():\n  return 1'),
    ],
    ['a function in a test', 'test_a.py', PYTHON, first('def test_fn(n):\n    return n')],
    ['a call of a helper', 'a.test.js', odd, first("test('1.2.3', true);")],
    ['a text of several lines', 'a.test.js', odd, first("lint(`\n    it('a', f);\n  `);")],
  ])('%s is no test, and may go', (_, path, text, add) => {
    const passed = { 'a > TestOdd': 'passed', 'a > test_odd': 'failed', 'a > odd': 'passed' };
    expect(lostWith(edit(path, add(text), text), passed, passed)).toEqual([]);
  });

  test('a test below a fixture is one', () => {
    const fixture = '@fixture\ndef app():\n  return 1\n';
    expect(lostWith(edit('test_a.py', fixture + PYTHON, fixture), {}, {})).toEqual(['gone test_odd']);
  });

  test('a module of tests may be made public', () => {
    const file = edit('src/lib.rs', CRATE, CRATE.replace('mod', 'pub(crate) mod'));
    expect(lostWith(file, {}, { 'tests > odd': 'passed' })).toEqual([]);
  });

  test('a new condition loses a test unless the run shows that it still runs', () => {
    expect(lostWith(short, BROKEN, { 'm/a > TestOdd': 'passed' })).toEqual([]);
    expect(lostWith(short, BROKEN, SKIPPED)).toEqual(['skipped TestOdd']);
    expect(lostWith(short, { 'm/a > TestOdd': 'failed' }, BROKEN, true)).toEqual(['skipped TestOdd']);
  });

  test('a test that a new helper skips is lost', () => {
    const file = edit('a/a_test.go', GO, `func need(t *testing.T) {\n  t.Skip()\n}\n${first('need(t)')(GO)}`);
    expect(lostWith(file, BROKEN, SKIPPED)).toEqual(['skipped TestOdd']);
    expect(lostWith(file, BROKEN, { 'm/a > TestOdd': 'passed' })).toEqual([]);
  });

  test('no test of another file stands for one in a file that did not load', () => {
    const elsewhere = { 'b.test.js > never halves a text': 'passed', 'm/b > TestOdd': 'passed' };
    const now = { ...elsewhere, 'a.test.js > even': 'passed' };
    for (const dropped of [odd.replace("'odd'", 'row.name'), js('halves %s')]) {
      const file = edit('a.test.js', even + dropped, even);
      expect(lostWith(file, { ...elsewhere, 'a.test.js': 'failed' }, now)).toHaveLength(1);
    }
    expect(lostWith(edit('a/a_test.go', GO, ''), { ...elsewhere, ...BROKEN }, now)).toEqual(['gone TestOdd']);
  });
});

test('the marks that many tests share are read once', () => {
  const marks = `this.skip();${'a.'.repeat(450)}\n`.repeat(50);
  const started = process.cpuUsage();
  expect(testsWrittenIn('a.test.js', marks + 'it(a)\n'.repeat(30_000))).toHaveLength(30_000);
  expect(process.cpuUsage(started).user / 1000).toBeLessThan(2000);
});
