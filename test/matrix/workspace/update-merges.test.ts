import { expect, test } from 'vitest';
import { NO_SPENDING } from '../../../lib/domain/outcome/spending.ts';
import { inTurns, localTask, result } from '../../task/local-task.ts';
import { commitTo } from '../../task/project.ts';

/** `/lathe update`, after an edit on each side. */
async function update({ ours = 'touch ours', theirs = 'touch theirs', agent = 'exit 1', ...more }) {
  const history = `${commitTo('work', ours)}; ${commitTo('main', theirs)}`;
  const project = await localTask({ history, agent, ...more });
  project.task.mode = 'update';
  return project;
}

const NO_BUDGET = { meter: { remainingUsd: async () => 0, total: async () => NO_SPENDING } };
const LIST = {
  files: 'seq 30 > list',
  ours: 'sed -i 1s/1/ours/ list',
  theirs: "sed -i '1s/1/theirs/; 30s/30/end/' list",
};
const RESOLVE = "sed -i '1,5c both' list";

test("a clean merge needs no budget, follows merge=union, runs no driver and is not held for the base's files", async () => {
  const { sh, runOnNewMachine, agentRuns } = await update({
    files:
      "mkdir d; echo 'log merge=union' > d/.gitattributes; echo 'list merge=x' > .gitattributes; echo a > d/log; seq 9 > list",
    ours: 'echo ours >> d/log; sed -i 1d list',
    theirs:
      "echo theirs >> d/log; sed -i 9d list; mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml",
    policy: { verify: ['grep theirs d/log'] },
    ports: NO_BUDGET,
  });
  const tree = await sh(
    "git checkout -q --detach work; git merge -q --no-edit main >&2; git rev-parse 'HEAD^{tree}'",
  );
  const { outcome, verification } = await runOnNewMachine();
  expect([outcome.kind, verification.status, agentRuns]).toEqual(['pushed', 'passed', []]);
  expect(await sh("git rev-parse 'work^{tree}'")).toBe(tree);
});

test.each([
  ['before the request', true],
  ['during the run', false],
])('a branch that got the base %s is up to date', async (_, isBefore) => {
  const { sh, task, runOnNewMachine } = await update({});
  const head = await sh(
    'git checkout -q work; git merge -q --no-edit main; git checkout -q main; git rev-parse work',
  );
  if (isBefore) task.source.head.sha = head;
  expect((await runOnNewMachine()).outcome).toEqual({ kind: 'up-to-date' });
  expect(await sh('git rev-parse work')).toBe(head);
});

test('a branch that moves meanwhile is merged and verified again', async () => {
  const { sh, runOnNewMachine } = await update({ policy: { verify: ['true'] } });
  const parents = await sh(`${commitTo('work', 'touch later')}; git rev-parse work main`);
  const { verification } = await runOnNewMachine();
  expect(await sh("git rev-parse 'work^{tree}' work^@")).toBe(`${verification.tree}\n${parents}`);
});

test('a base with no commit in common is not merged', async () => {
  const { sh, task, runOnNewMachine } = await update({});
  task.source.base.sha = await sh(
    "git reset -q --hard $(git commit-tree -m New 'main^{tree}'); git rev-parse main",
  );
  await expect(runOnNewMachine()).rejects.toThrow('no commit in common');
});

test('an agent mends a check that only the merge breaks', async () => {
  const { sh, runOnNewMachine, agentRuns } = await update({
    policy: { verify: ['test ! -e ours || test ! -e theirs || test -e mended'] },
    agent: 'touch mended',
  });
  const parents = await sh('git rev-parse work main');
  const { outcome, files } = await runOnNewMachine();
  expect([outcome.kind, files.first.map(({ path }) => path)]).toEqual(['pushed', ['mended']]);
  expect(agentRuns[0].prompt).toContain('Neither side failed before the merge.');
  expect(await sh('git rev-parse work^@')).toBe(parents);
});

