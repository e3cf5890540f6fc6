import { expect, test } from 'vitest';
import { appJwt, githubWithPull } from './github-support.ts';

const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');

test('labels, edits and closing are announced, on issues and pull requests', async () => {
  const { github, repo, pr, client } = await githubWithPull();
  const issue = await repo.openIssue({ author: 'writer', title: 'A bug' });
  expect(await client.issue(2)).toMatchObject({ body: '', bodyHtml: '', isOpen: true });
  for (const [thing, event] of [
    [issue, 'issues'],
    [pr, 'pull_request'],
  ] as const) {
    const labeled = await thing.label('maintainer', 'lathe');
    expect(labeled).toMatchObject({ event, action: 'labeled', payload: { label: { name: 'lathe' } } });
    expect((await thing.edit('writer', { body: '*Now*' })).payload.changes).toEqual({ body: { from: '' } });
    await thing.unlabel('maintainer', 'lathe');
    await thing.close('writer');
    expect(await client.issue(thing.number)).toMatchObject({
      bodyHtml: '<p><em>Now</em></p>',
      isOpen: false,
    });
  }
  expect(github.deliveries.filter(({ event }) => event === 'issues')).toHaveLength(5);
});

test('a label exists in any letter case', async () => {
  const { repo, inRepo } = await githubWithPull();
  expect((await inRepo('POST /labels', { name: 'Lathe' })).status).toBe(201);
  expect(await inRepo('POST /labels', { name: 'lathe' })).toMatchObject({
    status: 422,
    body: { errors: [{ code: 'already_exists' }] },
  });
  expect(repo.labels).toEqual(['Lathe']);
});

test('a pull request needs commits and a branch without one, and the App cannot approve its own', async () => {
  const { repo, inRepo, client } = await githubWithPull();
  const refusal = async (head) =>
    (await inRepo('POST /pulls', { head, base: 'main', title: 'Work' })).body.errors[0];
  expect((await refusal('fix')).message).toBe('A pull request already exists for acme:fix.');
  expect((await refusal('main')).message).toBe('No commits between main and main');
  expect(await refusal('gone')).toMatchObject({ field: 'head', code: 'invalid' });
  await repo.push({ branch: 'work', by: 'writer', files: { 'b.txt': 'b\n' } });
  await client.openPullRequest({ head: 'work', base: 'main', title: 'Work', body: 'Done', draft: true });
  expect(repo.pullRequests[1]).toMatchObject({
    number: 2,
    title: 'Work',
    body: 'Done',
    isDraft: true,
    headBranch: 'work',
  });
  expect((await inRepo('GET /pulls?head=acme:work')).body).toHaveLength(1);
  expect((await inRepo('GET /pulls?head=work')).body).toHaveLength(2);
  expect((await inRepo('POST /pulls/2/reviews', { event: 'APPROVE' })).status).toBe(422);
});

test.each([false, true])('a private repository has drafts only if the plan does (%s)', async (allowed) => {
  const { repo, client } = await githubWithPull({
    isPrivate: true,
    switches: { privateDraftsAllowed: allowed },
  });
  await repo.push({ branch: 'work', by: 'writer', files: { 'b.txt': 'b\n' } });
  await client.openPullRequest({ head: 'work', base: 'main', title: 'Work', body: '', draft: true });
  expect(repo.pullRequests[1].isDraft).toBe(allowed);
});

test('a public attachment is open to all', async () => {
  const { repo } = await githubWithPull();
  expect(Buffer.from(await (await fetch(repo.attach(png))).arrayBuffer())).toEqual(png);
  expect((await fetch(repo.attach(undefined))).status).toBe(404);
});

test('a private image comes only by the signed link in the HTML, for five minutes', async () => {
  const { github, repo, pr, token, client, inRepo } = await githubWithPull({ isPrivate: true });
  const url = repo.attach(png);
  await pr.comment(
    'writer',
    `![shot](${url})\n\n<img width="9" src="${repo.attach(png)}" />\n\n<!-- hidden -->`,
  );
  expect((await fetch(url, { headers: { authorization: `token ${token}` } })).status).toBe(404);
  expect((await fetch(`${url}?jwt=guess`)).status).toBe(404);
  expect((await inRepo('GET /issues/1/comments')).body[0]).not.toHaveProperty('body_html');
  const [{ bodyHtml }] = await client.remarks(1);
  expect(bodyHtml).not.toContain('hidden');
  expect((await client.uploads([{ html: bodyHtml }])).images).toEqual(
    Array(2).fill({ extension: 'png', bytes: png, from: 0 }),
  );
  github.tick(301);
  expect((await client.uploads([{ html: bodyHtml }])).images).toEqual([]);
});

test('only the App itself can look up an installation', async () => {
  const { github, repo, api, token } = await githubWithPull();
  for (const route of [
    'GET /repos/acme/shop/installation',
    `GET /app/installations/${repo.installationId}`,
  ]) {
    expect((await api(appJwt(github.app), route)).body.id).toBe(repo.installationId);
    expect((await api(token, route)).status).toBe(401);
  }
  expect((await api(appJwt(github.app), 'GET /repos/acme/other/installation')).status).toBe(404);
});
