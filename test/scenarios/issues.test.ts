import { expect, test } from 'vitest';
import { block, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const APPEND = block('echo mended >> log');
const GIF = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64');

const logOf = async ({ repository }) => (await repository.read('lathe-issue/1', 'log'))?.toString();

test('the label ends in one draft pull request that closes the issue, and labelling again updates it', async () => {
  const issue = await stage.issue({ repository: { private: false }, body: `Mend it.\n\n${APPEND}` });
  const main = await issue.repository.head('main');
  const status = await issue.replyTo(() => issue.subject.label('writer', 'lathe'));
  for (const part of [
    '`/lathe approve`',
    '`--yes`',
    'controlled: auto',
    'echo mended >> log',
    main.slice(0, 7),
  ])
    expect(status).toContain(part);
  expect(status).not.toContain('press');

  const first = await issue.carryOut('/lathe approve', { login: 'maintainer' });
  const [pull] = issue.repository.pullRequests;
  expect(pull).toMatchObject({
    title: 'Resolve "It is broken"',
    isDraft: true,
    headBranch: 'lathe-issue/1',
    baseBranch: 'main',
  });
  expect(pull.body).toMatch(/^Closes #1\.\n/);
  expect(first.body).toContain(`[pull request #2](${pull.htmlUrl})`);
  expect((await first.archive()).summary).toMatchObject({ subject: 'issue-1', shas: { head: main } });

  await issue.subject.unlabel('writer', 'lathe');
  stage.github.tick();
  await issue.replyTo(() => issue.subject.label('writer', 'lathe'));
  const second = await issue.carryOut('/lathe approve', { login: 'maintainer' });
  expect(second.body).toContain('[pull request #2]');
  expect(issue.repository.pullRequests).toEqual([pull]);
  expect([await logOf(issue), await issue.repository.head('main')]).toEqual(['mended\nmended\n', main]);
  expect(issue.lathesComments).toHaveLength(2);
});

test('work starts from the commit that was approved, though the default branch has moved', async () => {
  const issue = await stage.issue();
  const approved = await issue.repository.head('main');
  await issue.ask(shell('ls > log'));
  await issue.repository.push({ by: 'writer', branch: 'main', files: { later: 'x' } });
  await issue.carryOut('/lathe approve');
  expect(await issue.repository.git('rev-parse', 'lathe-issue/1^')).toContain(approved);
  expect(await logOf(issue)).not.toContain('later');
});

test("a person's push to the issue's branch cancels a waiting request, and is built on by the next", async () => {
  const issue = await stage.issue();
  await issue.carryOut(shell('echo one > log', '--yes'));
  const waiting = await issue.ask(shell('echo two >> log'));
  await issue.repository.pullRequests[0].push('writer', { log: 'by hand\n' });
  await issue.carryOut('/lathe approve', { script: [] });
  expect(waiting.body).toContain('someone pushed after the request');
  await issue.carryOut(shell('echo three >> log', '--yes'));
  expect(await logOf(issue)).toBe('by hand\nthree\n');
});

test('a label that the policy names in Japanese starts one request, however often it is delivered', async () => {
  const issue = await stage.issue({ repository: { policy: 'labels: { process: "ＡＩにお任せ" }' } });
  expect(await issue.replyTo(() => issue.subject.label('writer', 'bug'))).toBe('');
  const delivery = await issue.subject.label('writer', 'AIにお任せ');
  await stage.github.redeliver(delivery, { newGuid: true });
  await stage.idle();
  expect(issue.requests.map(({ title }) => title)).toEqual(['Waiting for approval']);
});

test('the label works on a pull request too, and not for someone who can only triage', async () => {
  const pr = await stage.pullRequest();
  pr.repository.setRole('triager', 'triage');
  expect(await pr.replyTo(() => pr.pull.label('triager', 'lathe'))).toContain(
    'only people with write access',
  );
  await pr.pull.unlabel('writer', 'lathe');
  await pr.replyTo(() => pr.pull.label('writer', 'Lathe'));
  expect(pr.requests[0].check.text).toContain("Carry out what the pull request's description asks for");
});

test('the agent is shown an image whose link has no extension, and a dead one ends nothing', async () => {
  const repository = await stage.repository();
  const body = `![](${repository.attach(GIF)})\n<img src="${repository.attach(undefined)}">`;
  const issue = await stage.issue({ repository, body });
  const request = await issue.ask('/lathe process --runner claude-p-stream');
  expect(request.body).toMatch(/the 1 image\(s\) in that text[\s\S]*Left out:[\s\S]*image/);
  await issue.carryOut('/lathe approve', { script: [{ finish: { status: 'done', summary: 'Seen.' } }] });
  expect(stage.model.requests.map(({ images }) => images)).toEqual([[expect.stringMatching(/^image\//)]]);
  expect(request.title).toBe('Nothing changed');
  expect(repository.pullRequests).toEqual([]);
});

test('closing the issue cancels its request, and what needs a pull request says so', async () => {
  const issue = await stage.issue();
  expect(await issue.say('writer', '/lathe review')).toContain('needs a pull request');
  const request = await issue.ask('/lathe process');
  await issue.subject.close('writer');
  await request.reaches('Canceled');
  expect(request.body).toContain('the issue was closed');
});

test('putting the label back names the waiting request, or replaces it after an edit', async () => {
  const issue = await stage.issue();
  const relabel = () =>
    issue.replyTo(async () => {
      stage.github.tick();
      await issue.subject.unlabel('writer', 'lathe');
      await issue.subject.label('writer', 'lathe');
    });
  await issue.replyTo(() => issue.subject.label('writer', 'lathe'));
  expect(await relabel()).toContain('has already asked');
  await issue.subject.edit('reporter', { body: 'Mend it well.' });
  expect(await relabel()).toContain('Mend it well.');
  expect(issue.requests.map(({ title }) => title)).toEqual(['Canceled', 'Waiting for approval']);
});