test.each(['ours', 'theirs'])('a check that failed before with %s is held, with no agent', async (file) => {
  const { runOnNewMachine, nextSegment, agentRuns } = await update({
    policy: { verify: [`test ! -e ${file}`] },
  });
  const { outcome, verification } = await runOnNewMachine();
  expect([outcome.kind, verification.ofMerge.isCause]).toEqual(['held', false]);
  const released = await nextSegment({
    kind: 'publish',
    approval: { digest: outcome.digest, by: 'maintainer' },
  });
  expect([released.outcome.kind, agentRuns]).toEqual(['pushed', []]);
});

test('a test that the base removed is not lost', async () => {
  const { runOnNewMachine } = await update({
    files: 'mkdir t; for n in a b; do echo "ok 1 - $n" > t/$n; done',
    theirs: 'rm t/b',
    policy: { verify: ["echo 'TAP version 13'; cat t/*"] },
  });
  const { outcome, verification } = await runOnNewMachine();
  expect([outcome.kind, verification.status, verification.tests.ran]).toEqual(['pushed', 'passed', 1]);
});

test('a conflict uses up no round of repair, and the patch has only its lines', async () => {
  const { runOnNewMachine, archived } = await update({ ...LIST, agent: RESOLVE });
  const { outcome, repairs, merge } = await runOnNewMachine();
  expect([outcome.kind, repairs.rounds, merge.conflicts.first]).toEqual(['pushed', 0, ['list']]);
  expect(await archived('patches/export.diff')).not.toContain('end');
});

test.each([
  ['every marker', 'git add list'],
  ['the middle marker', "sed -i '/^[<>]/d' list"],
  ['a copy of the markers', `cp list list.orig; ${RESOLVE}`],
])('an agent that leaves %s is sent back', async (_, first) => {
  const agent = inTurns(first, 'rm -f list.orig; echo both > list');
  const { outcome, repairs } = await (await update({ ...LIST, agent })).runOnNewMachine();
  expect([outcome.kind, repairs.rounds]).toEqual(['pushed', 1]);
});

test('markers are found in a file that both sides renamed', async () => {
  const { runOnNewMachine } = await update({
    ...{ files: LIST.files, ours: `${LIST.ours}; mv list left`, theirs: `${LIST.theirs}; mv list right` },
    agent: inTurns('git rm -q list left; git add right', 'echo both > right'),
  });
  const { outcome, repairs } = await runOnNewMachine();
  expect([outcome.kind, repairs.rounds]).toEqual(['pushed', 1]);
});

test('a page about markers may keep them', async () => {
  const files = String.raw`{ seq 30; printf '<<<<<<< HEAD\n=======\n>>>>>>> main\n'; } > list`;
  const { outcome, repairs } = await (await update({ ...LIST, files, agent: RESOLVE })).runOnNewMachine();
  expect([outcome.kind, repairs.rounds]).toEqual(['pushed', 0]);
});

test.each([
  ['a filtered path', 'echo list > .latheignore'],
  ['an encrypted file', "echo 'list filter=git-crypt' > .gitattributes"],
])('a conflict in %s starts no agent', async (_, rule) => {
  const { runOnNewMachine, agentRuns } = await update({ ...LIST, files: `${LIST.files}; ${rule}` });
  const { outcome } = await runOnNewMachine();
  expect([outcome, agentRuns]).toEqual([
    { kind: 'handed-over', obstacle: 'hidden-conflict', detail: 'list' },
    [],
  ]);
});

test.each([
  ['is split in two', 'mkdir b c; mv a/one b; mv a/two c'],
  ['is joined with another', 'mv a b; mv d/* b'],
])('a new file in a folder that %s is a conflict, though git stages nothing', async (_, theirs) => {
  const { sh, runOnNewMachine } = await update({
    files: 'mkdir a d; seq 10 > a/one; seq 20 40 > a/two; seq 50 70 > d/three',
    ours: 'echo ours | tee a/new > d/new',
    theirs,
    agent: 'git status --short | grep ^AU; git add .; git mv a/new b/ours',
  });
  const { outcome, merge } = await runOnNewMachine();
  expect([outcome.kind, merge.conflicts.first]).toEqual(['pushed', expect.arrayContaining(['a/new'])]);
  expect(await sh('git show work:b/ours')).toBe('ours');
});

