import { expect, test } from 'vitest';
import { findProjects } from '../../lib/task/projects/find-projects.ts';
import { folderOf, nameOf } from '../../lib/task/projects/project.ts';
import { commandsOf, installPlanOf, manifestsOf } from './support.ts';

const NODE = JSON.stringify({ scripts: { test: 'node --test' }, dependencies: { a: '1' } });
const GO = (folder) => ({ [`${folder}/go.mod`]: 'module m\nrequire a v1.0.0', [`${folder}/a_test.go`]: '' });
const projectsIn = (files) => findProjects(manifestsOf(files)).projects;

test.each([
  [['node in frontend', 'go in services/api'], { ...GO('services/api'), 'frontend/package.json': NODE }],
  [['node', 'node in client'], { 'package.json': NODE, 'client/package.json': NODE }],
  [['node in app', 'go in app'], { ...GO('app'), 'app/package.json': NODE }],
  [['node'], { 'package.json': NODE, 'tools/package.json': '{"dependencies":{"a":"1"}}' }],
  [[], { 'test/fixtures/a/package.json': NODE, 'src/__fixtures__/package.json': NODE, ...GO('Examples/a') }],
  [[], { '.github/actions/a/package.json': NODE, ...GO('pkg/testdata'), ...GO('third_party/a') }],
  [
    ['node in contests', 'node in docs-server'],
    { 'contests/package.json': NODE, 'docs-server/package.json': NODE },
  ],
])('%j are the projects (%#)', (names, files) => {
  expect(projectsIn(files).map(nameOf)).toEqual(names);
});

test('a workspace is one project, beside a package with a lockfile or tests of its own', () => {
  const files = {
    'package.json': '{"workspaces":["{apps,libs}/*"]}',
    ...{
      'apps/a/package.json': NODE,
      'libs/b/package.json': NODE,
      'old/package.json': '{"scripts":{"build":"tsc"}}',
      'tool/package.json': NODE,
    },
    ...{ 'lambda/package.json': NODE, 'lambda/package-lock.json': '' },
  };
  expect(commandsOf(files)).toEqual([
    'npm test --workspaces --if-present',
    'cd lambda && npm test',
    'cd tool && npm test',
  ]);
});

test('past twenty projects, the deepest are named and left out', () => {
  const many = Array.from({ length: 20 }, (_, index) => [`p${index}/package.json`, NODE]);
  const { projects, unexamined } = findProjects(
    manifestsOf({ 'a/b/package.json': NODE, ...Object.fromEntries(many) }),
  );
  expect([projects.length, unexamined]).toEqual([20, ['a/b']]);
});

test('each project is installed in its folder, whatever that is called, and keeps its artifacts there', () => {
  const files = { "-it's [a]/package.json": NODE, ...GO('api') };
  const plan = installPlanOf(files);
  expect(plan.commands).toEqual([
    String.raw`cd './-it'\''s [a]' && npm install`,
    'cd api && go mod download',
  ]);
  expect(plan.artifacts).toEqual(
    expect.arrayContaining(['/api/coverage.out', String.raw`/-it's \[a\]/coverage/`]),
  );
  expect(plan.artifacts).not.toContain('/coverage/');
});

test.each([
  ['cd web && npm test', 'web'],
  ['cd web/ && npm test', 'web'],
  ['cd ./web; npm test', 'web'],
  ['(cd "web/src" && npm test)', 'web'],
  ['cd web && cd admin && npm test', 'web/admin'],
  ["cd 'my app' && npm test", 'my app'],
  ['cd website && npm test', ''],
  ['npm test', ''],
])('the line `%s` runs in the project %j', (line, folder) => {
  const projects = projectsIn({
    'web/package.json': NODE,
    'web/admin/package.json': NODE,
    'my app/package.json': NODE,
  });
  expect(folderOf(line, projects)).toBe(folder);
});

test.each([
  [['make test'], { Makefile: 'all:\n\ncheck test: all\n\t./run' }],
  [['make test'], { GNUmakefile: 'test::\r\n' }],
  [['just test'], { Justfile: '@test *args:\n  ./run' }],
  [['just test'], { '.justfile': "test filter='':\n  ./run" }],
  [[], { Makefile: 'test := 1\n.PHONY: test\nunit-test:\n', justfile: 'test name:\n  ./run' }],
  [[], { 'src/Makefile': 'test:' }],
  [['npm test'], { Makefile: 'test:', 'package.json': NODE }],
  [['cd api && go test ./...'], { Makefile: 'test:\n\tcd api && go test', ...GO('api') }],
  [['cd bindings && npm test', 'make test'], { Makefile: 'test:\n\t./run', 'bindings/package.json': NODE }],
])('%j, where there is a Makefile or a justfile (%#)', (lines, files) => {
  expect(commandsOf(files).filter((line) => line.includes('test'))).toEqual(lines);
});

test('a project that the patch moves is checked where it is now', () => {
  expect(commandsOf({ 'web/package.json': NODE }, { 'ui/package.json': NODE })).toEqual([
    'cd ui && npm test',
  ]);
});
