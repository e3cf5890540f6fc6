import { describe, expect, test } from 'vitest';
import { api, nextPage, REF, REPO, repository, SHA, withMockGitHub } from './mock-github.ts';

withMockGitHub();

describe('pull requests', () => {
  const base = {
    id: 77,
    html_url: 'https://web/r',
    clone_url: 'https://web/r.git',
    private: true,
    default_branch: 'main',
  };
  const pull = (headRepo) => ({
    number: 3,
    title: 'Fix dates',
    body: null,
    user: null,
    html_url: 'https://web/r/pull/3',
    state: 'open',
    head: { sha: SHA, ref: 'fix', repo: headRepo },
    base: { ref: 'release/1.x', repo: base },
  });

  test('one with no body and no author is read', async () => {
    api().get(`${REPO}/pulls/3`).reply(200, pull(base));
    expect(await repository().pullRequest(3)).toEqual({
      number: 3,
      title: 'Fix dates',
      body: '',
      htmlUrl: 'https://web/r/pull/3',
      isOpen: true,
      headSha: SHA,
      headBranch: 'fix',
      baseBranch: 'release/1.x',
      isFork: false,
      repository: {
        htmlUrl: 'https://web/r',
        cloneUrl: 'https://web/r.git',
        isPrivate: true,
        defaultBranch: 'main',
      },
    });
  });

  test.each([
    ['another repository', { id: 78 }],
    ['a deleted repository', null],
  ])('a head in %s is a fork', async (_, headRepo) => {
    api().get(`${REPO}/pulls/3`).reply(200, pull(headRepo));
    expect(await repository().pullRequest(3)).toMatchObject({ isFork: true });
  });
});

test('changed files include former names, from every page', async () => {
  const path = `${REPO}/pulls/3/files`;
  api()
    .get(`${path}?per_page=100`)
    .reply(200, [{ filename: 'a' }], nextPage(`${path}?page=2`));
  api()
    .get(`${path}?page=2`)
    .reply(200, [{ filename: 'new', previous_filename: 'old' }]);
  expect(await repository().changedFiles(3)).toEqual(['a', 'new', 'old']);
});

describe('opening a pull request', () => {
  const wanted = { head: 'lathe-7', base: 'main', title: 'Title', body: 'Body', draft: true };
  const link = { number: 8, htmlUrl: 'https://web/r/pull/8' };
  const pull = (id = REF.id) => ({
    number: 8,
    html_url: link.htmlUrl,
    head: { sha: SHA, ref: 'lathe-7', repo: { id } },
  });
  const listed = (...pulls) =>
    api()
      .get(`${REPO}/pulls`)
      .query({ state: 'open', head: 'acme:lathe-7', per_page: 100 })
      .reply(200, pulls);
  const create = (draft) => api().post(`${REPO}/pulls`, { ...wanted, draft });
  const refusal = (message) => ({ message: 'Validation Failed', errors: [{ message }] });

  test("makes a draft, whatever a fork's branch of that name has open", async () => {
    listed({ ...pull(78), number: 2 });
    create(true).reply(201, pull());
    expect(await repository().openPullRequest(wanted)).toEqual(link);
  });

  test('makes an ordinary one where the plan has no drafts', async () => {
    listed();
    create(true).reply(422, refusal('Draft pull requests are not supported in this repository.'));
    create(false).reply(201, pull());
    expect(await repository().openPullRequest(wanted)).toEqual(link);
  });

  test('gives the one that is open, without a write', async () => {
    listed(pull());
    expect(await repository().openPullRequest(wanted)).toEqual(link);
  });

  test('gives the one that was opened meanwhile', async () => {
    listed();
    create(true).reply(422, refusal('A pull request already exists for acme:lathe-7.'));
    listed(pull());
    expect(await repository().openPullRequest(wanted)).toEqual(link);
  });

  test('passes on any other refusal', async () => {
    listed();
    create(true).reply(422, refusal('No commits between main and lathe-7'));
    listed();
    await expect(repository().openPullRequest(wanted)).rejects.toThrow('No commits between');
  });
});
