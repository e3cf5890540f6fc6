import { expect, test } from 'vitest';
import { githubWithPull } from './github-support.ts';

const numbered = (changed = []) =>
  Array.from({ length: 40 }, (_, at) => `${changed.includes(at + 1) ? 'new' : 'old'} ${at + 1}\n`).join('');

/** Pull request 2 changes lines 5 and 30 of `list.txt`, so its hunks are 2-8 and 27-33. */
async function withTwoHunks(options = {}) {
  const base = await githubWithPull(options);
  await base.repo.push({ branch: 'main', by: 'maintainer', files: { 'list.txt': numbered() } });
  const files = { 'list.txt': numbered([5, 30]), 'README.md': null, 'READ ME.md': 'Shop\n' };
  const pr = await base.repo.openPullRequest({ author: 'writer', head: 'list', files });
  const query = async (fields) => {
    const source = `{ repository(owner: "acme", name: "shop") { pullRequest(number: 2) { ${fields} } } }`;
    const response = await fetch(`${base.github.url}/api/graphql`, {
      method: 'POST',
      headers: { authorization: `token ${base.token}` },
      body: JSON.stringify({ query: source }),
    });
    const { data, errors } = JSON.parse(await response.text());
    return errors ?? data.repository.pullRequest.reviewThreads;
  };
  return { ...base, pr, query };
}

test('one comment outside a hunk, or across two, fails the whole review', async () => {
  const { pr, client } = await withTwoHunks();
  const commitSha = await pr.headSha();
  const good = { path: 'list.txt', startLine: 2, line: 8, body: 'Fine' };
  const post = (...comments) => client.postReview(2, { commitSha, body: 'Notes', comments });
  for (const bad of [
    { line: 9 },
    { startLine: 1 },
    { line: 27 },
    { path: 'a.txt' },
    { startLine: 8, line: 7 },
  ]) {
    await expect(post(good, { ...good, ...bad })).rejects.toMatchObject({ status: 422 });
  }
  expect(pr.reviews).toEqual([]);
  await post(good, { path: 'list.txt', line: 27, body: 'Context' });
  expect(pr.reviews).toMatchObject([{ author: 'lathe[bot]', state: 'commented', body: 'Notes', commitSha }]);
  expect(pr.inlineComments).toMatchObject([good, { line: 27, reviewId: pr.reviews[0].id }]);
  expect(pr.inlineComments[1].diffHunk).toMatch(/^@@ -27,7 \+27,7 @@.*\n old 27$/);
  expect((await client.changedFiles(2)).sort()).toEqual(['READ ME.md', 'README.md', 'list.txt']);
});

test.each([false, true])(
  'a replaced commit is reviewed only if the switch allows it (%s)',
  async (allowed) => {
    const { pr, inRepo } = await githubWithPull({ switches: { replacedCommitsCanBeReviewed: allowed } });
    const commit_id = await pr.headSha();
    await pr.push('writer', { 'a.txt': 'b\n' }, { force: true });
    const { status } = await inRepo('POST /pulls/1/reviews', { commit_id, event: 'COMMENT', body: 'Late' });
    expect(status).toBe(allowed ? 200 : 422);
  },
);

test('a state is lower case in a webhook and upper case in REST', async () => {
  const { pr, inRepo, client } = await githubWithPull({ fork: true });
  const { id, delivery } = await pr.review('maintainer', { state: 'approved' });
  expect(delivery.payload.review).toMatchObject({
    state: 'approved',
    body: null,
    commit_id: await pr.headSha(),
  });
  expect(delivery.payload.pull_request).not.toHaveProperty('maintainer_can_modify');
  expect((await inRepo('GET /pulls/1/reviews')).body).toMatchObject([{ state: 'APPROVED', body: '' }]);
  expect(await pr.dismissReview('maintainer', id)).toMatchObject({ action: 'dismissed', status: 202 });
  expect(await client.reviews(1)).toMatchObject([{ id, state: 'dismissed' }]);
  await expect(pr.review('writer', { state: 'approved' })).rejects.toThrow('can only comment');
});

