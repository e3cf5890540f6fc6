import { describe, expect, test } from 'vitest';
import {
  api,
  BOT,
  comment,
  expectBotLookup,
  nextPage,
  REPO,
  repository,
  TIME,
  WRITER,
  withMockGitHub,
} from './mock-github.ts';

withMockGitHub();

describe('comments', () => {
  const path = `${REPO}/issues/3/comments`;
  const marker = '<!-- lathe:1 -->';

  test("the App's own comment is found on a later page, past forgeries", async () => {
    expectBotLookup();
    const firstPage = [
      { id: 1, body: `${marker} by a person`, user: WRITER, performed_via_github_app: { id: 12 } },
      { id: 2, body: `${marker} by another App`, user: { id: 2, login: 'other[bot]', type: 'Bot' } },
      { id: 3, body: `${marker} by a deleted account`, user: null },
      { id: 4, body: `quoting ${marker}`, user: BOT },
      { id: 5, user: BOT },
    ].map((fields) => ({ ...fields, updated_at: TIME }));
    api()
      .get(`${path}?per_page=100`)
      .reply(200, firstPage, nextPage(`${path}?page=2`));
    api()
      .get(`${path}?page=2`)
      .reply(200, [comment(6, { body: `${marker} ours`, user: BOT })], nextPage(`${path}?page=3`));
    expect(await repository().findOwnComment({ number: 3 }, marker)).toEqual({
      id: 6,
      body: `${marker} ours`,
      updatedAt: TIME,
    });
  });

  test('none is found on a pull request without comments', async () => {
    expectBotLookup();
    api().get(path).query(true).reply(200, []);
    expect(await repository().findOwnComment({ number: 3 }, marker)).toBeUndefined();
  });

  test('a page that fails is not taken for the end of the list', async () => {
    expectBotLookup();
    api()
      .get(`${path}?per_page=100`)
      .reply(200, [], nextPage(`${path}?page=2`));
    api().get(`${path}?page=2`).reply(502, 'Bad Gateway');
    await expect(repository().findOwnComment({ number: 3 }, marker)).rejects.toMatchObject({ status: 502 });
  });

  test('one in another inline thread is passed over', async () => {
    expectBotLookup();
    const reply = (id, in_reply_to_id) => comment(id, { user: BOT, body: marker, in_reply_to_id });
    api()
      .get(`${REPO}/pulls/3/comments?per_page=100`)
      .reply(200, [comment(1), comment(2), reply(3, 1), reply(4, 2)]);
    expect(await repository().findOwnComment({ number: 3, inlineThread: 2 }, marker)).toMatchObject({
      id: 4,
    });
  });

  test.each([
    ['issues', { number: 3 }, path],
    ['pulls', { number: 3, inlineThread: 5 }, `${REPO}/pulls/3/comments/5/replies`],
  ])(
    'one under %s is posted, reacted to and edited, until someone deletes it',
    async (kind, place, postPath) => {
      const own = `${REPO}/${kind}/comments/8`;
      api()
        .post(postPath, { body: 'one' })
        .reply(201, comment(8, { body: 'one' }));
      api().post(`${own}/reactions`, { content: 'eyes' }).reply(200, { id: 1 });
      api()
        .patch(own, { body: 'two' })
        .reply(200, comment(8, { body: 'two' }));
      api().patch(own, { body: 'three' }).reply(404, { message: 'Not Found' });
      const client = repository();
      expect(await client.postComment(place, 'one')).toEqual({ id: 8, body: 'one', updatedAt: TIME });
      await client.react({ id: 8, isInline: kind === 'pulls' }, 'eyes');
      expect(await client.editComment(place, 8, 'two')).toMatchObject({ body: 'two' });
      expect(await client.editComment(place, 8, 'three')).toBeUndefined();
    },
  );
});

describe('reading', () => {
  const rendered = () => api().matchHeader('accept', 'application/vnd.github.full+json');

  test('an issue with no body and no author is read', async () => {
    const issue = {
      title: 'Title',
      body: null,
      html_url: 'https://web/r/issues/3',
      state: 'closed',
      user: null,
      created_at: TIME,
    };
    rendered().get(`${REPO}/issues/3`).reply(200, issue);
    expect(await repository().issue(3)).toEqual({
      title: 'Title',
      body: '',
      bodyHtml: '',
      htmlUrl: issue.html_url,
      isOpen: false,
      createdAt: TIME,
    });
  });

  test('every page of remarks is rendered, and says who wrote each', async () => {
    expectBotLookup();
    const path = `${REPO}/issues/3/comments`;
    const others = [BOT, { id: 2, login: 'other[bot]', type: 'Bot' }, { id: 10137, login: 'ghost' }, null];
    rendered()
      .get(`${path}?per_page=100`)
      .reply(200, [comment(1, { body_html: '<p>text 1</p>' })], nextPage(`${path}?page=2`));
    rendered()
      .get(`${path}?page=2`)
      .reply(
        200,
        others.map((user, at) => comment(at + 2, { user })),
      );
    expect(await repository().remarks(3)).toMatchObject([
      {
        id: 1,
        author: 'writer',
        authorKind: 'person',
        body: 'text 1',
        bodyHtml: '<p>text 1</p>',
        updatedAt: TIME,
      },
      { author: BOT.login, authorKind: 'own' },
      { author: 'other[bot]', authorKind: 'bot' },
      { author: undefined },
      { author: undefined },
    ]);
  });
});
