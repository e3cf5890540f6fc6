import { expect, test } from 'vitest';
import { timeFor } from '../../lib/task/checks/check.ts';
import { checksOf, commandsOf } from './support.ts';

const scripts = (...names) =>
  JSON.stringify({ scripts: Object.fromEntries(names.map((name) => [name, 'x'])) });
const API = { 'api/package.json': scripts('test') };

test('every build runs before any test, and every test before any linter', () => {
  expect(
    commandsOf({ 'a/package.json': scripts('lint', 'test'), 'b/package.json': scripts('build', 'test') }),
  ).toEqual(['cd b && npm run build', 'cd a && npm test', 'cd b && npm test', 'cd a && npm run lint']);
});

test('a project that moves is checked in its new place alone', () => {
  expect(commandsOf({ 'package.json': scripts('test') }, API)).toEqual(['cd api && npm test']);
});

test("a profile's command is a test, unless it or the project's check with the same line says otherwise", () => {
  const commands = [{ run: 'npm run lint' }, { run: './spell', kind: 'lint' }, { run: './more' }];
  const profile = {
    id: 'own',
    if: {},
    commands: commands.map((each) => ({ if: {}, empty_when: [], ...each })),
  };
  const checks = checksOf([{ 'package.json': scripts('lint') }], { profiles: [profile] });
  expect(checks.commands.map(({ kind, run }) => `${kind}: ${run}`)).toEqual([
    'test: ./more',
    'lint: npm run lint',
    'lint: ./spell',
  ]);
});

const took = (kind, project, ms) => ({ kind, project, ms });
test.each([
  ['tests, after a build that hung', took('test', 'a'), [took('build', 'a', 50)], 100],
  ["tests, after another project's that hung", took('test', 'b'), [took('test', 'a', 100)], 100],
  ['tests, after two that hung', took('test', 'c'), [took('test', 'a', 100), took('test', 'b', 100)], 0],
  ["the policy's second command", took('test'), [took('test', undefined, 70)], 30],
  [
    'a linter, after tests and a build that hung',
    took('lint', 'a'),
    [took('build', 'a', 50), took('test', 'a', 100)],
    25,
  ],
])('the time for %s', (_, check, earlier, ms) => {
  expect(timeFor(check, earlier, 100)).toBe(ms);
});
