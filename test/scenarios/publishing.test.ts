import { describe, expect, test } from 'vitest';
import { shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const EDIT = 'sed -i s/one/ONE/ a.txt';

/** Runs the command from the status comment in a person's clone, and gives `a.txt` as it then is. */
async function afterApplying(pr, request) {
  return (await pr.checkout())(`${request.applyCommand}; cat a.txt`);
}

async function expectCreditAndRun({ repository }, request) {
  const trailers = await repository.git('log', '-1', '--format=%(trailers)', 'feature');
  expect(trailers).toContain(`Lathe-Run: ${(await request.archive()).summary.run_id}\n`);
  expect(trailers).toMatch(/^Co-authored-by: writer <\d+\+writer@users\.noreply\.\S+>$/m);
}

async function isSigned({ repository }, revision) {
  return repository.isVerified(await repository.git('rev-parse', revision));
}

test("a run outlasts expired tokens and a writer's push, and a cancel during its own push is too late", async () => {
  const pr = await stage.pullRequest();
  const meanwhile = async () => {
    stage.github.expireTokens();
    await pr.pull.push('writer', { 'b.txt': 'moved\n' });
  };
  const push = stage.github.pause({ method: 'POST', path: /git-receive-pack/ });
  const running = pr.run(EDIT, { meanwhile });
  await push.reached;
  expect(await pr.say('writer', '/lathe cancel')).toContain('too late');
  stage.github.expireTokens();
  push.release();

  const request = await running;
  expect([request.title, stage.model.requests.length]).toEqual(['Pushed, not verified', 1]);
  expect(request.body).toContain('The branch had moved');
  expect([await pr.text('b.txt'), await pr.text('a.txt')]).toEqual([
    'moved\n',
    expect.stringContaining('ONE'),
  ]);
  expect((await request.archive()).files).toContain('source/final/a.txt');
  await expectCreditAndRun(pr, request);
  expect(await isSigned(pr, 'feature')).toBe(false);
});

test.each([
  [
    'a protected branch refuses the push',
    (pr) => pr.repository.refusePushes('feature', 'protected'),
    'GH006',
  ],
  [
    'the approver loses access',
    (pr) => pr.repository.setRole('maintainer', 'none'),
    'maintainer may no longer approve',
  ],
  [
    // Had Lathe heard of it, it would have stopped the agent.
    'the pull request is closed unheard',
    (pr) => {
      stage.github.dropDeliveries('pull_request.closed');
      return pr.pull.close('writer');
    },
    'the pull request was closed',
  ],
])('when %s, the work is handed over, whatever the agent claims', async (_, happen, reason) => {
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const request = await pr.run(`${EDIT}; echo 'I pushed the fix.'`, { meanwhile: async () => happen(pr) });
  expect(await pr.repository.head('feature')).toBe(head);
  expect([request.title, request.check.conclusion]).toEqual([
    'Not pushed: the patch is ready to apply',
    'failure',
  ]);
  expect(request.body).toContain(reason);
  expect(await afterApplying(pr, request)).toContain('ONE');
});

describe('GitHub signs', () => {
  const EDITS = String.raw`printf 'crlf\r\n' >> a.txt; rm README.md; printf '\0\377' > blob; : > empty
    mkdir -p 深い/folder; echo echo > 深い/folder/run.sh; chmod +x 深い/folder/run.sh; ln -s a.txt link`;

  test('a commit of exactly the local tree, with both parents of a merge, when the policy asks', async () => {
    const pr = await stage.pullRequest({ repository: { policy: 'commits: { sign: true }' } });
    await pr.repository.push({ by: 'writer', branch: 'main', files: { 'base.txt': 'base\n' } });
    const parents = `${await pr.pull.headSha()}\n${await pr.repository.head('main')}`;
    const tree = await (await pr.checkout())(`echo base > base.txt; ${EDITS}; git add -A; git write-tree`);

    const request = await pr.run(`git merge -q --no-edit origin/main; ${EDITS}`);
    expect(request.title).toBe('Pushed, not verified');
    expect(request.body).toMatch(/It merges `\w+` of `main`/);
    expect(await pr.repository.git('rev-parse', 'feature^{tree}', 'feature^@')).toBe(`${tree}\n${parents}`);
    expect([await isSigned(pr, 'feature'), request.check.headSha]).toEqual([true, await pr.pull.headSha()]);
    await expectCreditAndRun(pr, request);
  });

  test('once classic branch protection has refused an unsigned commit', async () => {
    const pr = await stage.pullRequest();
    pr.repository.addRule('feature', 'required_signatures', { classic: true });
    const request = await pr.carryOut(shell(EDIT, '--yes'));
    expect([request.title, await isSigned(pr, 'feature')]).toEqual(['Pushed, not verified', true]);
  });

  test("the first commit of an issue's branch under a ruleset, once, though the answer is lost", async () => {
    const issue = await stage.issue();
    issue.repository.addRule('lathe-issue/*', 'required_signatures');
    stage.github.failNext({ method: 'POST', path: /git\/refs$/, status: 502, afterWrite: true });
    await issue.carryOut(shell('echo x > x', '--yes'));
    expect(await isSigned(issue, 'lathe-issue/1')).toBe(true);
    expect(await issue.repository.git('rev-list', '--count', 'main..lathe-issue/1')).toBe('1');
    expect(issue.repository.pullRequests).toHaveLength(1);
  });
});
