import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectGitHub } from '../../lib/github/connect.ts';
import { startGitHub } from '../../lib/simulator/github/index.ts';

test("every request fits GitHub's schemas, and needs no more than app.yml grants", async () => {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-github-'));
  const simulated = await startGitHub({ dir });
  onTestFinished(async () => {
    await simulated.close();
    await rm(dir, { recursive: true });
  });
  const repository = await simulated.createRepository({ owner: 'acme', name: 'widgets' });
  repository.setRole('maintainer', 'maintain');
  const pull = await repository.openPullRequest({
    author: 'writer',
    head: 'fix/#1+a',
    files: { 'a.txt': 'a' },
  });
  const forged = await pull.comment('stranger', '<!-- mark --> forged');
  const github = connectGitHub({ apiUrl: `${simulated.url}/api/v3`, app: simulated.app });
  const client = github.repository(repository);

  const { headSha, headBranch } = await client.pullRequest(pull.number);
  expect(await client.branchHead(headBranch)).toBe(await pull.headSha());
  expect(await client.branchHead('fix')).toBeUndefined();
  expect([await client.roleOf('maintainer'), await client.roleOf('stranger')]).toEqual(['maintain', 'none']);

  simulated.expireTokens();
  await client.react(forged.id, 'eyes');
  const id = await client.postComment(pull.number, '<!-- mark --> one');
  await client.editComment(id, '<!-- mark --> two');
  expect(await client.findOwnComment(pull.number, '<!-- mark -->')).toEqual({
    id,
    body: '<!-- mark --> two',
  });

  const key = { name: 'Lathe / process', headSha, externalId: 'intent-1' };
  const content = { title: 'Title', summary: 'Summary', buttons: [] };
  const run = await client.createCheckRun(key, { ...content, state: 'queued' });
  await client.createCheckRun({ ...key, externalId: 'intent-2' }, { ...content, state: 'action_required' });
  await client.updateCheckRun(run, { ...content, state: 'success' });
  expect(await client.findOwnCheckRun(key)).toEqual({ id: run, isCompleted: true });

  expect(await client.mintGitToken('write')).toBe(simulated.issuedTokens.at(-1));
  expect(await github.committer(repository)).toMatchObject({ name: 'lathe[bot]' });
  expect(simulated.faults).toEqual([]);
});
