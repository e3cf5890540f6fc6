import { expect, test } from 'vitest';
import { checksOf, commandsOf, installPlanOf } from './support.ts';

const pkg = (scripts, more = {}) => JSON.stringify({ scripts, dependencies: { a: '1' }, ...more });
const ALL = {
  lint: 'eslint',
  'format:check': 'prettier -c .',
  'type-check': 'tsc',
  test: 'vitest',
  build: 'tsc',
};
const WORKSPACE = { 'package.json': pkg({}, { workspaces: ['p/*'] }), 'p/a/package.json': pkg(ALL) };

test.each([
  [
    ['npm run build', 'npm test', 'npm run type-check', 'npm run lint', 'npm run format:check'],
    { 'package.json': pkg(ALL) },
  ],
  [
    ['npm run build', 'npm test'],
    {
      'package.json': pkg({
        ...ALL,
        test: 'npm run all && mocha build',
        all: 'run-s lint type-check',
        pretest: 'yarn format:check',
      }),
    },
  ],
  [['npm run test:unit'], { 'package.json': pkg({ test: 'playwright test', 'test:unit': 'vitest' }) }],
  [
    ['npm run test:unit --workspaces --if-present'],
    {
      'package.json': pkg({ test: 'npm test --workspaces' }, { workspaces: ['p/*'] }),
      'p/a/package.json': pkg({ test: 'run-s test:unit e2e', 'test:unit': 'vitest', e2e: 'playwright test' }),
    },
  ],
  [
    ['npm run test:ci'],
    { 'package.json': pkg({ build: 'tsc -w', test: 'jest --watchAll', 'test:ci': 'jest --watchAll=false' }) },
  ],
  [
    ['npm run tests-only', 'npm run lint'],
    {
      'package.json': pkg({
        pretest: 'npm run lint',
        test: 'npm run tests-only',
        'tests-only': 'tape',
        lint: 'eslint',
      }),
    },
  ],
  [
    ['npm test'],
    { 'package.json': pkg({ test: 'mocha', 'test-ci': 'nyc mocha', check: 'tsc && npm test' }) },
  ],
  [['npm test', 'npm run check'], { 'package.json': pkg({ test: 'vitest', check: 'svelte-check' }) }],
  [['bun run test'], { 'package.json': pkg({ test: 'vitest' }), 'bun.lock': '' }],
  [['bun test'], { 'package.json': pkg({}), 'bun.lockb': '', 'src/a.test.ts': '' }],
  [[], { 'package.json': pkg({}), 'bun.lock': '' }],
  [
    ['cd p/a && npm test'],
    {
      ...WORKSPACE,
      'p/a/package.json': pkg({ test: 'jest' }),
      'p/b/package.json': pkg({ test: 'echo "Error: no test specified" && exit 1' }),
    },
  ],
  [
    ['cd p/a && npm test', 'cd p/b && npm run test:unit'],
    {
      ...WORKSPACE,
      'p/a/package.json': pkg({ test: 'jest' }),
      'p/b/package.json': pkg({ 'test:unit': 'jest' }),
    },
  ],
])('%j are the checks (%#)', (lines, files) => {
  expect(commandsOf(files)).toEqual(lines);
});

test("a workspace's members are checked where the root has no script of that kind", () => {
  const files = { ...WORKSPACE, 'package.json': pkg({ lint: 'biome ci' }, { workspaces: ['p/*'] }) };
  expect(commandsOf(files).slice(0, 4)).toEqual([
    'npm run build --workspaces --if-present',
    'npm test --workspaces --if-present',
    'npm run type-check --workspaces --if-present',
    'npm run lint',
  ]);
});

test('tests that need a browser wait for a setup that can install one', () => {
  const files = { 'package.json': pkg({ test: 'bunx playwright test' }) };
  expect(checksOf([files])).toMatchObject({
    commands: [],
    leftOut: [{ run: 'npm test', needs: 'a browser' }],
  });
  expect(checksOf([files], { setup: ['npx playwright install'] }).commands).toMatchObject([
    { run: 'npm test' },
  ]);
});

test.each([
  ['bun install --frozen-lockfile', { 'bun.lock': '', 'package-lock.json': '' }],
  ['bun install --no-save', { 'bunfig.toml': '' }],
])('Bun installs with `%s`', (line, files) => {
  expect(installPlanOf({ 'package.json': pkg({}), ...files }).commands).toContain(line);
});

test.each([
  ['npm install --legacy-peer-deps', 'npm install --no-audit --legacy-peer-deps && npm test', {}],
  ['npm ci --force', 'npm ci --force', { 'package-lock.json': '' }],
  ['npm install', 'npm install --force --global npm && npm cache clean --force', {}],
  ['yarn install --frozen-lockfile --ignore-engines', 'yarn --ignore-engines', { 'yarn.lock': '# v1' }],
])('setup is `%s` where CI runs `%s`', (line, run, files) => {
  const workflow = `on: push\njobs:\n  a:\n    steps:\n      - run: ${run}\n`;
  const plan = installPlanOf({ 'package.json': pkg({}), '.github/workflows/ci.yml': workflow, ...files });
  expect(plan.commands).toEqual([line]);
});

test('packages that Lerna bootstraps are one project, and setup does that', () => {
  const files = {
    'package.json': pkg({ bootstrap: 'lerna bootstrap', test: 'lerna run test' }),
    'lerna.json': '{"npmClient":"yarn"}',
    'packages/a/package.json': pkg({ test: 'tape' }),
  };
  expect(installPlanOf(files)).toMatchObject({
    commands: ['npm install', 'node_modules/.bin/lerna bootstrap'],
    projects: [{ tools: ['node', 'npm', 'yarn'] }],
  });
});
