import { expect, test } from 'vitest';
import { findProjects } from '../../lib/task/projects/find-projects.ts';
import { programNamed } from '../../lib/task/toolchains/programs.ts';
import { bestOf, fits, NONE, nearestOf, rangeOf, runnableOn } from '../../lib/task/toolchains/ranges.ts';
import { wantedBy } from '../../lib/task/toolchains/wants.ts';
import { manifestsOf } from '../projects/support.ts';

const pkg = (more = {}) => JSON.stringify({ scripts: { test: 'node --test' }, ...more });
const NODE = { 'package.json': pkg() };
const PYTHON = { 'test_a.py': '' };
const GO = { 'a_test.go': '' };

function wanted(files, policy = {}) {
  const manifests = manifestsOf(files);
  const settings = { setup: 'auto', verify: 'auto', tools: {}, ...policy };
  return wantedBy(settings, manifests, findProjects(manifests).projects);
}
const wantOf = (name, files, { folder = '', ...policy } = {}) =>
  wanted(files, policy).wants.find((want) => want.name === name && want.folder === folder);

test.each([
  ['node', 'v22', '22.9.0', '23.0.0'],
  ['node', 'V22.14.0', '22.14.0', '22.14.1'],
  ['node', '20.x', '20.1.0', '21.0.0'],
  ['node', 'lts/*', '24.1.0', '25.0.0'],
  ['node', 'lts/Jod', '22.1.0', '24.0.0'],
  ['node', '>=18 <23 || 24', '24.2.0', '23.1.0'],
  ['node', '>= 18.17', '18.17.0', '18.16.0'],
  ['node', '^20.19.0 || >=22.12.0', '22.12.0', '22.11.0'],
  ['pnpm', '9.1.0+sha512.abc', '9.1.0', '9.2.0'],
  ['python', '3.10', '3.10.4', '3.1.0'],
  ['python', 'cpython@3.12', '3.12.1', '3.13.0'],
  ['python', '~=3.11', '3.13.0', '3.10.9'],
  ['python', '~=3.11.2', '3.11.9', '3.12.0'],
  ['python', '>=3.9, !=3.10.*, <4', '3.11.0', '3.10.3'],
  ['python', '>3.8', '3.8.1', '3.8.0'],
  ['python', '==3.12.*', '3.12.4', '3.13.0'],
  ['python', '^3.9', '3.13.0', '3.8.0'],
  ['ruby', 'ruby-3.3.0p0', '3.3.0', '3.3.1'],
  ['ruby', '~> 3.2', '3.4.0', '4.0.0'],
  ['go', 'go1.22', '1.22.5', '1.23.0'],
  ['rust', '1.80.0-x86_64-unknown-linux-gnu', '1.80.0', '1.81.0'],
  ['java', 'temurin-21.0.2+13', '21.0.2', '21.0.3'],
  ['java', 'openjdk64-17', '17.0.5.8', '21'],
  ['java', '21.0.2-tem', '21.0.2', '17.0.2'],
  ['java', '1.8', '8.0.412', '11.0.1'],
])('%s %s allows %s and not %s', (name, text, inside, outside) => {
  const range = rangeOf(text, programNamed(name));
  expect([fits(inside, range), fits(outside, range)]).toEqual([true, false]);
});

test.each([
  ['stable', '*'],
  ['nightly-2026-01-01', NONE],
  ['my-own-env', undefined],
  ['other::rust', undefined],
  ['https://example.com/rust-1.80.conda', undefined],
  ['1.80 --channel other', undefined],
  ['1||'.repeat(41), undefined],
])('%s is %s', (text, range) => {
  expect(rangeOf(text, programNamed('rust'))).toBe(range);
});

