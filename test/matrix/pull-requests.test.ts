import { describe, expect, test } from 'vitest';
import { Machine } from '../local/support/machine.ts';
import { ANSWER, Conversation, result, shell } from '../scenarios/support/conversation.ts';
import { afterARun, proposal, skillPulls } from '../scenarios/support/skills.ts';
import { sharedStage } from '../scenarios/support/stage.ts';
import { lintErrors } from '../wording/commitlint.ts';

const stage = sharedStage();

const LINTED = { 'commitlint.config.js': "export default { extends: ['@commitlint/config-conventional'] };" };
const work = (file, words = {}) => shell(`touch ${file}; ${result(words)}`, '--yes');
const worded = (name) => ({
  commit_message: `feat: add ${name}`,
  title: `feat: offer ${name}`,
  description: `Has ${name}.`,
});
const messageOf = async ({ repository }, revision) =>
  (await repository.git('log', '-1', '--format=%B', revision)).trim();

test('a follow-up on the pull request rewrites it, a merge leaves it, and an undo brings back what was true', async () => {
  const issue = await stage.issue({ repository: { files: LINTED } });
  await issue.carryOut(work('one', worded('one')));
  const pr = issue.pullRequest;
  const request = await pr.carryOut(work('two', worded('two')), {
    script: [{ ...ANSWER, expect: ['Has one.'] }],
  });
  expect([pr.pull.title, pr.pull.body.match(/Has \w+/g)]).toEqual(['feat: offer two', ['Has two']]);
  expect(request.body).not.toContain('The work is in');

  await pr.carryOut('/lathe undo --yes', { script: [] });
  expect([pr.pull.title, pr.pull.body.match(/Has \w+/g)]).toEqual(['feat: offer one', ['Has one']]);
  expect(await messageOf(pr, 'lathe-issue/1')).toMatch(
    /^revert: feat: add two\n\nThis reverts commit \w{40}\./,
  );

  await issue.repository.push({ by: 'writer', branch: 'main', files: { later: '' } });
  await pr.carryOut('/lathe update --yes', { script: [] });
  expect(await messageOf(pr, 'lathe-issue/1')).toMatch(/^Merge branch 'main' into lathe-issue\/1\n/);
  expect(pr.pull.body).toMatch(
    new RegExp(`${(await pr.pull.headSha()).slice(0, 7)}.*\n.*has not checked it`),
  );
  for (const sha of (await pr.repository.git('rev-list', 'main..lathe-issue/1')).trim().split('\n'))
    expect(await lintErrors(await messageOf(pr, sha))).toEqual([]);

  await issue.carryOut('/lathe undo --yes', { script: [] });
  await issue.carryOut('/lathe undo --yes', { script: [] });
  expect(pr.pull.body).toContain('for a commit that has been reverted since');
});

test('a request for new words alone changes them, and leaves the last check', async () => {
  const issue = await stage.issue();
  await issue.carryOut(work('one', worded('one')));
  const { pull } = issue.pullRequest;
  const request = await issue.carryOut(shell(result(worded('more')), '--yes'));
  expect([request.title, pull.title]).toEqual(['Nothing changed', 'feat: offer more']);
  expect(pull.body).toMatch(new RegExp(`Has more.*${(await pull.headSha()).slice(0, 7)}`, 's'));
  expect(request.body).toContain("Lathe rewrote the pull request's title and description");

  await issue.carryOut(work('two', worded('two')));
  await issue.carryOut('/lathe undo --yes', { script: [] });
  expect([pull.title, pull.body.match(/Has \w+/g)]).toEqual(['feat: offer more', ['Has more']]);
});

test("an undo does not bring back the words of the issue's earlier pull request", async () => {
  const issue = await stage.issue();
  await issue.carryOut(work('one', worded('one')));
  await issue.pullRequest.pull.close('writer');
  await issue.repository.git('branch', '-D', 'lathe-issue/1');
  await issue.carryOut(work('two', worded('two')));
  await issue.carryOut('/lathe undo --yes', { script: [] });
  expect(issue.repository.pullRequests.at(-1).body).toMatch(/Has two.*has been reverted since/s);
});

