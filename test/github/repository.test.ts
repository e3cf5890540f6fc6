import { describe, expect, test } from 'vitest';
import {
  API_URL,
  api,
  BOT,
  connect,
  expectBotLookup,
  expectMint,
  REF,
  REPO,
  repository,
  useMockGitHub,
} from './mock-github.ts';

useMockGitHub();

const SHA = 'a'.repeat(40);
const nextPage = (path) => ({ link: `<${API_URL}${path}>; rel="next"` });

describe('pull requests', () => {
  const base = { id: 77, html_url: 'https://web/r', clone_url: 'https://web/r.git', private: true };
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
      repository: { htmlUrl: 'https://web/r', cloneUrl: 'https://web/r.git', isPrivate: true },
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

describe('roles', () => {
  const path = `${REPO}/collaborators/someone/permission`;

  test.each([
    ['admin', 'admin', false, 'admin'],
    ['maintain', 'write', false, 'maintain'],
    ['write', 'write', false, 'write'],
    ['triage', 'read', false, 'none'],
    ['read', 'read', false, 'none'],
    ['', 'none', false, 'none'],
    ['release-manager', 'write', true, 'maintain'],
    ['contractor', 'write', false, 'write'],
    ['administrator', 'read', false, 'none'],
  ])('the role "%s" on top of %s', async (role_name, permission, maintain, role) => {
    api()
      .get(path)
      .reply(200, { permission, role_name, user: { permissions: { maintain } } });
    expect(await repository().roleOf('someone')).toBe(role);
  });

  test('an actor that GitHub does not know has no role', async () => {
    api().get(path).reply(404, { message: 'someone is not a user' });
    expect(await repository().roleOf('someone')).toBe('none');
  });

  test('an outage is not taken for a refusal', async () => {
    api().get(path).reply(503, { message: 'Unavailable' });
    await expect(repository().roleOf('someone')).rejects.toMatchObject({ status: 503 });
  });
});

describe('branches', () => {
  test.each([
    '#8982-bugfix',
    'feat(x)-y',
    'a,b',
    'T-1@x',
    'a+b',
    'a$(id)',
    'release/1.x',
    '50%25',
    '{owner}',
    'büg',
  ])('the name %s reaches GitHub whole', async (branch) => {
    api()
      .get((path) => decodeURIComponent(path) === `${REPO}/git/ref/heads/${branch}`)
      .reply(200, { object: { sha: SHA } });
    expect(await repository().branchHead(branch)).toBe(SHA);
  });

  test.each([
    [404, 'Not Found'],
    [409, 'Git Repository is empty.'],
  ])('%i %s means no head', async (status, message) => {
    api().get(`${REPO}/git/ref/heads%2Flathe`).reply(status, { message });
    expect(await repository().branchHead('lathe')).toBeUndefined();
  });
});

describe('comments', () => {
  const path = `${REPO}/issues/3/comments`;
  const marker = '<!-- lathe:1 -->';

  test("the App's own comment is found on a later page, past forgeries", async () => {
    expectBotLookup();
    const firstPage = [
      { id: 1, body: `${marker} by a person`, user: { id: 1 }, performed_via_github_app: { id: 12 } },
      { id: 2, body: `${marker} by another App`, user: { id: 2, type: 'Bot' } },
      { id: 3, body: `${marker} by a deleted account`, user: null },
      { id: 4, body: `quoting ${marker}`, user: BOT },
      { id: 5, user: BOT },
    ];
    api()
      .get(`${path}?per_page=100`)
      .reply(200, firstPage, nextPage(`${path}?page=2`));
    api()
      .get(`${path}?page=2`)
      .reply(200, [{ id: 6, body: `${marker} ours`, user: BOT }], nextPage(`${path}?page=3`));
    expect(await repository().findOwnComment(3, marker)).toEqual({ id: 6, body: `${marker} ours` });
  });

  test('none is found on a pull request without comments', async () => {
    expectBotLookup();
    api().get(path).query(true).reply(200, []);
    expect(await repository().findOwnComment(3, marker)).toBeUndefined();
  });

  test('a page that fails is not taken for the end of the list', async () => {
    expectBotLookup();
    api()
      .get(`${path}?per_page=100`)
      .reply(200, [], nextPage(`${path}?page=2`));
    api().get(`${path}?page=2`).reply(502, 'Bad Gateway');
    await expect(repository().findOwnComment(3, marker)).rejects.toMatchObject({ status: 502 });
  });

  test('one is posted, reacted to and edited, until someone deletes it', async () => {
    api().post(path, { body: 'one' }).reply(201, { id: 8 });
    api().post(`${REPO}/issues/comments/8/reactions`, { content: 'eyes' }).reply(200, { id: 1 });
    api().patch(`${REPO}/issues/comments/8`, { body: 'two' }).reply(200, { id: 8 });
    api().patch(`${REPO}/issues/comments/8`, { body: 'three' }).reply(404, { message: 'Not Found' });
    const client = repository();
    expect(await client.postComment(3, 'one')).toBe(8);
    await client.react(8, 'eyes');
    expect(await client.editComment(8, 'two')).toBe(true);
    expect(await client.editComment(8, 'three')).toBe(false);
  });
});

describe('check runs', () => {
  const key = { name: 'Lathe / process', headSha: SHA, externalId: 'intent-1' };
  const output = { title: 'Title', summary: 'Summary' };

  test('the newest with the key is found across pages', async () => {
    const path = `${REPO}/commits/${SHA}/check-runs`;
    const page = (...check_runs) => ({ total_count: 4, check_runs });
    api()
      .get(path)
      .query({ check_name: key.name, app_id: 12, filter: 'all', per_page: 100 })
      .reply(
        200,
        page(
          { id: 9, external_id: null, status: 'queued' },
          { id: 4, external_id: 'intent-1', status: 'completed' },
        ),
        nextPage(`${path}?page=2`),
      );
    api()
      .get(`${path}?page=2`)
      .reply(
        200,
        page(
          { id: 7, external_id: 'intent-1', status: 'in_progress' },
          { id: 8, external_id: 'intent-2', status: 'queued' },
        ),
      );
    expect(await repository().findOwnCheckRun(key)).toEqual({ id: 7, isCompleted: false });
  });

  test('the gate is created completed, with its buttons', async () => {
    const buttons = [{ identifier: 'approve', label: 'Approve', description: 'Run it' }];
    const sent = { name: key.name, head_sha: SHA, external_id: 'intent-1', output, actions: buttons };
    api()
      .post(`${REPO}/check-runs`, { ...sent, status: 'completed', conclusion: 'action_required' })
      .reply(201, { id: 4 });
    expect(await repository().createCheckRun(key, { state: 'action_required', ...output, buttons })).toBe(4);
  });

  test('a run in progress is sent no conclusion', async () => {
    const update = api()
      .patch(`${REPO}/check-runs/4`, {
        status: 'in_progress',
        output,
        actions: [],
        details_url: 'https://web/r',
      })
      .reply(200, { id: 4 });
    await repository().updateCheckRun(4, {
      state: 'in_progress',
      ...output,
      buttons: [],
      detailsUrl: 'https://web/r',
    });
    expect(update.isDone()).toBe(true);
  });
});

test("the committer is the App's bot user, looked up again only after a failure", async () => {
  const github = connect();
  api().get('/app').reply(500, { message: 'Server Error' });
  await expect(github.committer(REF)).rejects.toMatchObject({ status: 500 });
  expectMint();
  expectBotLookup();
  const committer = { name: 'lathe-acme[bot]', email: '900+lathe-acme[bot]@users.noreply.github.test' };
  expect(await github.committer(REF)).toEqual(committer);
  expect(await github.committer(REF)).toEqual(committer);
});