test.each([
  ['node', '.nvmrc', '# ours\r\n v22 # LTS\r\n', 'v22', NODE],
  ['node', '.node-version', '22.1.0', '22.1.0', NODE],
  ['node', 'package.json', pkg({ engines: { node: '>=22' } }), '>=22'],
  ['node', 'package.json', pkg({ engines: { node: '>=18' }, volta: { node: '22.1.0' } }), '22.1.0'],
  ['node', 'package.json', pkg({ devEngines: { runtime: [{ name: 'node', version: '^24' }] } }), '^24'],
  ['node', '.tool-versions', 'terraform 1.5\r\nnodejs   22.1.0 20.0.0 # both\r\n', '22.1.0', NODE],
  ['node', 'mise.toml', '[tools]\nnode = ["22", "20"]', '22', NODE],
  ['node', '.config/mise.toml', '[tools]\n"core:node" = { version = "lts" }', 'lts', NODE],
  [
    'pnpm',
    'package.json',
    pkg({ packageManager: 'pnpm@9.1.0+sha512.abc' }),
    '9.1.0',
    { 'pnpm-lock.yaml': '' },
  ],
  ['pnpm', 'pnpm-lock.yaml', "lockfileVersion: '6.0'\r\n", '8', NODE],
  ['yarn', 'yarn.lock', '# yarn lockfile v1', '1', NODE],
  ['node', 'package.json', pkg({ packageManager: 'pnpm@11.3.0' }), '>=22.13', {}],
  ['node', '.tool-versions', 'pnpm 11.3.0', '>=22.13', { ...NODE, 'pnpm-lock.yaml': '' }],
  ['yarn', 'yarn.lock', '__metadata:\n  version: 6\n', '3', NODE],
  ['bun', '.bun-version', '1.3.11\n', '1.3.11', { ...NODE, 'bun.lock': '' }],
  ['python', '.python-version', '3.12.1\n3.11\n', '3.12.1', PYTHON],
  ['python', 'pyproject.toml', '[project]\nrequires-python = ">=3.12"', '>=3.12', PYTHON],
  ['python', 'setup.cfg', '[options]\r\npython_requires = >=3.9\r\n', '>=3.9', PYTHON],
  ['go', 'go.mod', 'module m\ngo 1.22\n', '>=1.22', GO],
  ['go', 'go.mod', 'module m\r\ngo 1.22\r\ntoolchain go1.23.4\r\n', '>=1.23.4', GO],
  ['rust', 'rust-toolchain.toml', '[toolchain]\nchannel = "1.80"', '1.80', { 'Cargo.toml': '[package]' }],
  ['rust', 'rust-toolchain', 'stable\n', 'stable', { 'Cargo.toml': '[package]' }],
  ['rust', 'Cargo.toml', '[package]\nrust-version = "1.74"', '>=1.74'],
  ['java', '.java-version', '21\n', '21', { 'pom.xml': '<project/>', 'src/test/java/ATest.java': '' }],
  [
    'java',
    '.sdkmanrc',
    '# x\njava=21.0.2-tem\n',
    '21.0.2-tem',
    { 'pom.xml': '<project/>', 'src/test/java/ATest.java': '' },
  ],
  ['ruby', '.ruby-version', 'ruby-3.3.6\n', 'ruby-3.3.6', { Gemfile: "gem 'rspec'", 'spec/a_spec.rb': '' }],
])('%s comes from %s: %j', (name, file, text, version, others = {}) => {
  expect(wantOf(name, { ...others, [file]: text }).asked).toEqual({ version, file });
});

test("Yarn 1 starts a repository's own Yarn, and no file is said to ask for it", () => {
  const files = { 'package.json': pkg({ packageManager: 'yarn@4.5.0' }), '.yarnrc.yml': 'yarnPath: y.cjs' };
  const { range, asked } = wantOf('yarn', files);
  expect([fits('1.22.22', range), asked]).toEqual([true, undefined]);
});

test('a pin wins over a limit, which narrows it unless it contradicts it', () => {
  const want = (node) => wantOf('node', { '.nvmrc': '22', 'package.json': pkg({ engines: { node } }) });
  const allowed = ({ range }) => ['22.1.0', '22.13.0', '24.0.0'].filter((version) => fits(version, range));
  expect(want('>=22.12').asked.file).toBe('.nvmrc');
  expect([allowed(want('>=22.12')), allowed(want('>=24'))]).toEqual([['22.13.0'], ['22.1.0', '22.13.0']]);
});

test('each project goes by the nearest file that it can run on, and the policy wins over all', () => {
  const files = {
    '.nvmrc': '22',
    ...{ 'a/package.json': pkg({ engines: { node: '>=18' } }) },
    ...{ 'b/package.json': pkg({ engines: { node: '>=24' } }) },
    ...{ 'c/package.json': pkg(), 'c/.nvmrc': '20' },
  };
  const sources = (tools) =>
    ['a', 'b', 'c'].map((folder) => wantOf('node', files, { folder, tools }).asked.file);
  expect(sources({})).toEqual(['.nvmrc', 'b/package.json', 'c/.nvmrc']);
  expect(new Set(sources({ nodejs: '26' }))).toEqual(new Set(['.github/lathe.yml']));
});