test("malformed words cost no work, and Lathe's own follow the convention", async () => {
  const title = '[BUG] totals are wrong on the invoice page???';
  const words = { commit_message: 7, title: ['a'], description: {}, summary: 'Rounded.' };
  const body = work('total', words).replace(/.*\n/, '');
  const issue = await stage.issue({ repository: { files: LINTED }, title, body });
  await issue.carryOut('/lathe process --yes');
  const subject = 'fix: totals are wrong on the invoice page';
  expect(await messageOf(issue, 'lathe-issue/1')).toContain(`${subject}\n\nRefs: #1\nRequested-by: writer`);
  expect(issue.pullRequest.pull).toMatchObject({
    title: subject,
    body: expect.stringContaining('\nRounded.\n'),
  });
});

test('a repair is given the last message, and its approver is shown the one that is then pushed', async () => {
  const policy = 'verify: ["test -e mended"]\napproval: { publish: always }';
  const pr = await stage.pullRequest({ repository: { policy } });
  const secret = `ghp_${'aB3xY7'.repeat(3)}\u200B${'aB3xY7'.repeat(3)}`;
  const again = result({ commit_message: `Add both\n\nWith \u001b[1m${secret}\u001b[0m [skip ci]` });
  const script = `if test -e new; then touch mended; ${again}; else touch new; ${result({ commit_message: 'Add one' })}; fi`;
  const request = await pr.run(script, { more: [{ ...ANSWER, expect: ['Add one'] }] });

  const message = 'Add both\n\nWith [redacted] (skip ci)';
  for (const shown of [request.body, request.gate.check.summary]) expect(shown).toContain(message);
  expect((await stage.api.get(`/api/intents/${request.gate.id}`)).data.commit_message).toBe(message);
  await request.gate.press('approve');
  await stage.idle();
  expect(await messageOf(pr, 'feature')).toContain(`${message}\n\nRequested-by: writer`);
});

test("a signed commit has its author's sign-off, and nobody else's that the requester typed", async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'commits: { sign: true, sign_off: true }' } });
  const request = await pr.carryOut(`${work('new')}\nSigned-off-by: Mona <mona@example.com>`);
  const author = await pr.repository.git('log', '-1', '--format=%an <%ae>', 'feature');
  expect((await messageOf(pr, 'feature')).match(/^Signed-off-by.*/gm)).toEqual([
    `Signed-off-by: ${author.trim()}`,
  ]);
  expect(pr.repository.isVerified(await pr.pull.headSha())).toBe(true);
  expect(request.body).toContain('A Signed-off-by in the request was left out');
});

