import { expect, test } from 'vitest';
import { wantedBy } from '../../lib/task/toolchains/wants.ts';
import { ciRunning, commandsOf, installPlanOf, manifestsOf } from './support.ts';

const module = (folder = '', text = 'module m\n') => ({
  [`${folder}go.mod`]: text,
  [`${folder}a_test.go`]: '',
});
const NEEDY = 'module m\nrequire (\n\ta v1.0.0\n)';
const checks = (packages = './...', prefix = '') => [
  `${prefix}go build -o /dev/null ${packages}`,
  `${prefix}go test ${packages}`,
];

test.each([
  [[], module()],
  [[], { ...module('', NEEDY), 'vendor/modules.txt': '' }],
  [['go mod download'], module('', NEEDY)],
  [['go mod download'], { 'go.work': 'use ./a', ...module('a/', NEEDY) }],
])('setup is %j (%#)', (commands, files) => {
  expect(installPlanOf(files).commands).toEqual(commands);
});

test.each([
  ['a module', module(), checks()],
  ['a module with no tests', { 'go.mod': '', 'main.go': '', 'testdata/a_test.go': '' }, checks().slice(0, 1)],
  ['a module that pins tools', { 'hack/go.mod': NEEDY, 'hack/tools.go': '' }, []],
  ['a module within one with no code', { 'go.mod': '', ...module('v2/') }, checks('./...', 'cd v2 && ')],
  [
    'a workspace, and a module that it does not list',
    {
      'go.work': 'go 1.22\r\nuse (\r\n\t.\r\n\t"./a" // not ./b\r\n\t../gone\r\n)\r\nreplace x => ./b\r\n',
      ...{ ...module(), ...module('a/'), ...module('b/') },
    },
    [...checks('./... ./a/...'), ...checks('./...', 'cd b && GOWORK=off ')],
  ],
])('the checks of %s', (_, files, commands) => {
  expect(commandsOf(files).toSorted()).toEqual(commands.toSorted());
});

test.each([
  [['go vet ./...'], ciRunning('go vet ./...')],
  [['! gofmt -l . | grep -v -e vendor/ -e testdata/'], ciRunning('test -z "$(gofmt -s -l .)"')],
  [['golangci-lint run ./...'], { ...ciRunning('golangci-lint run'), '.golangci.yml': 'version: "2"' }],
  [[], { ...ciRunning('golangci-lint run'), '.golangci.yml': 'linters: {}' }],
  [[], { ...ciRunning('gofmt -w .'), '.golangci.yml': 'version: "2"', Makefile: 'vet:\n\tgo vet' }],
])('%j are the linters that CI runs (%#)', (lines, files) => {
  expect(commandsOf({ ...module(), ...files })).toEqual([...checks(), ...lines]);
});

test('Go fetches no other release of itself', () => {
  const { env } = installPlanOf(module()).commandEnv({ workspace: '/w', home: '/h' });
  expect(env.GOTOOLCHAIN).toBe('local');
});

test('golangci-lint is there from the start if it can be had, and no run stops for it', () => {
  const files = { ...module(), ...ciRunning('golangci-lint run'), '.golangci.yml': 'version: "2"' };
  const policy = { setup: 'auto', verify: 'auto', tools: {} };
  const { wants } = wantedBy(policy, manifestsOf(files), installPlanOf(files).projects);
  expect(wants).toContainEqual(expect.objectContaining({ name: 'golangci-lint', isRequired: false }));
});
