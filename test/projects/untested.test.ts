import { expect, test } from 'vitest';
import { changesUnready, untestedIn } from '../../lib/task/checks/untested.ts';
import { checksOf, manifestsOf } from './support.ts';

const scripts = (...names) =>
  JSON.stringify({ scripts: Object.fromEntries(names.map((name) => [name, 'x'])) });
const GO = { 'go.mod': 'module a', 'a_test.go': '' };
const API = { 'api/package.json': scripts('test') };

test.each([
  [
    'a project with a linter alone',
    { ...API, 'web/package.json': scripts('lint') },
    ['web/a.js'],
    ['node in web'],
    true,
  ],
  [
    'a package with no scripts',
    { ...API, 'web/package.json': '{}' },
    ['web/a.css', 'README.md'],
    ['node in web'],
    true,
  ],
  [
    'that and a tested one',
    { ...API, 'web/package.json': '{}' },
    ['web/a.js', 'api/a.js'],
    ['node in web'],
    false,
  ],
  ['code in no project', API, ['src/a.c'], ['src/a.c'], true],
  ['a document in no project', API, ['README.md'], [], false],
  [
    'another language below a tested root',
    { ...GO, 'web/package.json': '{}' },
    ['web/a.js'],
    ['node in web'],
    true,
  ],
  ["a project's language in another's folder", { ...API, 'api/x/go.mod': '' }, ['api/x/a.js'], [], false],
  ['a script of a single project', GO, ['tools/a.js'], [], false],
  ['a part of a tested project', { ...API, 'api/esm/package.json': '{}' }, ['api/esm/a.js'], [], false],
  ["a test's sample project", { ...GO, 'testdata/package.json': '{}' }, ['testdata/a.js'], [], false],
])('what no test ran for, after a change to %s', (_, files, changed, names, isWhole) => {
  const { commands, layout } = checksOf([files]);
  const results = commands.map((check) => ({
    ...check,
    tests: check.kind === 'test' ? { named: [], unnamed: 1 } : undefined,
  }));
  expect(untestedIn({ changed, manifests: manifestsOf(files) }, layout.projects, { results })).toEqual({
    names,
    isWhole,
  });
});

test.each([
  ['', 'a.js', false],
  ['', 'api/README.md', false],
  ['', 'a.go', true],
  ['', 'api/a.go', true],
  ['', 'schema.sql', true],
  ['tool', 'a.go', false],
  ['tool', 'tool/static/a.js', true],
])('Go in %j is not set up, and %s changes it: %s', (folder, path, isChanged) => {
  const inTool = { 'tool/go.mod': 'module b', 'tool/a_test.go': '', 'tool/static/package.json': '{}' };
  const manifests = manifestsOf({ 'package.json': scripts('test'), ...GO, ...API, ...inTool });
  const unready = [{ project: folder ? `go in ${folder}` : 'go', folder }];
  expect(changesUnready({ changed: [path], manifests }, unready)).toBe(isChanged);
});
