import { expect, test } from 'vitest';
import { applyingCommand } from '../../lib/domain/messages/result/left-out.ts';
import { localTask } from './local-task.ts';
import { commitTo } from './project.ts';

const TOKEN = ['ghp', 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St'].join('_');

/** The two branches conflict in `list`. The base also gains all that would stop a patch of the agent's. */
const DIVERGED = {
  files: 'seq 20 > list; echo old > CLAUDE.md',
  history: `git checkout -q work; sed -i 1s/1/ours/ list; git commit -qam Ours; git checkout -q main
    sed -i 1s/1/theirs/ list; mkdir -p .github/workflows .claude; echo 'on: push' > .github/workflows/ci.yml
    echo new | tee CLAUDE.md .claude/settings.json; echo ${TOKEN} > fixture; git add .; git commit -qm Theirs`,
};
const RESOLVE =
  'git merge origin/main || true; test ! -e .claude/settings.json; { echo both; seq 2 20; } > list';

test("a resolved merge has two parents, and only what differs from git's own merge is judged", async () => {
  const { sh, runOnNewMachine } = await localTask({
    ...DIVERGED,
    agent: `${RESOLVE}; git commit -qam Merge`,
  });
  const parents = await sh('git rev-parse work main');
  const { outcome, files, dropped } = await runOnNewMachine();
  expect(outcome).toMatchObject({ kind: 'pushed', merged: await sh('git rev-parse main') });
  expect([files.first.map(({ path }) => path), dropped.total]).toEqual([['list'], 0]);
  expect(await sh('git rev-parse work^@')).toBe(parents);
  expect(await sh('git diff --name-only main work; git show work:list | head -1')).toBe('list\nboth');
});

test('a merge that git makes by itself is pushed, though the patch is empty', async () => {
  const { sh, runOnNewMachine } = await localTask({
    history: `${commitTo('work', 'touch ours')}; ${commitTo('main', 'touch theirs')}`,
    agent: 'git merge --no-edit main',
  });
  const parents = await sh('git rev-parse work main');
  expect((await runOnNewMachine()).files.total).toBe(0);
  expect(await sh('git rev-parse work^@; git diff --name-only main work')).toBe(`${parents}\nours`);
});

test('an uncommitted merge outlasts a repair, a hold and a push to the file that conflicted', async () => {
  const { sh, runOnNewMachine, nextSegment } = await localTask({
    ...DIVERGED,
    policy: { verify: ['test ! -e fixture || test -e CODEOWNERS'] },
    agent: `if [ -e fixture ]; then echo '* @me' > CODEOWNERS; else ${RESOLVE}; fi`,
  });
  await sh(commitTo('work', 'echo 21 >> list'));
  const { outcome, repairs } = await runOnNewMachine();
  expect([repairs.rounds, outcome.hold.reasons[0].paths.first]).toEqual([1, ['CODEOWNERS']]);

  await sh(commitTo('work', 'touch other'));
  const parents = await sh('git rev-parse work main');
  await nextSegment({ kind: 'publish', approval: { digest: outcome.digest, by: 'maintainer' } });
  expect(await sh('git rev-parse work^@')).toBe(parents);
  expect(await sh(`git diff --name-only main work; git show work:list | sed -n '1p;$p'`)).toBe(
    'CODEOWNERS\nlist\nother\nboth\n21',
  );
});

test.each([
  ['the agent leaves the markers', 'git merge main || true', 'true', 'unresolved'],
  ['a push brings a new conflict', RESOLVE, commitTo('work', 'echo mine > fixture'), 'conflict'],
])('nothing is pushed when %s', async (_, agent, meanwhile, obstacle) => {
  const { sh, runOnNewMachine } = await localTask({ ...DIVERGED, agent });
  const head = await sh(`${meanwhile}; git rev-parse work`);
  expect((await runOnNewMachine()).outcome).toMatchObject({ kind: 'handed-over', obstacle });
  expect(await sh('git rev-parse work')).toBe(head);
});

test('a commit that was taken off the base is not merged, and the command that is handed over makes the merge', async () => {
  const { sh, runOnNewMachine } = await localTask({ ...DIVERGED, agent: RESOLVE });
  const base = await sh('git rev-parse main; git tag was-main; git commit -q --amend -m Rewritten');
  const report = await runOnNewMachine();
  expect(report.outcome).toMatchObject({ obstacle: 'base-rewritten' });
  await sh(`git checkout -q work; ${applyingCommand(report, () => false)}; git commit -qm Merge`);
  expect(await sh('git rev-parse HEAD^2; head -2 list')).toBe(`${base}\nboth\n2`);
});

test('a conflict without markers stays open, over any number of turns, until the agent settles it', async () => {
  const { sh, runOnNewMachine } = await localTask({
    files: 'echo one > f.txt',
    history: `${commitTo('work', 'echo two > f.txt')}; ${commitTo('main', 'rm f.txt')}`,
    agent: `git merge main || true; echo x >> turns
      if [ "$(wc -l < turns)" = 3 ]; then git ls-files -u | grep f.txt; git add f.txt; fi`,
  });
  const { outcome, repairs } = await runOnNewMachine();
  expect([outcome.kind, repairs.rounds, await sh('git show work:f.txt')]).toEqual(['pushed', 2, 'two']);
});
