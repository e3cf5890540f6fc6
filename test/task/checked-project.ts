import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { git } from '../../lib/infra/git/git.ts';
import { treeOf, writeCommit } from '../../lib/infra/git/objects.ts';
import { gitPath } from '../../lib/infra/git/paths.ts';
import { editTree, file } from '../../lib/infra/git/trees.ts';
import { openCodebases } from '../../lib/task/pipeline/codebase.ts';
import { openBaselines } from '../../lib/task/pipeline/prepare/baseline.ts';
import { checkCode } from '../../lib/task/pipeline/verify/check-code.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { openShop } from '../dependencies/support.ts';

export const npm = (script, more = {}) => ({
  'package.json': JSON.stringify({ scripts: { test: script }, ...more }),
});
export const tests = (cases) =>
  Object.entries(cases).reduce(
    (text, [name, claim]) => `${text}test('${name}', () => {\n  assert.ok(${claim});\n});\n`,
    "const { test } = require('node:test'), assert = require('node:assert'), half = require('./half.js');\n",
  );
export const BUGGY = { 'half.js': 'module.exports = (n) => n >> 1;' };
export const FIXED = { 'half.js': 'module.exports = (n) => n / 2;' };
export const EVEN = { even: 'half(4) === 2' };
export const ODD = { odd: 'half(3) === 1.5' };

/** The checks of a patch, with real git and a real sandbox. A file that is null is deleted. */
export async function project(files, verify = 'auto', variables = {}) {
  const resources = await openShop(variables);
  const { mirror } = resources;
  mirror.remote = { url: mirror.path };
  const head = await resources.commit(files);
  const trunk = { sha: head, branch: 'main' };
  const treeWith = async (edits, onto = head) =>
    editTree(
      mirror,
      await treeOf(mirror, onto),
      Object.entries(edits).map(([path, text]) =>
        text === null ? { path: gitPath(path), remove: true } : file(path, text),
      ),
    );
  const commit = async (edits) =>
    writeCommit(mirror, { tree: await treeWith(edits), parent: head, message: 'x' });
  async function check(edits, { onto = head, merge, harness, limits } = {}) {
    const task = {
      source: {
        subject: 'pr-1',
        head: { sha: onto },
        base: trunk,
        trunk,
        control: { sha: harness, branch: 'lathe' },
      },
      policy: { ...defaultPolicy('command'), verify, ...(limits && { limits }) },
    };
    const given = {
      ...{ mirror, dependencyManager: resources.dependencyManager, redactor: createRedactor([]) },
      ...{ signal: new AbortController().signal, journal: { write: async () => {} } },
    };
    const codebases = openCodebases(task, given);
    const ports = { ...given, codebases, baselines: openBaselines(task, { ...given, codebases }) };
    return checkCode({ tree: await treeWith(edits, onto), onto, merge }, task, ports);
  }
  const runsOf = (command) => resources.started.filter((argv) => argv.at(-1) === command).length;
  const tag = (name) => git(mirror, ['tag', name, head]);
  return { check, commit, commitOf: resources.commit, tag, treeWith, runsOf, restart: resources.restart };
}
export const lostIn = ({ status, lostTests }) => [
  status,
  ...lostTests.first.map(({ name, how }) => `${how} ${name}`),
];
