import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { ranNoTests } from '../../lib/task/checks/check.ts';
import { checksOf, commandsOf } from './support.ts';

const json = JSON.stringify;
const TESTED = json({ scripts: { test: 'node --test' } });
const PLACEHOLDER = { test: 'echo "Error: no test specified" && exit 1' };
const MONOREPO = {
  'package.json': json({ workspaces: ['./packages/*/'], scripts: PLACEHOLDER }),
  'packages/a/package.json': TESTED,
};

test.each([
  [['npm test'], { 'package.json': TESTED }],
  [['pnpm test'], { 'package.json': TESTED, 'pnpm-lock.yaml': '' }],
  [['yarn test'], { 'package.json': TESTED, 'yarn.lock': '' }],
  [
    ['pnpm test'],
    { 'package.json': json({ ...JSON.parse(TESTED), packageManager: 'pnpm@9.0.0' }), 'yarn.lock': '' },
  ],
  [['npm test --workspaces --if-present'], MONOREPO],
  [['npm test --workspaces --if-present'], { ...MONOREPO, 'yarn.lock': '' }],
  [['yarn workspaces foreach --all run test'], { ...MONOREPO, 'yarn.lock': '', '.yarnrc.yml': '' }],
  [
    ['pnpm --recursive --if-present run test'],
    { ...MONOREPO, 'pnpm-workspace.yaml': 'packages: ["packages/**"]' },
  ],
  [
    ['cd packages/a && npm test'],
    { ...MONOREPO, 'pnpm-workspace.yaml': 'packages: ["packages/*", "!packages/a"]' },
  ],
  [[], { 'package.json': json({ scripts: PLACEHOLDER }), 'examples/a/package.json': TESTED }],
  [[], { 'package.json': '{ broken' }],
  [
    [`cd ${'a'.repeat(99)} && npm test`],
    {
      'package.json': json({ workspaces: [`${'*a'.repeat(30)}b`, '[z-a', '(\\'] }),
      [`${'a'.repeat(99)}/package.json`]: TESTED,
    },
  ],
  [[], { 'README.md': '', 'vendor/go.mod': '', 'vendor/a_test.go': '' }],
  [
    ['go build -o /dev/null ./...', 'go test ./...', 'cargo test --workspace --offline --no-fail-fast'],
    { 'go.mod': '', 'a/a_test.go': '', 'Cargo.toml': '' },
  ],
])('%j is what there is to run (%#)', (commands, files) => {
  expect(commandsOf(files)).toEqual(commands);
});

test('an agent cannot dodge a command by deleting a file, and the final tree picks the package manager', () => {
  const head = { 'package.json': TESTED, 'yarn.lock': '' };
  expect(commandsOf(head, { 'a.js': '' })).toEqual(['yarn test']);
  expect(commandsOf(head, { 'package.json': '{}' })).toEqual(['yarn test']);
  expect(commandsOf({ 'a.js': '' }, head)).toEqual(['yarn test']);
  expect(commandsOf(head, { 'package.json': TESTED, 'pnpm-lock.yaml': '' })).toEqual(['pnpm test']);
});

const PROSE = { id: 'prose', if: {}, only_changed: ['*.md', '/docs/'], commands: [{ run: 'vale', if: {} }] };

test.each([
  [
    ['npm test', 'vale'],
    ['README.md', 'docs/guide/shot.png'],
  ],
  [['npm test'], undefined],
  [['npm test'], ['README.md', 'a.md/run.js']],
])(
  '%j run for a patch of %j, since `only_changed` adds a profile and displaces nothing',
  (lines, changed) => {
    const { commands } = checksOf([{ 'package.json': TESTED }], { profiles: [PROSE], changed });
    expect(commands.map(({ run }) => run)).toEqual(lines);
  },
);

test("a profile with an ecosystem's id takes the place of its checks, and any profile that of `make test`", () => {
  const files = { 'web/package.json': TESTED, 'Cargo.toml': '' };
  const profile = (id, ...lines) => ({ id, if: {}, commands: lines.map((run) => ({ run, if: {} })) });
  const linesWith = (tree, ...profiles) => checksOf([tree], { profiles }).commands.map(({ run }) => run);
  expect(linesWith(files, profile('node', 'node --test'), profile('rust'))).toEqual(['node --test']);
  expect(linesWith({ Makefile: 'test:' }, profile('c', 'make check'))).toEqual(['make check']);
});

const node = (script) => ({ 'package.json': json({ scripts: { test: script } }) });
const unit = (body) =>
  `import unittest\nimport mean\nclass T(unittest.TestCase):\n  ${body}\n  def test_a(self): assert mean.OK\n`;
const python = (path, body = 'pass', module = 'OK = True') => ({ [path]: unit(body), 'mean.py': module });
/** As if pytest were not installed. */
const WITHOUT_PYTEST = { 'pytest.py': 'raise ImportError' };

test('unittest has run nothing, however long that took', () => {
  const [check] = checksOf([python('test_mean.py')]).commands;
  const outputs = ['Ran 0 tests in 0.013s\n\nOK', 'Ran 10 tests in 0.000s\n\nOK'];
  expect(outputs.map((output) => ranNoTests(check, output))).toEqual([true, false]);
});

test.each([
  ['empty', node('node --test')],
  ['failed', { ...node('node run.js'), 'run.js': 'console.log("# tests 0"); process.exit(1)' }],
  ['failed', node('node --test && false')],
  ['failed', { ...node('node --test'), 'a.test.js': 'throw 1' }],
  ['passed', { ...MONOREPO, 'packages/b/package.json': '{"name":"b"}', 'packages/a/a.test.js': '' }],
  ...[{}, WITHOUT_PYTEST].flatMap((pytest) => [
    ['passed', { ...pytest, ...python('tests/test_mean.py') }],
    ['empty', { ...pytest, 'test_mean.py': '' }],
    ['failed', { ...pytest, ...python('test_mean.py'), 'test_plain.py': 'def test_b(): assert False\n' }],
    ['failed', { ...pytest, ...python('test_mean.py', 'pass', 'raise SystemExit(1)') }],
    ['failed', { ...pytest, ...python('test/test_mean.py', 'setUpClass = classmethod(lambda _: 1 / 0)') }],
  ]),
])('the real runner’s output reads as %s (%#)', async (expected, files) => {
  const cwd = await mkdtemp(join(tmpdir(), 'lathe-checks-'));
  onTestFinished(() => rm(cwd, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await writeFile(join(cwd, path), content);
  }
  const [check] = checksOf([files]).commands;
  const env = { PATH: process.env.PATH, HOME: cwd, npm_config_update_notifier: 'false' };
  const { all, failed } = await execa('sh', ['-c', check.run], {
    cwd,
    env,
    extendEnv: false,
    all: true,
    reject: false,
  });
  expect(ranNoTests(check, all) ? 'empty' : failed ? 'failed' : 'passed', all).toBe(expected);
});
