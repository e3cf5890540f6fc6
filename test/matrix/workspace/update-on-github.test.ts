import { expect, test } from 'vitest';
import { ANSWER, block, shell } from '../../scenarios/support/conversation.ts';
import { sharedStage } from '../../scenarios/support/stage.ts';

const stage = sharedStage();

const pushToMain = ({ repository }, files = { 'base.txt': 'from the base\n' }) =>
  repository.push({ by: 'writer', branch: 'main', files });

async function approved(conversation, command = '/lathe update') {
  const request = await conversation.ask(command);
  await conversation.say('maintainer', '/lathe approve');
  await stage.idle();
  return request;
}

test('a merge is signed where the policy asks, and undo leaves it', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'commits: { sign: true }' } });
  await pushToMain(pr);
  const parents = await pr.repository.git('rev-parse', 'feature', 'main');
  await approved(pr);
  expect(await pr.repository.isVerified(await pr.repository.head('feature'))).toBe(true);
  expect((await approved(pr, '/lathe undo')).body).toContain('only merged the base');
  expect((await approved(pr)).title).toBe('Already up to date');
  expect(await pr.repository.git('rev-parse', 'feature^@')).toBe(parents);
});

test("on an issue, it merges into Lathe's own branch", async () => {
  const issue = await stage.issue();
  await issue.carryOut(shell('touch mended', '--yes'));
  await pushToMain(issue);
  const branch = `lathe-issue/${issue.subject.number}`;
  const parents = await issue.repository.git('rev-parse', branch, 'main');
  await approved(issue);
  expect(await issue.repository.git('rev-parse', `${branch}^@`)).toBe(parents);
});

test('a retry goes on with the same merge, and says so in the API too', async () => {
  const pr = await stage.pullRequest();
  const base = await pushToMain(pr, { 'feature.txt': 'theirs\n' });
  stage.model.script([ANSWER, ANSWER]);
  await approved(
    pr,
    `/lathe update\n${block('grep -q both feature.txt || { echo both > feature.txt; exit 1; }')}`,
  );
  await pushToMain(pr);
  const retry = await pr.ask('/lathe retry');
  expect((await stage.api.get(`/api/intents/${retry.id}`)).data.payload.merges).toBe(base);
  await retry.press('approve');
  await stage.idle();
  expect([await pr.repository.git('rev-parse', 'feature^2'), await pr.text('feature.txt')]).toEqual([
    base,
    'both\n',
  ]);
});

test("if GitHub refuses the base's workflow from the App, the merge is handed over", async () => {
  const pr = await stage.pullRequest();
  await pushToMain(pr, { '.github/workflows/ci.yml': 'on: push\n' });
  const { body, applyCommand } = await approved(pr);
  expect([body, applyCommand]).toEqual([
    expect.stringContaining('`workflows` permission'),
    expect.stringContaining(' merge '),
  ]);
});

test("a fork's merge is handed over", async () => {
  const pr = await stage.pullRequest({ author: 'stranger', fork: true });
  const base = await pushToMain(pr);
  const request = await pr.ask('/lathe update');
  await request.press('approve');
  await stage.idle();
  const sh = await pr.checkout();
  expect(
    await sh(`git config user.email w@example.com; ${request.applyCommand}; git rev-parse MERGE_HEAD`),
  ).toContain(base);
});

test('a cached setup follows tags that were moved or deleted', async () => {
  const policy = 'setup: ["git describe --tags --abbrev=0 > version"]\n';
  const pr = await stage.pullRequest({ repository: { policy } });
  const version = async () => /^> (v\d)$/m.exec((await pr.run('cat version')).body)?.[1];
  await pr.repository.git('tag', 'v1', 'main');
  await pr.repository.git('tag', 'v2', 'feature');
  expect(await version()).toBe('v1');
  await pr.repository.git('tag', '--delete', 'v1');
  await pr.repository.git('tag', '--force', 'v2', 'main');
  expect(await version()).toBe('v2');
});
