import { expect, test } from 'vitest';
import { job, Machine, simulators } from '../../local/support/machine.ts';

const stage = simulators();

test('lathe update merges with no model key, and has an agent resolve a conflict', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  const pushToMain = (files) => pr.repository.push({ by: 'writer', branch: 'main', files });
  const withoutKey = ['lathe update --runner claude-p-stream 1', { LATHE_ANTHROPIC_API_KEY: '' }];
  expect(await machine.sh(...withoutKey)).toContain('Already up to date');

  await pushToMain({ 'base.txt': 'from the base\n' });
  expect(await machine.sh(...withoutKey)).toContain('Git had no conflict, and no agent ran.');

  await pushToMain({ 'feature.txt': 'theirs\n' });
  const printed = await machine.sh('lathe update pr 1 "$JOB"', { JOB: job('echo both > feature.txt') });
  expect(printed).toContain('The agent resolved the conflicts in feature.txt.');
  expect(await pr.repository.git('log', '--merges', '--format=%s', 'feature')).toMatch(
    /^(Merge branch 'main' into feature\n?){2}$/,
  );
  expect(await machine.refusal('lathe update', {}, 2)).toContain('Say what to merge the base into');
});

test("a local task has the clone's tags as they are now, and can merge its default branch", async () => {
  const machine = await Machine.withRepository(stage);
  const described = async () => /^ +is (.*)/m.exec((await machine.task('echo is $(git tag)')).stdout)?.[1];
  await machine.sh(
    `printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push; git tag -a v1 -m One; git tag old`,
  );
  expect(await described()).toBe('old v1');
  await machine.sh('git tag -d old; git tag old/new');
  expect(await described()).toBe('old/new v1');

  await machine.sh(
    'git branch topic; echo two >> a.txt; git commit -qam Two; git switch -q topic; git commit -q --allow-empty -m Own',
  );
  const { stdout } = await machine.task('git merge --no-edit trunk');
  const [, commit] = /Committed (\w+)/.exec(stdout);
  expect(stdout).toMatch(/It merges \w+ of trunk/);
  expect(await machine.sh(`git rev-parse ${commit}^@`)).toBe(await machine.sh('git rev-parse topic trunk'));
});
