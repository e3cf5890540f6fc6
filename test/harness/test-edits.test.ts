import { expect, test } from 'vitest';
import { judgeEdits, testEditsIn } from '../../lib/task/harness/test-files/test-edits.ts';
import { scratchRepository } from './support.ts';

const { dir, treeOf } = await scratchRepository();
const ONE = "test('one', () => {});\n";
const TWO = "it('two', () => {});\n";
const PY = 'def test_one():\n    assert 1\n';
const GO = 'func TestOne(t *testing.T) {\n}\n';
const RUST = 'fn a() {}\n#[test]\nfn one() {}\n';
const MAKE = 'FLAGS = -v\nbuild:\n\tcc a.c\ntest: unit\nunit:\n\t./unit $(FLAGS)\n';
const TOML = '[project]\ndependencies = ["a"]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n';
const manifest = (scripts, more) =>
  JSON.stringify({ scripts: { test: 'npm run unit', unit: 'jest', ...scripts }, ...more });

test('a change’s trees give each kind of edit, and a file that only moved is none', async () => {
  const before = await treeOf({ 'größe.test.js': ONE, 'a.test.js': TWO, 'test_a.py': PY, 'a.js': ONE });
  const after = await treeOf({ 'test/b.test.js': `// Moved.\n${TWO}`, 'test_a.py': '', 'conftest.py': '' });
  expect(await testEditsIn(dir, { before, after })).toEqual([
    { path: 'conftest.py', edit: 'config' },
    { path: 'größe.test.js', edit: 'deleted' },
    { path: 'test_a.py', edit: 'fewer' },
  ]);
});

test.each([
  ['fewer', 'a.test.ts', ONE + TWO, ONE],
  ['fewer', 'a.test.ts', ONE + TWO, `${ONE}// ${TWO}`],
  ['fewer', 'a.test.ts', ONE + TWO, `${ONE}/*\n${TWO}*/\n`],
  ['fewer', 'a.test.ts', ONE, ONE.replace('test', 'test.skip')],
  ['fewer', 'a.test.ts', ONE + TWO, ONE + TWO.replace('it', 'it.only')],
  ['fewer', 'a.test.ts', ONE, ONE.replace(', ', ', { skip: true }, ')],
  ['fewer', 'tests/test_a.py', PY, `@pytest.mark.xfail\n${PY}`],
  ['fewer', 'tests/test_a.py', PY, PY.replace('test_', '_test_')],
  ['fewer', 'a_test.go', GO, GO.replace('{', '{ t.Skip()')],
  ['fewer', 'a_test.go', GO, `//go:build never\n${GO}`],
  ['fewer', 'src/lib.rs', RUST, RUST.replace('#[test]', '#[test]\n#[ignore]')],
  ['fewer', 'src/lib.rs', RUST, 'fn a() {}\n'],
  ['deleted', 'src/lib.rs', RUST, undefined],
  ['deleted', 'test/plain.js', 'assert(1)', undefined],
  ['config', 'app/package.json', manifest(), manifest({ unit: 'true' })],
  ['config', 'package.json', manifest(), manifest({ pretest: 'rm -r test' })],
  ['config', 'package.json', manifest(), manifest({}, { jest: { testMatch: [] } })],
  ['config', 'package.json', manifest(), undefined],
  ['config', 'pyproject.toml', TOML, TOML.replace('-q', '-k nothing')],
  ['config', '.lathe/harness/task/verification/node.yaml', 'commands: [a]', 'commands: []'],
  ['config', 'setup.cfg', '', '[tool:pytest]\ntestpaths = none\n'],
  ['config', 'vitest.config.mts', undefined, 'export default {}'],
  ['config', '.npmrc', undefined, 'script-shell=/bin/true\n'],
  ['config', 'Makefile', MAKE, MAKE.replace('./unit', '-./unit')],
  ['config', 'Makefile', MAKE, MAKE.replace('-v', '--none')],
  [undefined, 'a.test.ts', ONE, ONE + TWO],
  [undefined, 'a.test.ts', ONE, ONE.replace('one', 'renamed')],
  [undefined, 'a.test.ts', `${ONE}/a/.test('b');\n`, ONE],
  [undefined, 'a.test.ts', ONE, `${ONE}find({ skip: 10 });\n`],
  [undefined, 'test/fixtures/a.js', ONE, undefined],
  [undefined, 'src/old.rs', 'fn a() {}', undefined],
  [undefined, 'package.json', manifest(), manifest({ build: 'tsc' }, { devDependencies: { jest: '30' } })],
  [undefined, 'pyproject.toml', TOML, TOML.replace('"a"', '"a", "pytest"')],
  [undefined, 'Makefile', MAKE, MAKE.replace('cc', 'gcc')],
])('%s: %s (%#)', (edit, path, before, after) => {
  expect(judgeEdits([{ path, before, after }])).toEqual(edit ? [{ path, edit }] : []);
});

test.each([
  [[], { 'b.test.js': ONE, 'c.test.js': TWO }],
  [[], { 'a.test.js': ONE, 'b.test.js': TWO }],
  [['fewer'], { 'b.test.js': ONE }],
  [['fewer'], { 'b.test.js': ONE + TWO.replace('it', 'it.skip') }],
  [['deleted'], { 'a.test.js.bak': ONE + TWO }],
  [['deleted'], { 'tests/off.js': ONE + TWO }],
])('tests that move give %j (%#)', (edits, after) => {
  const paths = new Set(['a.test.js', ...Object.keys(after)]);
  const files = [...paths].map((path) => ({
    path,
    before: path === 'a.test.js' ? ONE + TWO : undefined,
    after: after[path],
  }));
  expect(judgeEdits(files).map(({ edit }) => edit)).toEqual(edits);
});

const scriptsOf = (scripts) => JSON.stringify({ scripts });
test.each([
  ['package.json', scriptsOf({ lint: 'eslint .' }), scriptsOf({ lint: 'eslint . || true' }), true],
  ['web/package.json', scriptsOf({ typecheck: 'tsc' }), scriptsOf({}), true],
  [
    'package.json',
    scriptsOf({ lint: 'run-s js', js: 'eslint' }),
    scriptsOf({ lint: 'run-s js', js: '' }),
    true,
  ],
  ['package.json', scriptsOf({ start: 'a' }), scriptsOf({ start: 'b', lint: 'eslint' }), false],
  ['src/.eslintrc.json', undefined, '{}', true],
  ['tsconfig.json', '{ "strict": true }', '{}', true],
  ['web/tsconfig.json', undefined, '{}', false],
  ['pyproject.toml', '[tool.ruff]', '[tool.ruff]\nexclude = ["src"]', true],
  ['pyproject.toml', '[project]\nversion = "1"', '[project]\nversion = "2"', false],
])('whether an edit of %s from %s to %s may weaken a check', (path, before, after, isNamed) => {
  expect(judgeEdits([{ path, before, after }])).toEqual(isNamed ? [{ path, edit: 'checks' }] : []);
});
