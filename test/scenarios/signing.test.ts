import { expect, test } from 'vitest';
import { shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const EDITS = String.raw`printf 'crlf\r\n' >> a.txt; rm README.md; printf '\0\377' > blob; : > empty
  mkdir -p 深い/folder; echo echo > 深い/folder/run.sh; chmod +x 深い/folder/run.sh; ln -s a.txt link`;

async function isSigned({ repository }, revision) {
  return repository.isVerified(await repository.git('rev-parse', revision));
}

test.each([
  ['a ruleset', undefined, {}],
  ['classic branch protection', undefined, { classic: true }],
  ['the policy', 'commits: { sign: true }', undefined],
])('when %s asks for it, GitHub signs a commit of exactly the local tree', async (_, policy, rule) => {
  const pr = await stage.pullRequest({ repository: { policy } });
  if (rule) pr.repository.addRule('feature', 'required_signatures', rule);
  const head = await pr.pull.headSha();
  const expected = await (await pr.checkout())(`${EDITS}; git add -A; git write-tree`);
  const request = await pr.run(EDITS);
  expect(request.title).toBe('Pushed, not verified');
  expect(await pr.repository.git('rev-parse', 'feature^{tree}', 'feature^')).toBe(`${expected}\n${head}`);
  expect(await isSigned(pr, 'feature')).toBe(true);
  expect(request.check.headSha).toBe(await pr.pull.headSha());
});

test.each([false, true])('the commit credits the requester and names the run (signed: %s)', async (sign) => {
  const pr = await stage.pullRequest({ repository: { policy: `commits: { sign: ${sign || 'auto'} }` } });
  const { run_id } = (await (await pr.run('echo x > x')).archive()).summary;
  const trailers = await pr.repository.git('log', '-1', '--format=%(trailers)', 'feature');
  expect(trailers).toContain(`Lathe-Run: ${run_id}\n`);
  expect(trailers).toMatch(/^Co-authored-by: writer <\d+\+writer@users\.noreply\.\S+>$/m);
  expect(await isSigned(pr, 'feature')).toBe(sign);
});

test("an issue's new branch starts with a signed commit, once, though the answer is lost", async () => {
  const issue = await stage.issue();
  issue.repository.addRule('lathe-issue/*', 'required_signatures');
  stage.github.failNext({ method: 'POST', path: /git\/refs$/, status: 502, afterWrite: true });
  await issue.carryOut(shell('echo x > x', '--yes'));
  expect(await isSigned(issue, 'lathe-issue/1')).toBe(true);
  expect(await issue.repository.git('rev-list', '--count', 'main..lathe-issue/1')).toBe('1');
  expect(issue.repository.pullRequests).toHaveLength(1);
});

test('a push that lands while the commit is being signed is kept', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'commits: { sign: true }' } });
  const move = stage.github.pause({ method: 'PATCH', path: /git\/refs/ });
  const running = pr.run('echo x > x');
  await move.reached;
  await pr.pull.push('writer', { raced: 'first\n' });
  move.release();
  await running;
  expect([await pr.text('raced'), await pr.text('x'), await isSigned(pr, 'feature')]).toEqual([
    'first\n',
    'x\n',
    true,
  ]);
});

test.each([
  [
    "a file name that GitHub's API cannot take",
    undefined,
    `touch "$(printf 'caf\\351')"`,
    'only file names in UTF-8',
  ],
  ['a policy that forbids signing', 'commits: { sign: false }', 'echo x > x', 'verified signatures'],
])('with %s, the patch is handed over', async (_, policy, script, cause) => {
  const pr = await stage.pullRequest({ repository: { policy } });
  pr.repository.addRule('feature', 'required_signatures');
  const head = await pr.pull.headSha();
  const request = await pr.run(script);
  expect(request.body).toContain(cause);
  expect([await pr.pull.headSha(), request.applyCommand]).toEqual([head, expect.any(String)]);
});

test('a commit that is taken off the branch while Lathe signs is not brought back', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'commits: { sign: true }' } });
  await pr.pull.push('writer', { oops: 'x' });
  const upload = stage.github.pause({ method: 'POST', path: /git\/blobs/ });
  const running = pr.run('echo x > x');
  await upload.reached;
  await pr.repository.git('update-ref', 'refs/heads/feature', 'feature^');
  upload.release();
  await running;
  expect(await pr.repository.git('diff', '--name-only', 'main', 'feature')).toBe('feature.txt\nx');
});

test('a refused upload is no unconfirmed push', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'commits: { sign: true }' } });
  stage.github.failNext({ method: 'POST', path: /git\/blobs/, status: 422 });
  expect((await pr.run('echo x > x')).body).toContain('must be signed, and could not be');
});

test('a merge of the base is signed with both parents, and an undo takes back only the edits beside it', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'commits: { sign: true }' } });
  await pr.repository.push({ by: 'writer', branch: 'main', files: { 'base.txt': 'from the base\n' } });
  const parents = `${await pr.pull.headSha()}\n${await pr.repository.head('main')}`;
  const request = await pr.run('git merge -q --no-edit origin/main; echo x > x');
  expect(request.body).toMatch(/It merges `\w+` of `main`/);
  expect([await pr.repository.git('rev-parse', 'feature^@'), await isSigned(pr, 'feature')]).toEqual([
    parents,
    true,
  ]);
  await pr.carryOut('/lathe undo --yes', { script: [] });
  expect([await pr.text('base.txt'), await pr.text('x')]).toEqual(['from the base\n', undefined]);
});
