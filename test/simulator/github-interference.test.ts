import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { githubWithPull } from './github-support.ts';

const posting = { method: 'POST', path: /\/issues\/1\/comments$/ };
const bodies = (pr) => pr.comments.map(({ body }) => body);

test('a request can fail before or after its write', async () => {
  const { github, pr, inRepo } = await githubWithPull();
  const post = (body) => inRepo('POST /issues/1/comments', { body });
  github.failNext({ ...posting, status: 429, headers: { 'retry-after': '7' }, times: 2 });
  github.failNext({ ...posting, status: 502, afterWrite: true });

  expect((await inRepo('GET /issues/1/comments')).status).toBe(200);
  expect((await post('One')).headers.get('retry-after')).toBe('7');
  expect((await post('Two')).status).toBe(429);
  expect((await post('Three')).status).toBe(502);
  expect((await post('Four')).status).toBe(201);
  expect(bodies(pr)).toEqual(['Three', 'Four']);
});

test.each([false, true])('a paused request waits for its release (afterWrite: %s)', async (afterWrite) => {
  const { github, pr, inRepo } = await githubWithPull();
  const pause = github.pause({ ...posting, afterWrite });
  const answer = inRepo('POST /issues/1/comments', { body: 'Hello' });
  await pause.reached;
  expect(bodies(pr)).toEqual(afterWrite ? ['Hello'] : []);

  pause.release();
  expect((await answer).status).toBe(201);
  expect(bodies(pr)).toEqual(['Hello']);
});

test('a paused request whose client has gone is not carried out', async () => {
  const { github, pr, token, inRepo } = await githubWithPull();
  const pause = github.pause(posting);
  const options = { method: 'POST', headers: { authorization: `token ${token}` } };
  const client = request(`${github.url}/api/v3/repos/acme/shop/issues/1/comments`, options);
  client.end(JSON.stringify({ body: 'Abandoned' }));
  await pause.reached;
  await once(client.destroy(), 'error');
  pause.release();

  await inRepo('GET /pulls/1');
  await github.close();
  expect(bodies(pr)).toEqual([]);
});

test('a push can be paused after it has landed, and closing ends the pause', async () => {
  const { github, repo, token, git } = await githubWithPull();
  await git(token, 'clone', repo.cloneUrl, 'work');
  const pause = github.pause({ method: 'POST', path: /git-receive-pack/, afterWrite: true });
  const pushing = git(token, '-C', 'work', 'push', 'origin', 'HEAD:new');
  expect(await github.until(() => repo.head('new'))).toBe(await repo.head('main'));
  await pause.reached;

  await github.close();
  expect((await pushing).failed).toBe(true);
});

test('a wait that runs out shows the conversation and the check runs', async () => {
  const { github, pr, inRepo } = await githubWithPull();
  await pr.comment('writer', '/lathe process');
  const output = { title: 'Waiting', summary: 'For a worker' };
  await inRepo('POST /check-runs', { name: 'Lathe', head_sha: await pr.headSha(), output });
  await expect(github.until(() => pr.comments[1], 'a reply', 1)).rejects.toThrow(
    /a reply.*writer: \/lathe process.*queued: Waiting/s,
  );
});

test('a listener hears of changes until it stops listening', async () => {
  const { github, pr } = await githubWithPull();
  const seen = new Set();
  const stop = github.onChange(() => seen.add(bodies(pr).join()));
  await pr.comment('writer', 'One');
  stop();
  await pr.comment('writer', 'Two');
  expect([...seen]).toEqual(['One']);
});
