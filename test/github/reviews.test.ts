import { describe, expect, test } from 'vitest';
import {
  api,
  BOT,
  comment,
  expectBotLookup,
  REPO,
  repository,
  SHA,
  TIME,
  WRITER,
  withMockGitHub,
} from './mock-github.ts';

withMockGitHub();

test('reviews come in lower case, without pending ones', async () => {
  expectBotLookup();
  const review = { id: 1, user: WRITER, body: '', html_url: 'https://web/review', commit_id: null };
  api()
    .get(`${REPO}/pulls/3/reviews?per_page=100`)
    .reply(200, [
      { ...review, state: 'CHANGES_REQUESTED', submitted_at: TIME },
      { ...review, state: 'APPROVED', submitted_at: TIME, commit_id: SHA },
      { ...review, state: 'PENDING' },
    ]);
  expect(await repository().reviews(3)).toMatchObject([
    { state: 'changes_requested', commitSha: undefined, author: 'writer', updatedAt: TIME },
    { state: 'approved', commitSha: SHA, htmlUrl: 'https://web/review' },
  ]);
});

test('a review only comments, and a range of one line is sent as a line', async () => {
  const note = { path: 'a.ts', body: 'Wrong', line: 4 };
  const line = { ...note, side: 'RIGHT' };
  const comments = [line, line, { ...line, start_line: 2, start_side: 'RIGHT' }];
  api()
    .post(`${REPO}/pulls/3/reviews`, { commit_id: SHA, body: 'Body', event: 'COMMENT', comments })
    .reply(200, { html_url: 'https://web/review' });
  const review = {
    commitSha: SHA,
    body: 'Body',
    comments: [note, { ...note, startLine: 4 }, { ...note, startLine: 2 }],
  };
  expect(await repository().postReview(3, review)).toBe('https://web/review');
});

describe('threads', () => {
  const BIG_ID = 2 ** 32;
  const place = { path: 'a.ts', isResolved: false, isOutdated: false };
  const thread = (id, fields) => ({
    ...place,
    nodeId: `thread-${id}`,
    startLine: null,
    line: null,
    comments: { nodes: [{ fullDatabaseId: String(id) }] },
    ...fields,
  });
  const page = (after, endCursor, nodes) =>
    api()
      .post('/graphql', ({ variables }) => variables.after === after)
      .reply(200, {
        data: {
          repository: {
            pullRequest: { page: { pageInfo: { hasNextPage: Boolean(endCursor), endCursor }, nodes } },
          },
        },
      });

  test('each gets its own comments, across pages and past 32-bit ids', async () => {
    expectBotLookup();
    page(null, 'cursor', [thread(1, { startLine: 2, line: 4 })]);
    page('cursor', null, [thread(BIG_ID, { isResolved: true, isOutdated: true }), thread(404)]);
    const inline = (id, fields = {}) => comment(id, { diff_hunk: `@@ ${id}`, ...fields });
    api()
      .get(`${REPO}/pulls/3/comments?per_page=100`)
      .reply(200, [inline(1), inline(BIG_ID), inline(BIG_ID + 1, { in_reply_to_id: 1, user: BOT })]);
    expect(await repository().reviewThreads(3)).toMatchObject([
      {
        ...place,
        startLine: 2,
        line: 4,
        diffHunk: '@@ 1',
        remarks: [{ id: 1 }, { id: BIG_ID + 1, authorKind: 'own' }],
      },
      { line: undefined, isResolved: true, isOutdated: true, remarks: [{ id: BIG_ID }] },
    ]);
  });

  test.each([
    ['RATE_LIMITED', 'API rate limit exceeded', 403, 60_000],
    ['UNPROCESSABLE', 'was submitted too quickly', 429, 60_000],
    ['FORBIDDEN', 'Resource not accessible by integration', 403, undefined],
    ['NOT_FOUND', 'Could not resolve to a PullRequest', 404, undefined],
    [undefined, 'Something went wrong while executing your query', 502, 5000],
    [undefined, "Field 'x' doesn't exist", 422, undefined],
  ])('a 200 that holds the error %s %s is a failure', async (type, message, status, retryAfterMs) => {
    expectBotLookup();
    api()
      .post('/graphql')
      .reply(200, { data: null, errors: [{ type, message }] });
    await expect(repository().reviewThreads(3)).rejects.toMatchObject({
      name: 'GitHubError',
      message: expect.stringContaining(message),
      status,
      retryAfterMs,
    });
  });
});
