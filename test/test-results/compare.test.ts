import { expect, test } from 'vitest';
import { compareTests } from '../../lib/domain/test-results/compare.ts';

/** `a/b` is b in the suite a. `-` before it skips it, and `!` makes it a file that did not load. */
function run(...names) {
  const named = names
    .filter((name) => typeof name === 'string')
    .map((text) => {
      const suites = text.replace(/^[-!]/, '').split('/');
      const status = { '-': 'skipped', '!': 'failed' }[text[0]] ?? 'passed';
      return { name: suites.pop(), suites, status, isFile: text.endsWith('.js') };
    });
  return { named, unnamed: names.find((name) => typeof name === 'number') ?? 0 };
}
const lostOf = (...args) => compareTests(...args).lost.map(({ name, how }) => `${how} ${name}`.trim());
const edit = (path, before, after) => [{ path, before, after }];

const js = (name, line) => `test('${name}', () => {\n  ${line}\n});\n`;
const SUBTRACTS = 'assert.equal(subtract(3, 1), 2);';
const py = (name) => `@cases\ndef ${name}(n):\n    assert half(n) * 2 == n\n`;
const rust = (name) =>
  `mod tests {\n    #[test]\n    fn ${name}() {\n        assert!(is_even(2));\n    }\n}\n`;
const row = (name, input) => `\t\t{\n\t\t\tname: "${name}",\n\t\t\tinput: "${input}",\n\t\t},\n`;

test.each([
  ['deleted', run('a', 'b'), run('a'), ['gone b']],
  ['skipped', run('a', 'b'), run('a', '-b'), ['skipped b']],
  ['skipped, beside a new one of its name', run('x/a'), run('-x/a', 'y/a'), ['skipped x › a']],
  ['one of two with one name', run('a', 'a'), run('a'), ['gone a']],
  ['no longer run, with all the others', run('a', 'b'), undefined, ['gone a', 'gone b']],
  ['only counted', run(3), run(1), ['gone', 'gone']],
  ['a script that gave way to a runner', run('a.js'), run('b'), ['gone a.js']],
  ['a script that was emptied', run('a.js'), run('a.js'), ['gone a.js'], edit('a.js', SUBTRACTS, 'exit(0)')],
  [
    'replaced by another of its name',
    run('x/a'),
    run('y/a'),
    ['gone x › a'],
    edit('a.test.js', js('a', SUBTRACTS), js('a', 'assert.ok(true);')),
  ],
  ['a script that no longer runs', run('a.js'), run('b.js'), ['gone a.js']],
  [
    'a file that did not load, and is deleted',
    run('!a.js'),
    run('b'),
    ['gone a.js'],
    edit('a.js', 'throw 1', undefined),
  ],
  [
    'replaced by another',
    run('subtracts'),
    run('adds'),
    ['gone subtracts'],
    edit('a.test.js', js('subtracts', SUBTRACTS), js('adds', 'assert.equal(add(0, 1), 1);')),
  ],
  [
    'replaced by another with the next number',
    run('case 1'),
    run('case 2'),
    ['gone case 1'],
    edit('a.test.js', js('case 1', SUBTRACTS), js('case 2', 'assert.ok(true);')),
  ],
  [
    'a row of a table, replaced by another',
    run('TestParse', 'TestParse/no_sign'),
    run('TestParse', 'TestParse/in_hex'),
    ['gone TestParse › no_sign'],
    edit('a_test.go', row('no sign', 'seven'), row('in hex', '0xff')),
  ],
])('a test is lost if it is %s', (_, before, after, lost, files = []) => {
  expect(lostOf(before, after, files)).toEqual(lost);
});