test('a thread takes replies to its first comment only, each in a review of its own', async () => {
  const { github, pr, client, inRepo } = await githubWithPull();
  const { id, delivery } = await pr.commentInline('maintainer', { path: 'a.txt', line: 1, body: 'Why?' });
  expect(delivery).toMatchObject({ event: 'pull_request_review_comment', action: 'created', status: 202 });
  const place = { number: 1, inlineThread: id };
  const reply = await client.postComment(place, 'Soon');
  github.tick(60);
  const edited = await client.editComment(place, reply.id, 'Because');
  await client.react({ id, isInline: true }, 'eyes');
  expect(Date.parse(edited.updatedAt) - Date.parse(reply.updatedAt)).toBeGreaterThanOrEqual(60_000);
  expect(pr.inlineComments).toMatchObject([{ reactions: ['eyes'] }, { inReplyTo: id, edits: ['Soon'] }]);
  expect(pr.reviews.map(({ body }) => body)).toEqual(['', '']);
  expect((await inRepo(`POST /pulls/1/comments/${reply.id}/replies`, { body: 'And' })).status).toBe(422);
  expect(github.violations.splice(0)).toEqual([expect.stringContaining('Replies to replies')]);
});

test('a thread follows its lines, and is outdated once they change', async () => {
  const { pr, client } = await withTwoHunks();
  await pr.commentInline('maintainer', { path: 'list.txt', line: 5, body: 'One' });
  const { id } = await pr.commentInline('maintainer', {
    path: 'list.txt',
    startLine: 29,
    line: 30,
    body: 'Two',
  });
  await pr.commentInline('writer', { replyTo: id, body: 'Done' });
  pr.resolveThread(id);
  await pr.push('writer', { 'list.txt': `top\n${numbered([30])}` });
  expect(await client.reviewThreads(2)).toMatchObject([
    { line: undefined, isOutdated: true, isResolved: false },
    {
      startLine: 30,
      line: 31,
      isOutdated: false,
      isResolved: true,
      remarks: [{ body: 'Two' }, { body: 'Done' }],
    },
  ]);
});

test('GraphQL answers just what is asked, in pages, and records the rest as violations', async () => {
  const { github, pr, query } = await withTwoHunks();
  await pr.commentInline('linter[bot]', { path: 'list.txt', line: 5, body: 'One' });
  await pr.commentInline('writer', { path: 'list.txt', line: 30, body: 'Two' });
  const fields =
    '{ pageInfo { hasNextPage endCursor } nodes { comments(first: 1) { nodes { author { __typename login } } } } }';
  const by = (__typename, login) => [{ comments: { nodes: [{ author: { __typename, login } }] } }];
  const first = await query(`reviewThreads(first: 1) ${fields}`);
  expect(first).toEqual({
    nodes: by('Bot', 'linter'),
    pageInfo: { hasNextPage: true, endCursor: expect.any(String) },
  });
  const second = await query(`reviewThreads(first: 1, after: "${first.pageInfo.endCursor}") ${fields}`);
  expect(second).toMatchObject({ nodes: by('User', 'writer'), pageInfo: { hasNextPage: false } });
  await query('reviewThreads(first: 1) { nodes { resolved } }');
  await query('reviewThreads(first: 101) { totalCount }');
  expect(github.violations.splice(0)).toEqual([
    expect.stringContaining('"resolved"'),
    expect.stringContaining('1 to 100'),
  ]);
});

test("a draft's replies appear when it is submitted, and one that was left behind gives way", async () => {
  const { pr, client } = await githubWithPull();
  const { id } = await pr.commentInline('maintainer', { path: 'a.txt', line: 1, body: 'Why?' });
  const [thread] = await client.reviewThreads(1);
  const said = async () => (await client.reviewThreads(1))[0].remarks.map(({ body }) => body);
  pr.draftReview('maintainer', 'Unsent');

  const empty = await client.startReview(1);
  const first = await client.startReview(1);
  await expect(empty.reply(thread, 'Lost')).rejects.toMatchObject({ status: 404 });
  const one = `<!-- lathe:answer:${id} run=run_1 seen=0 -->\nOne`;
  await first.reply(thread, one);
  expect(await said()).toEqual(['Why?']);
  await expect(client.postComment({ number: 1, inlineThread: id }, 'No')).rejects.toMatchObject({
    status: 422,
  });

  await client.postReview(1, { commitSha: await pr.headSha(), body: 'Notes', comments: [] });
  expect(await said()).toEqual(['Why?', one]);
  await expect(first.reply(thread, 'Late')).rejects.toMatchObject({ status: 422 });
  expect(pr.reviews.map(({ state }) => state)).toEqual(['commented', 'pending', 'commented', 'commented']);
});

test("a pull request's commits come oldest first, with their messages", async () => {
  const { pr, client } = await githubWithPull();
  const first = await pr.headSha();
  const sha = await pr.push('writer', { 'a.txt': 'b\n' }, { message: 'Subject\n\nBody' });
  expect(await client.pullCommits(1)).toMatchObject([{ sha: first }, { sha, message: 'Subject\n\nBody' }]);
});
