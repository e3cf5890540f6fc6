import { expect, test } from 'vitest';
import { ANSWER, result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const EDIT = 'echo more >> a.txt';

function fork({ policy = undefined, ...options } = {}) {
  return stage.pullRequest({
    repository: { private: false, policy },
    fork: true,
    author: 'outsider',
    ...options,
  });
}

test("the reply's command gives the agent's exact tree, from a deleted fork whose head was also named main", async () => {
  const pr = await fork({
    head: 'main',
    files: { 'crlf.txt': 'a\r\n', 'doomed.txt': 'x', 'run.sh': 'echo\n' },
  });
  const [head, main] = [await pr.pull.headSha(), await pr.repository.head('main')];
  await pr.pull.deleteFork();
  const request = await pr.run(String.raw`
    printf 'b\r\n' >> crlf.txt; rm doomed.txt; chmod +x run.sh; ln -s a.txt link; : > empty
    head -c 300 /dev/urandom > noise.bin; printf 'caf\351 ' > '日本語 name'
    export GIT_INDEX_FILE="$HOME/index"; git add -A; echo "tree $(git write-tree)"`);
  expect(request.checks[0].summary).toContain('a patch to apply, since Lathe never pushes to a fork');

  const [, tree] = /tree ([0-9a-f]{40})/.exec((await request.archive()).summary.agent_summary);
  const sh = await pr.checkout();
  expect(await sh(`${request.applyCommand}; git write-tree`)).toBe(tree);
  expect(request.check.conclusion).toBe('success');
  expect([await pr.pull.headSha(), await pr.repository.head('main')]).toEqual([head, main]);
  expect((await pr.repository.git('branch', '--format=%(refname:short)')).trim().split('\n')).toEqual([
    'lathe',
    'main',
  ]);
  expect(await pr.repository.git('branch', '--contains', head)).toBe('');
});

test('neither auto, --yes nor a review approves anything on a fork', async () => {
  const pr = await fork({ policy: 'approval: { controlled: auto }' });
  for (const command of ['process', 'ask', 'review'])
    await pr.ask(shell(result({ findings: [] }), '--yes', command));
  stage.github.tick();
  await pr.pull.review('maintainer', { state: 'approved' });
  await stage.idle();
  expect(stage.model.requests).toEqual([]);
  for (const { title, body } of pr.requests) {
    expect(title).toBe('Waiting for approval');
    expect(body).toContain('`--yes` does not count here: work on a fork needs an explicit approval');
  }

  const review = pr.requests[2];
  stage.model.script([ANSWER]);
  await review.press('approve');
  await stage.idle();
  expect(review.check.conclusion).toBe('success');
});

test("a fork's author cannot ask, and a push between the approving comment and its webhook cancels", async () => {
  const pr = await fork();
  expect(await pr.say('outsider', shell(EDIT))).toContain('only people with write access');
  const request = await pr.ask(shell(EDIT));
  const release = stage.github.holdDeliveries();
  await pr.pull.comment('maintainer', '/lathe approve');
  await pr.pull.push('outsider', { 'evil.sh': 'x' });
  await release();
  await stage.idle();
  expect([request.title, stage.model.requests]).toEqual(['Canceled', []]);
});

test('the agent has neither what is pushed to the fork during its run, nor what an earlier run left', async () => {
  const pr = await fork();
  const first = await pr.run(
    `ask_model; ls; ${EDIT}; echo left > .git-ignored; echo .git-ignored > .gitignore`,
    {
      meanwhile: () => pr.pull.push('outsider', { later: 'x' }),
      more: [ANSWER],
    },
  );
  expect(first.body).toContain('feature.txt');
  expect(first.body).not.toContain('later');
  // No snapshots of a fork, and no transcripts in a public repository.
  const { files } = await first.archive();
  expect(files).toContain('patches/export.diff');
  expect(files.filter((path) => /^(source|sessions)\//.test(path))).toEqual([]);
  expect((await pr.run('ls -A')).body).not.toContain('git-ignored');
});

test("a fork's input is shown though GitHub refuses the check", async () => {
  const pr = await fork();
  await stage.idle();
  stage.github.failNext({ method: 'POST', path: /check-runs$/, status: 422 });
  expect((await pr.ask(shell(EDIT))).body).toMatch(/What the agent is given[\s\S]*A feature\./);
});
