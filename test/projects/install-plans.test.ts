import { expect, test } from 'vitest';
import { installPlanOf as installPlan } from './support.ts';

const pkg = (more = {}) => ({ 'package.json': JSON.stringify({ dependencies: { a: '1' }, ...more }) });

test.each([
  ['no manifest', { 'a.txt': '', 'examples/package.json': pkg()['package.json'] }],
  ['a package with no dependencies', { 'package.json': '{"scripts":{"test":"node --test"}}' }],
])('nothing to install: %s', (_, files) => {
  expect(installPlan(files)).toMatchObject({ commands: [], tools: [] });
});

test.each([
  [pkg(), ['npm install']],
  [{ 'package.json': '{ broken' }, ['npm install']],
  [{ 'package.json': '{"workspaces":["packages/*"]}', 'package-lock.json': '' }, ['npm ci']],
  [{ 'package.json': '{}', 'pnpm-workspace.yaml': '' }, ['pnpm install --no-frozen-lockfile']],
  [{ ...pkg(), 'pnpm-lock.yaml': '' }, ['pnpm install --frozen-lockfile']],
  [{ ...pkg({ packageManager: 'npm@10.0.0' }), 'yarn.lock': '' }, ['npm install']],
  [{ ...pkg(), 'yarn.lock': '# yarn lockfile v1' }, ['yarn install --frozen-lockfile']],
  [pkg({ packageManager: 'yarn@1.22.22' }), ['yarn install --pure-lockfile']],
  [pkg({ packageManager: 'yarn@4.1.0+sha512.abc' }), ['yarn install --no-immutable']],
  [{ ...pkg(), 'yarn.lock': '__metadata:\n  version: 6\n' }, ['yarn install --immutable']],
  [
    { ...pkg(), 'yarn.lock': '__metadata:\n  version: 8\n', '.yarnrc.yml': 'yarnPath: y.cjs' },
    ['yarn install --immutable'],
  ],
  [
    { ...pkg(), 'go.mod': 'require (\n)', 'Cargo.toml': '[workspace]' },
    ['npm install', 'go mod download', 'cargo fetch'],
  ],
])('auto for %j', (files, commands) => {
  expect(installPlan(files).commands).toEqual(commands);
});

test('the result depends on manifests, local packages and what install scripts name, and on no other file', () => {
  const inputs = {
    ...pkg({ dependencies: { a: 'file:./local' }, scripts: { postinstall: 'node ./fix.js' } }),
    ...{
      'packages/b/package.json': '{}',
      '.npmrc': '',
      'patches/a.patch': '',
      'local/a.js': '',
      'fix.js': '',
    },
    ...{ 'requirements.txt': '-r deps/base.in\n-e .', 'deps/base.in': '' },
  };
  expect(installPlan({ ...inputs, 'src/a.js': '', 'localised.js': '', 'go.sum': '' }).inputs).toEqual(
    Object.keys(inputs),
  );
});

test("a repository's own commands depend on every manifest and on the files that they name", () => {
  const files = { 'web/package.json': '{}', Makefile: '', 'tools/get.sh': '', 'src/a.c': '' };
  expect(installPlan(files, ['sh "./tools/get.sh" src', 'later'])).toMatchObject({
    inputs: ['web/package.json', 'Makefile', 'tools/get.sh'],
    tools: ['sh'],
  });
  expect(installPlan(files, ['A=1 make']).tools).toEqual([]);
  expect(installPlan(pkg(), [])).toMatchObject({
    commands: [],
    artifacts: expect.arrayContaining(['node_modules/']),
  });
});