test.each([
  ['moved to another suite', run('x/a'), run('y/a')],
  [
    'moved to another file',
    run('x/a'),
    run('y/a'),
    [...edit('x', js('a', SUBTRACTS), ''), ...edit('y', '', js('a', SUBTRACTS))],
  ],
  [
    'a script that asserts more',
    run('a.js'),
    run('a.js'),
    edit('a.js', SUBTRACTS, `${SUBTRACTS} assert.ok(1);`),
  ],
  ['a script that runs beside a runner now', run('a.js'), { ...run('b'), scripts: ['a.js'] }],
  ['skipped before, and deleted', run('a', '-b'), run('a')],
  ['named after the time', run('expires at 1767180000'), run('expires at 1767180042')],
  ['a file that loads now', run('!a.js'), run('a', 'b')],
  ['the parent of others now', run('a'), run('a/b', 'a/c')],
  ['counted now, and was named', run('a', 'b'), run(3)],
  ['named now, and was counted', run(2), run('a', 'b')],
  ['renamed', run('old'), run('new'), edit('a.test.js', js('old', SUBTRACTS), js('new', SUBTRACTS))],
  [
    'renamed, and asserts more',
    run('old'),
    run('new'),
    edit('a.test.js', js('old', SUBTRACTS), js('new', `${SUBTRACTS}\n  assert.ok(subtract(0, 0) === 0);`)),
  ],
  [
    'renamed in its template',
    run('takes one', 'takes two'),
    run('accepts one', 'accepts two'),
    edit('a.test.js', js('takes %s', SUBTRACTS), js('accepts %s', SUBTRACTS)),
  ],
  [
    'renamed in Python',
    run('test_old[2]', 'test_old[4]'),
    run('test_new[2]', 'test_new[4]'),
    edit('test_a.py', py('test_old'), py('test_new')),
  ],
  ['renamed in Rust', run('tests/old'), run('tests/new'), edit('src/lib.rs', rust('old'), rust('new'))],
  [
    'a renamed row of a table',
    run('TestParse/no_sign'),
    run('TestParse/unsigned'),
    edit('a_test.go', row('no sign', 'seven'), row('unsigned', 'seven')),
  ],
  [
    'a script that has moved',
    run('old.js'),
    run('new.js'),
    [...edit('old.js', SUBTRACTS, undefined), ...edit('new.js', undefined, SUBTRACTS)],
  ],
])('a test is not lost if it is %s', (_, before, after, files = []) => {
  expect(lostOf(before, after, files)).toEqual([]);
});

test.each([
  [
    'another value',
    'gives 2',
    'gives 4',
    js('gives 2', SUBTRACTS),
    js('gives 4', SUBTRACTS.replace('2', '4')),
  ],
  [
    'another input',
    'empty',
    'one',
    js('empty', 'eq(1.0, jaro("", ""));'),
    js('one', 'eq(1.0, jaro("a", "a"));'),
  ],
  ['another row', 'test_half[2]', 'test_half[4]', py('test_half'), `${py('test_half')}# 4`],
])('a similar test with %s is new, and has replaced the old one', (_, old, now, before, after) => {
  const { lost, replaced, added } = compareTests(run(old), run(now), edit('a', before, after));
  expect([lost, replaced, added]).toMatchObject([[], [{ name: old }], [{ name: now }]]);
});

test('a second run of the baseline tells a name that varies from a test that is gone', () => {
  const [before, after] = [run('greets kxq', 'parts'), run('greets mfz', 'waves')];
  expect(compareTests(before, after).namesMayVary).toBe(true);
  expect(lostOf(before, after, [], run('greets owl', 'parts'))).toEqual(['gone parts']);
});

test('past the bound on what is compared, a renamed test counts as gone', () => {
  const names = (prefix) => Array.from({ length: 60 }, (_, i) => `${prefix}${'x'.repeat(i)}`);
  const file = (prefix, lines) =>
    names(prefix)
      .map((name, i) => js(name, `${'one + '.repeat(100)}value${i};\n  `.repeat(lines)))
      .join('');
  const lostWith = (lines) =>
    lostOf(run(...names('a')), run(...names('b')), edit('a.test.js', file('a', lines), file('b', lines)));
  expect(lostWith(1)).toEqual([]);
  expect(lostWith(20)).not.toEqual([]);
});