describe('a pull request is left as it is', () => {
  test("if it is a person's, even with a description that was copied from Lathe's", async () => {
    const issue = await stage.issue();
    await issue.carryOut(work('one', worded('one')));
    const { title, body } = issue.pullRequest.pull;
    const pr = await stage.pullRequest({ repository: issue.repository, title, body });
    const request = await pr.carryOut(work('two', worded('two')));
    expect([pr.pull.title, pr.pull.body, request.title]).toEqual([title, body, 'Pushed, not verified']);
    expect(stage.model.requests.at(-1).text).not.toContain('## The title and description');
  });

  test('if an earlier version opened it, and the result offers the new words', async () => {
    const issue = await stage.issue();
    const body =
      'Closes #1.\n\n**The agent says**\n\n> Done.\n\nRequested by @writer. First commit: verified.';
    const author = `${stage.github.app.slug}[bot]`;
    const pr = await stage.pullRequest({ repository: issue.repository, author, head: 'lathe-issue/1', body });
    const request = await issue.carryOut(work('two', worded('two')));
    expect([pr.pull.body, request.title]).toEqual([body, 'Pushed, not verified']);
    expect(request.body).toMatch(/cannot tell its own words.*Has two\./s);
  });

  test("if a stranger opened it from Lathe's branch, and the agent is not given its words", async () => {
    const issue = await stage.issue();
    const options = { author: 'stranger', head: 'lathe-issue/1', body: 'STRANGE' };
    const pr = await stage.pullRequest({ repository: issue.repository, ...options });
    const request = await issue.ask(shell(`touch two; ${result(worded('two'))}`));
    expect(request.body).toContain('whose author has no write access');
    await issue.carryOut('/lathe approve');
    expect([pr.pull.body, request.title]).toEqual(['STRANGE', 'Pushed, not verified']);
    expect(stage.model.requests.at(-1).text).not.toContain('STRANGE');
  });

  test('if GitHub refuses the edit, which fails no run', async () => {
    const issue = await stage.issue();
    await issue.carryOut(work('one', worded('one')));
    stage.github.failNext({ method: 'PATCH', path: /pulls\/2$/, status: 403 });
    const request = await issue.pullRequest.carryOut(work('two', worded('two')));
    expect(request.check.conclusion).toBe('success');
    expect(request.body).toContain('could not bring the pull request up to date');
  });

  test('if it cannot be looked up, and the result does not say to open one', async () => {
    const issue = await stage.issue();
    await issue.carryOut(work('one', worded('one')));
    const path = new RegExp(`${issue.repository.name}/pulls$`);
    const before = async () => stage.github.failNext({ method: 'GET', path, status: 403 });
    const script = [{ ...ANSWER, before }];

    const reworded = await issue.carryOut(shell(result(worded('more')), '--yes'), { script });
    expect(reworded.body).toContain('could not bring the pull request up to date');
    expect(reworded.body).not.toContain('refused the pull request');
    expect((await stage.api.get(`/api/intents/${reworded.id}`)).data.state).toBe('completed');

    const pushed = await issue.carryOut(work('two'), { script });
    expect(pushed.body).toContain('If the branch has one, its description may be out of date');
  });

  test('if the agent takes back the edits that its new words told of', async () => {
    const issue = await stage.issue();
    await issue.carryOut(work('one', worded('one')));
    const asks = result({ status: 'needs_input', question: 'Keep it?', ...worded('bad') });
    const request = await issue.carryOut(
      shell(`if test -e bad; then rm bad; else touch bad; ${asks}; fi`, '--yes'),
    );
    await issue.carryOut('/lathe answer no');
    expect([request.title, issue.pullRequest.pull.title]).toEqual(['Nothing changed', 'feat: offer one']);
  });
});

test('labels and reviewers arrive though answers are lost, and a team is asked only if it can be', async () => {
  const policy = 'pull_requests: { labels: [bot], reviewers: [maintainer, acme/core, other/core] }';
  const issue = await stage.issue({ repository: { policy } });
  issue.repository.addTeam('core');
  for (const path of [/pulls$/, /issues\/2\/labels$/])
    stage.github.failNext({
      method: 'POST',
      path,
      status: 502,
      afterWrite: true,
      headers: { 'retry-after': '0.01' },
    });
  const request = await issue.carryOut(work('one'));
  await request.reaches('Pushed');
  expect(issue.repository.pullRequests).toMatchObject([
    { labels: ['bot'], requestedReviewers: ['maintainer'] },
  ]);
  expect(request.body).toMatch(/did not ask acme\/core, other\/core for a review.*members: read/);
});

describe('on the control branch', () => {
  const policy = 'commits: { sign_off: true }\npull_requests: { labels: [bot], reviewers: [maintainer] }';

  async function expectSettings({ repository, pull }) {
    expect([pull.labels, pull.requestedReviewers]).toEqual([['bot'], ['maintainer']]);
    const author = await repository.git('log', '-1', '--format=%an <%ae>', pull.headBranch);
    const message = await messageOf({ repository }, pull.headBranch);
    expect(message.split('\n').at(-1)).toBe(`Signed-off-by: ${author.trim()}`);
    expect(await lintErrors(message)).toEqual([]);
  }

  test("a skill's pull request has the policy's sign-off, labels and reviewers", async () => {
    const { repository, learn } = await afterARun(stage, { repository: { policy } });
    await learn([proposal('seed-first')]);
    await expectSettings(skillPulls(stage, repository)[0]);
  });

  test("so has the harness's, whose hypothesis gives way only to a whole new one", async () => {
    const issue = await stage.issue({ repository: { files: { ...LINTED, '.github/lathe.yml': policy } } });
    await issue.carryOut('/lathe ask why?');
    const edit = (words) =>
      shell(`echo More. >> .lathe/harness/task/instructions.md; ${result(words)}`, '--yes', 'harness');
    const why = (name) => ({ hypothesis: `Helps ${name}.`, rollback: `Hurts ${name}.` });
    await issue.carryOut(edit(why('one')));
    const pr = new Conversation(stage, issue.repository, issue.repository.pullRequests[0]);
    await expectSettings(pr);

    await pr.carryOut(edit({ summary: 'Mended a typo.' }));
    expect(pr.pull.body).toMatch(/Helps one.*Hurts one.*may be out of date/s);
    await pr.carryOut(edit(why('two')));
    expect(pr.pull.body.match(/H\w+s (one|two)/g)).toEqual(['Helps two', 'Hurts two']);
  });
});

