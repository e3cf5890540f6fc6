import { expect, test } from 'vitest';
import { ANSWER, shell } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();

const logOf = async ({ repository }) => (await repository.read('lathe-issue/1', 'log'))?.toString();

test('two requests from before the branch exists end in one pull request, where there are no drafts too', async () => {
  const issue = await stage.issue();
  const asked = [await issue.ask(shell('echo one >> log')), await issue.ask(shell('echo two >> log'))];
  for (const { id } of asked) await issue.carryOut(`/lathe approve ${id}`);
  expect(await logOf(issue)).toBe('one\ntwo\n');
  expect(issue.repository.pullRequests.map(({ isDraft }) => isDraft)).toEqual([false]);
});

test('a pull request that GitHub refuses is opened by the next request, and one whose answer is lost only once', async () => {
  const issue = await stage.issue({ repository: { private: false } });
  const opening = { method: 'POST', path: new RegExp(`${issue.repository.name}/pulls$`) };
  stage.github.failNext({ ...opening, status: 403, message: 'Not for Apps' });
  const refused = await issue.carryOut(shell('echo one > log', '--yes'));
  expect(refused.body).toMatch(/GitHub refused the pull request[\s\S]*Not for Apps/);

  stage.github.failNext({ ...opening, status: 502, afterWrite: true });
  expect((await issue.carryOut(shell('true', '--yes'))).body).toContain('[pull request #2]');
  expect(issue.repository.pullRequests).toHaveLength(1);
  expect(stage.model.requests).toHaveLength(2);
});

test('a held patch is shown and approved on the issue, and only then becomes a branch', async () => {
  const issue = await stage.issue({ repository: { policy: 'approval: { publish: always }' } });
  const request = await issue.carryOut(shell('echo held > log', '--yes'), { script: [ANSWER] });
  expect(request.body).toContain('+held');
  expect(await issue.repository.head('lathe-issue/1')).toBeUndefined();
  await issue.carryOut(`/lathe approve ${request.gate.id}`, { script: [] });
  expect(await logOf(issue)).toBe('held\n');
  expect(request.body).toContain('[pull request #2]');
});

test('a run that changes nothing does not bring back a closed pull request', async () => {
  const issue = await stage.issue();
  await issue.carryOut(shell('echo bad > bad', '--yes'));
  await issue.pullRequest.pull.close('maintainer');
  await issue.carryOut(shell('true', '--yes'));
  expect(issue.repository.pullRequests).toHaveLength(1);
});