test('an answer goes on in the same merge', async () => {
  const agent = `if grep -q 'Keep both' .lathe/brief.md; then ${RESOLVE}; else ${result({ status: 'needs_input', question: 'Which?' })}; fi`;
  const { sh, runOnNewMachine, nextSegment } = await update({ ...LIST, agent });
  const parents = await sh('git rev-parse work main');
  expect((await runOnNewMachine()).outcome.kind).toBe('needs-input');
  await nextSegment({ kind: 'work-on', answer: 'Keep both' });
  expect(await sh('git rev-parse work^@')).toBe(parents);
});

test('the agent starts in the conflicted merge, and resolves each kind of conflict with git', async () => {
  const gitlink = (digit) =>
    `mkdir -p sub; git update-index --add --cacheinfo 160000,${digit.repeat(40)},sub`;
  const { sh, runOnNewMachine, nextSegment } = await update({
    files: String.raw`printf '\0a' > image; echo a > lock; echo a > gone; seq 20 > old; ${gitlink('1')}`,
    ours: String.raw`printf '\0b' > image; echo b | tee lock > gone; mv old left; ${gitlink('2')}`,
    theirs: String.raw`printf '\0c' > image; echo c > lock; rm gone; mv old right; ${gitlink('3')}`,
    agent: `git status --short > /tmp/status; git checkout --theirs image; git checkout --ours lock; git rm -q gone old left
      git reset -q MERGE_HEAD -- sub; git add image lock right; git commit -q --no-edit; cat /tmp/status`,
  });
  const parents = await sh('git rev-parse work main');
  const { outcome, agentSummary } = await runOnNewMachine();
  expect(agentSummary).toContain('UD gone\nUU image\nAU left\nUU lock\nDD old\nUA right\nUU sub');
  expect(outcome.hold.reasons.map(({ rule }) => rule)).toEqual(['submodule']);
  await nextSegment({ kind: 'publish', approval: { digest: outcome.digest, by: 'maintainer' } });
  expect(await sh('git rev-parse work^@; git diff --name-only main work')).toBe(`${parents}\nlock`);
});

test('nothing is pushed if the agent abandons the merge', async () => {
  const { runOnNewMachine } = await update({ ...LIST, agent: 'git merge --abort; touch other' });
  expect((await runOnNewMachine()).outcome).toEqual({
    kind: 'agent-failed',
    reason: 'The agent abandoned the merge.',
  });
});

test("an agent gets the branch's dependencies if a conflict breaks the setup", async () => {
  const setup = ["! grep '<<<' list && touch installed"];
  const { runOnNewMachine } = await update({
    ...LIST,
    policy: { setup: ['cat list', ...setup] },
    agent: `test -e installed; ${RESOLVE}`,
  });
  expect((await runOnNewMachine()).outcome.kind).toBe('pushed');
});

test("a rebase gives the same merge, and brings none of the branch's own agent files into the workspace", async () => {
  const ours =
    'mkdir -p .claude d; echo theirs | tee .claude/settings.json AGENTS.md > d/CLAUDE.md; touch d/code';
  const { sh, runOnNewMachine } = await localTask({
    files: 'echo base > AGENTS.md',
    history: `${commitTo('work', ours)}; ${commitTo('main', 'touch new')}`,
    agent: `git rebase main; git reset --hard; git stash -u; git checkout .
      test ! -e .claude/settings.json; test ! -e d/CLAUDE.md; grep base AGENTS.md`,
  });
  const parents = await sh('git rev-parse work main');
  const { files, dropped } = await runOnNewMachine();
  expect([files.total, dropped.total, await sh('git rev-parse work^@')]).toEqual([0, 0, parents]);
});