describe('the agent is given the template', () => {
  async function promptWith(files, owner = 'acme') {
    const issue = await stage.issue({ repository: { owner, files } });
    await issue.carryOut(shell('true', '--yes'));
    return stage.model.requests.at(-1).text;
  }

  test('that GitHub would fill in, then those of a folder, and none that is hidden or encrypted', async () => {
    const text = await promptWith({
      '.github/PULL_REQUEST_TEMPLATE/bug.md': 'For bugs',
      '.github/PULL_REQUEST_TEMPLATE/locked.md': '\0GITCRYPT\0For nobody',
      '.github/PULL_REQUEST_TEMPLATE/private.md': 'For insiders',
      '.latheignore': 'private.md',
      'docs/pull_request_template.txt': 'For docs',
      PULL_REQUEST_TEMPLATE: 'For all',
      'src/pull_request_template.md': 'For sources',
    });
    expect(text.match(/^For \w+$/gm)).toEqual(['For all', 'For bugs']);
  });

  test('of the owner, if the repository has none', async () => {
    const files = { 'pull_request_template.md': 'For the whole company' };
    await stage.github.createRepository({ owner: 'globex', name: '.github', files });
    expect(await promptWith({ a: '' }, 'globex')).toContain('For the whole company');
  });
});

test('the local CLI signs off as its user, keeps the pull request true, and starts no request by a label', async () => {
  const policy =
    'commits: { sign_off: true }\npull_requests: { labels: [bot, lathe], reviewers: [maintainer] }';
  const issue = await stage.issue({ repository: { policy } });
  const machine = await Machine.withClone(stage, issue.repository);
  stage.model.script([ANSWER, ANSWER]);

  const first = await machine.task(`touch one; ${result(worded('one'))}`, 'issue 1');
  const { pull } = issue.pullRequest;
  await pull.edit('writer', { title: 'Mine' });
  const second = await machine.task(`touch two; ${result(worded('two'))}`, 'pr 2');
  await stage.idle();

  const author = await issue.repository.git('log', '-1', '--format=%an <%ae>', 'lathe-issue/1');
  expect(await messageOf(issue, 'lathe-issue/1')).toMatch(
    new RegExp(`^feat: add two\n\n.*Signed-off-by: ${author.trim()}$`, 's'),
  );
  expect(pull).toMatchObject({
    title: 'Mine',
    labels: ['bot'],
    requestedReviewers: ['maintainer'],
    comments: [],
  });
  expect(pull.body).toContain('Has two.');
  expect(first.stdout).toContain('did not add the label lathe');
  expect(second.stdout).toMatch(/Someone has edited the title.*offer two/s);
});

test.each(['claude-p-stream', 'codex-exec'])('%s words its commit and its pull request', async (runner) => {
  const issue = await stage.issue({
    repository: { files: { 'pull_request_template.md': '## Why it is safe' } },
  });
  const script = [
    { expect: ['## Why it is safe'], shell: 'touch one' },
    { finish: { status: 'done', summary: 'Done.', ...worded('one') } },
  ];
  await issue.carryOut(`/lathe process --yes --runner ${runner}`, { script });
  expect(await messageOf(issue, 'lathe-issue/1')).toMatch(/^feat: add one\n/);
  expect(issue.pullRequest.pull).toMatchObject({
    title: 'feat: offer one',
    body: expect.stringContaining('Has one.'),
  });
});