test('a manager in the policy does not give the root another Node than its only project has', () => {
  const files = { 'web/package.json': pkg(), 'web/pnpm-lock.yaml': '', 'web/.nvmrc': '22' };
  const { wants } = wanted(files, { tools: { pnpm: '9' } });
  expect(wants.map(({ folder, name, asked }) => `${folder} ${name} ${asked.version}`)).toEqual([
    'web node 22',
    'web pnpm 9',
  ]);
});

test('only what Lathe’s own commands and the policy need is required, and what it cannot use is named', () => {
  const files = { ...NODE, '.nvmrc': 'ours', '.tool-versions': 'nodejs 22\nterraform 1.5\njust 1.40.0' };
  const needs = (policy) =>
    wanted(files, policy).wants.map(({ name, isRequired }) => name + (isRequired ? '!' : ''));
  expect(needs()).toEqual(['node!', 'npm!', 'just']);
  expect(needs({ verify: ['A=1 make check && go vet'], tools: { cmake: '3' } })).toEqual([
    ...['node', 'just', 'cmake!', 'make', 'go', 'cc'],
  ]);
  expect(wanted(files).ignored.map(({ program, file }) => [program, file])).toEqual([
    ['node', '.nvmrc'],
    ['terraform', '.tool-versions'],
  ]);
});

test.each([
  ['pnpm', '*', '16.20.2', '8.15.9'],
  ['pnpm', '>=9', '20.20.2', '10.30.0'],
  ['pnpm', '>=11', '20.20.2', '11.3.0'],
  ['npm', '>=11', '20.20.2', '11.3.0'],
  ['npm', '>=11', '24.16.0', '12.0.0'],
])('of %s %s, Node %s gets %s', (name, range, node, version) => {
  const program = programNamed(name);
  const offered = ['8.15.9', '9.15.0', '10.30.0', '11.3.0', '12.0.0'];
  expect(bestOf(offered, runnableOn(node, range, program), program)).toBe(version);
});

test.each([
  ['binding.gyp', '{}', true],
  ['package.json', pkg({ dependencies: { 'better-sqlite3': '^12.0.0' } }), true],
  ['package-lock.json', '{\n  "node_modules/nan": {\n', true],
  ['pnpm-lock.yaml', "packages:\n  '@mapbox/node-pre-gyp@1.0.11':\n", true],
  ['yarn.lock', 'addon@^1:\n  dependencies:\n    bindings "^1.5.0"\n', true],
  ['bun.lock', '{\n  "prebuild-install": ["prebuild-install@7.1.3"', true],
  ['package-lock.json', '{\n  "node_modules/is-nan": {\n  "node_modules/nanoid": {', false],
])('with %s as %j, a compiler is wanted and never required: %s', (file, text, isWanted) => {
  const { wants } = wanted({ ...NODE, [file]: text });
  const optional = wants.filter(({ isRequired }) => !isRequired).map(({ name }) => name);
  expect(optional).toEqual(isWanted ? ['cc', 'make', 'python'] : []);
});

const OFFERED =
  '16.20.2 22.9.0 22.11.0 22.22.3 24.9.0 24.16.0 25.8.2 27.0.0 27.1.0 28.0.0 28.1.0rc1 --x'.split(' ');

test.each([
  ['>=18', '24.16.0'],
  ['22', '22.22.3'],
  ['>=27', '27.1.0'],
  ['<18', '16.20.2'],
  ['22.10.0', undefined, '22.11.0'],
  ['22.30', undefined, '22.22.3'],
  ['23.1.0', undefined, undefined],
  ['>=29', undefined, undefined],
])('for Node %s, %s is installed, or else %s', (range, best, nearest) => {
  const node = programNamed('node');
  expect(bestOf(OFFERED, range, node)).toBe(best);
  if (!best) expect(nearestOf(OFFERED, range, node)).toBe(nearest);
});

const ciOn = (lines) => ({
  '.github/workflows/ci.yml': `on: push\njobs:\n  a:\n    ${lines.join('\n    ')}\n`,
});

test.each([
  ['>=24', { ...NODE, ...ciOn(['node-version: 24 # was 18']) }],
  ['>=20', { ...NODE, ...ciOn(["node: ['22.x', '20.11', lts/*]", `node-version: \${{ matrix.node }}`]) }],
  [
    '>=22',
    { 'package.json': pkg({ engines: { node: '>=12' } }), ...ciOn(['node-version:', '- 24', '- 22']) },
  ],
  ['18', { ...NODE, '.nvmrc': '18', ...ciOn(['node-version: 24']) }],
])("CI's oldest Node is a minimum, unless one is pinned: %s", (version, files) => {
  expect(wantOf('node', files).asked.version).toBe(version);
});
