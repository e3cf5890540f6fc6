import { expect, test } from 'vitest';
import { holdFor } from '../../lib/domain/policy/patch-gate.ts';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { transferFilter } from '../../lib/domain/policy/transfer-filter.ts';
import { admit, EMPTY_INDEX } from '../../lib/task/archive/retention.ts';

const policy = defaultPolicy('command');
const ruleFor = (paths, filesBefore = 1000, rules = policy) =>
  holdFor({ paths, filesBefore }, rules)?.reasons[0].rule;

test.each([
  ['.github/workflows/ci.yml', true],
  ['.GitHub/Workflows/ci.yml', true],
  ['.github/workflows', true],
  ['.github/lathe.yml', true],
  ['docs/CODEOWNERS', true],
  ['.latheignore', true],
  ['.github/ISSUE_TEMPLATE/bug.md', false],
  ['src/workflows/ci.yml', false],
])('%s is protected: %s', (path, isProtected) => {
  expect(ruleFor([{ path }])).toBe(isProtected ? 'protected-path' : undefined);
});

test.each([
  '.github/actions/setup/action.yml',
  '.github/actions/setup/index.js',
  '.github/scripts/release.sh',
  '.github/dependabot.yml',
  'tools/deploy/action.yaml',
  '.circleci/config.yml',
  '.gitlab-ci.yml',
  'web/deploy.gitlab-ci.yml',
  '.travis.yml',
  'services/api/Jenkinsfile.release',
  'azure-pipelines.yml',
  'ci/azure-pipelines-nightly.yaml',
  '.buildkite/hooks/pre-command',
  '.drone.yml',
  '.woodpecker/test.yaml',
  'appveyor.yml',
  'api/cloudbuild.yaml',
  'buildspec.yml',
  '.teamcity/settings.kts',
])('%s configures CI, and needs a maintainer', (path) => {
  expect(holdFor({ paths: [{ path }], filesBefore: 9 }, policy).level).toBe('dangerous');
});

test.each(['src/actions/save.ts', 'docs/circleci.md', 'src/JenkinsfileParser.java', 'lib/buildspec.ts'])(
  '%s only sounds like CI',
  (path) => expect(ruleFor([{ path }])).toBeUndefined(),
);

test('a policy adds protected paths and can hold every patch, but takes none away', () => {
  const rules = { ...policy, protected_paths: ['*.sql', '!.latheignore'] };
  expect(['a/b.sql', '.latheignore'].map((path) => ruleFor([{ path }], 9, rules))).toEqual([
    'protected-path',
    'protected-path',
  ]);
  const always = { ...policy, approval: { ...policy.approval, publish: 'always' } };
  expect(holdFor({ paths: [{ path: 'a' }], filesBefore: 9 }, always).level).toBe('controlled');
});

test.each([
  ['a/link', '../b', false],
  ['a/link', './b/c', false],
  ['a/link', '../../b', true],
  ['link', '/etc/passwd', true],
  ['link', 'other-link/../b', true],
  ['a/link', '../.git/config', true],
])('the link %s to %s leaves the tree: %s', (path, linkTarget, leaves) => {
  expect(ruleFor([{ path, linkTarget }])).toBe(leaves ? 'escaping-symlink' : undefined);
});

test.each([
  [49, 1000, false],
  [50, 1000, true],
  [4, 4, false],
  [5, 9, true],
  [5, 10, false],
])('deleting %i of %i files is a mass deletion: %s', (count, filesBefore, isMass) => {
  const paths = Array.from({ length: count }, (_, n) => ({ path: `f${n}`, isDeleted: true }));
  expect(ruleFor(paths, filesBefore)).toBe(isMass ? 'mass-deletion' : undefined);
});

test.each([
  ['a/b/CLAUDE.local.md', true],
  ['a/AGENTS.override.md', true],
  ['a/.agents/skills/x/SKILL.md', true],
  ['.codex', true],
  ['logs/debug.log', true],
  ['logs/keep.log', false],
  ['hooks/pre.sh', false],
  ['workflow/a.yaml', false],
  ['...', false],
])('%s is filtered: %s', (path, isFiltered) => {
  expect(transferFilter('# comment\n*.log\n!keep.log\n!.codex\n')(path)).toBe(isFiltered);
});

test("the control branch's tip keeps 20 snapshots and the 2,000 subjects that were used last", () => {
  const subjects = ['pr-0', ...Array.from({ length: 1999 }, (_, n) => `pr-${n + 1}`), 'pr-0', 'pr-2000'];
  let index = EMPTY_INDEX;
  const evicted = subjects.flatMap((subject, n) => {
    const next = admit(index, { subject, runId: `run_${n}`, hasSource: n <= 20 });
    index = next.index;
    return next.evicted;
  });
  expect(evicted).toEqual(['.lathe/runs/pr-0/run_0/source', '.lathe/runs/pr-1', '.lathe/plans/pr-1']);
});
