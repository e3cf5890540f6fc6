import { describe, expect, test } from 'vitest';
import {
  api,
  connect,
  expectBotLookup,
  expectMint,
  REF,
  REPO,
  repository,
  TOKENS,
  tokenNamed,
  WRITER,
  withMockGitHub,
} from './mock-github.ts';

withMockGitHub();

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

test.each([
  ['A. Writer-O’Role', 'A. Writer-O’Role'],
  ['書き手　係', '書き手　係'],
  [null, 'writer'],
  ['A <a@b.test>', 'writer'],
  ['A\nSigned-off-by', 'writer'],
  ['Fixes #1', 'writer'],
  ['[skip ci]', 'writer'],
])('the profile name %j is credited as %s', async (profileName, name) => {
  api()
    .get('/users/writer')
    .reply(200, { ...WRITER, name: profileName });
  expect(await repository().commitIdentity('writer')).toEqual({
    name,
    email: '1+writer@users.noreply.github.test',
  });
});

describe('labels', () => {
  const label = { name: 'lathe', color: 'ffffff', description: 'Ask Lathe' };
  const refuse = (code) =>
    api()
      .post(`${REPO}/labels`, label)
      .reply(422, { message: 'Validation Failed', errors: [{ code }] });

  test('one that exists is left alone', async () => {
    refuse('already_exists');
    await expect(repository().ensureLabel(label)).resolves.toBeUndefined();
  });

  test('one that is invalid is an error', async () => {
    refuse('invalid');
    await expect(repository().ensureLabel(label)).rejects.toMatchObject({ status: 422 });
  });
});

test("a repository is located under GitHub's spelling, with a token that reads only its metadata", async () => {
  api().get('/repos/ACME/Widgets/installation').reply(200, { id: 5 });
  api()
    .post(TOKENS, { repositories: ['Widgets'], permissions: { metadata: 'read' } })
    .reply(201, { token: tokenNamed('first'), expires_at: '2099-01-01T00:00:00Z' });
  api()
    .get('/repos/ACME/Widgets')
    .reply(200, { id: 77, name: 'widgets', owner: { id: 3, login: 'acme' } });
  expect(await connect().locate('ACME', 'Widgets')).toEqual(REF);
});
