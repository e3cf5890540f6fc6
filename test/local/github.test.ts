import { expect, test } from 'vitest';
import { ANSWER } from '../scenarios/support/conversation.ts';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();

async function atPullRequest(options = {}) {
  const pr = await stage.pullRequest(options);
  return { pr, machine: await Machine.withClone(stage, pr.repository) };
}

test('an issue becomes a pull request against a default branch that is not main', async () => {
  const issue = await stage.issue({ repository: { defaultBranch: 'develop' }, body: 'The count is off.' });
  const machine = await Machine.withClone(stage, issue.repository);
  stage.model.script([{ ...ANSWER, expect: ['The count is off.'] }, ANSWER]);

  const { stdout } = await machine.task('touch new', 'issue 1', { LATHE_TASK_CLEANUP: 'never' });
  await machine.task('touch newer', issue.subject.htmlUrl);

  const [pull, ...others] = issue.repository.pullRequests;
  expect([pull.baseBranch, pull.headBranch, others]).toEqual(['develop', 'lathe-issue/1', []]);
  expect(pull.body).toMatch(/(Closes|Fixes) #1/);
  expect(stdout).toContain(pull.htmlUrl);
  expect(stdout).toContain('lathe-worktrees/task-issue-1');
  expect(await issue.repository.git('ls-tree', '--name-only', 'lathe-issue/1', 'new', 'newer')).toMatch(
    /^new\nnewer\s*$/,
  );
});

test("a pull request that is checked out and dirty is left as it is, and the base's .latheignore binds", async () => {
  const { pr, machine } = await atPullRequest({
    repository: { files: { '.latheignore': 'private/\n', 'private/notes': 'mine\n' } },
    files: { '.latheignore': '', 'feature.txt': 'feature\n' },
  });
  await machine.sh('git checkout -q feature; echo edited >> feature.txt');
  const before = await machine.belongings();

  const { stdout } = await machine.task('mkdir private; echo agent > private/notes; touch new', 'pr 1');

  expect([await pr.text('new'), await pr.text('private/notes'), await machine.belongings()]).toEqual([
    '',
    'mine\n',
    before,
  ]);
  expect(stdout).toContain('The edit of private/notes was left out');
});

test('with no variable, the token comes from gh, and is stored nowhere', async () => {
  const { machine } = await atPullRequest();
  await machine.program('gh', `test "$*" = "auth token --hostname ${stage.github.host}" && echo "$KEYRING"`);
  await machine.sh('git config --global credential.helper store');

  const { exitCode } = await machine.task('true', 'pr 1', {
    GH_TOKEN: undefined,
    KEYRING: machine.env.GH_TOKEN,
  });

  expect([exitCode, await machine.sh('grep -rlF "$GH_TOKEN" "$HOME" || :')]).toEqual([0, '']);
});

test('a wrong or missing token, number or address is named, before anything is spent', async () => {
  const { pr, machine } = await atPullRequest();
  await pr.repository.openIssue({ author: 'reporter', title: 'An issue', body: '' });
  await machine.program('gh', 'exit 1');

  expect(await machine.refusal('lathe task pr 1', { GH_TOKEN: undefined })).toMatch(
    /no token for .*\. Set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`/,
  );
  expect(await machine.refusal('lathe task pr 1', { GH_TOKEN: 'expired' })).toMatch(
    /does not take the token/,
  );
  expect(await machine.refusal('lathe task pr 9')).toMatch(/has no pull request #9/);
  expect(await machine.refusal('lathe process 2')).toMatch(/not a pull request\. Use `issue 2`/);
  expect(await machine.refusal('lathe task issue 1')).toMatch(/not an issue\. Use `pr 1`/);
  expect(await machine.refusal(`lathe task http://${stage.github.host}/acme/other/pull/1`)).toMatch(
    /not in acme\//,
  );
  await pr.pull.close('writer');
  expect(await machine.refusal('lathe task pr 1')).toMatch(/closed/);
  expect(stage.model.requests).toEqual([]);
});

test("a fork's patch is handed over, and a fork does not run unsandboxed unasked", async () => {
  const { pr, machine } = await atPullRequest({ fork: true, author: 'stranger' });

  const unsandboxed = await machine.task('touch new', '--no-sandbox pr 1');
  expect([unsandboxed.exitCode, stage.model.requests]).toEqual([1, []]);
  expect(unsandboxed.stderr).toMatch(/comes from a fork, and its code would run as you/);

  const { exitCode, stdout } = await machine.task('echo new > new', 'pr 1');
  expect([exitCode, await pr.text('new'), await machine.sh('ls lathe-worktrees')]).toEqual([
    4,
    undefined,
    '',
  ]);
  expect(await machine.sh(`${/git cat-file .*/.exec(stdout)[0]}; cat new`)).toBe('new');
});

test('a public origin gets no transcript, and no copy of commits that were never pushed', async () => {
  const { pr, machine } = await atPullRequest({ repository: { private: false } });
  await machine.sh('echo unreleased > draft.txt; git add .; git commit -qm draft');
  await machine.sh('git config lathe.shareUnpublished true');

  const { stdout } = await machine.task('touch new');

  const shared = await pr.repository.git('ls-tree', '-r', '--name-only', 'lathe');
  expect(shared).toContain('patches/export.diff');
  expect(shared).not.toMatch(/sessions\/|draft\.txt/);
  expect(await machine.sh(`find ${/^Transcripts +(.*)/m.exec(stdout)[1]} -name events.jsonl`)).not.toBe('');
  expect(await pr.repository.git('for-each-ref', 'refs/heads/lathe-task')).toBe('');
});
