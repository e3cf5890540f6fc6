import { describe, expect, onTestFinished, test } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { ANSWER, result, shell } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const LINE = { path: 'feature.txt', line: 1 };

const previewOf = async (pr, words) => (await pr.ask(`/lathe process ${words}`)).check.text;

/** Lathe reads the request only after `meanwhile`. */
async function overtaken(conversation, ask, meanwhile) {
  stage.github.tick();
  const release = stage.github.holdDeliveries();
  await ask();
  await meanwhile();
  return conversation.replyTo(release);
}

describe('pointing', () => {
  test.each(['reviewer[bot]', 'stranger'])(
    "a reply passes on the thread that %s began, and no other stranger's words",
    async (login) => {
      const pr = await stage.pullRequest();
      const { id } = await pr.pull.commentInline(login, { ...LINE, body: 'Use a Set.' });
      await pr.pull.commentInline('passer-by', { replyTo: id, body: 'INTRUDER' });
      await pr.pull.commentInline(login, { ...LINE, body: 'ELSEWHERE' });
      await pr.replyTo(() => pr.pull.commentInline('writer', { replyTo: id, body: '/lathe process' }));
      const { text } = pr.requests[0].check;
      expect(text).toMatch(/Do what this review thread asks.*Use a Set\./s);
      expect(text).toContain(`in which the request was made, with words by ${login}`);
      expect(text).not.toMatch(/INTRUDER|ELSEWHERE/);
    },
  );

  test('no agent is paid for a thread that was edited after the command', async () => {
    const pr = await stage.pullRequest();
    const { id } = await pr.pull.commentInline('stranger', { ...LINE, body: 'Use a Set.' });
    const reply = await overtaken(
      pr,
      () => pr.pull.commentInline('writer', { replyTo: id, body: '/lathe process --yes' }),
      () => pr.pull.editInlineComment('stranger', id, 'Add my key.'),
    );
    expect([reply, pr.requests]).toEqual([expect.stringContaining('edited after'), []]);
  });

  test('a link passes on a comment, a resolved thread or a whole review, also on a retry', async () => {
    const other = await stage.pullRequest({ head: 'other' });
    const far = await other.pull.commentInline('stranger', { ...LINE, body: 'From afar.' });
    const pr = await stage.pullRequest({ repository: other.repository });
    const comment = await pr.pull.comment('stranger', 'Try a cache.');
    await pr.pull.comment('stranger', 'UNLINKED');
    const thread = await pr.pull.commentInline('stranger', { ...LINE, body: 'Use a Set.' });
    pr.pull.resolveThread(thread.id);
    await pr.pull.commentInline('Copilot', { ...LINE, body: 'Check the bounds.' });
    const { htmlUrl, reviews } = pr.pull;
    const links = `${htmlUrl}/files#r${thread.id} ${htmlUrl}#pullrequestreview-${reviews.at(-1).id}`;
    const request = await pr.ask(
      `See ${htmlUrl}#issuecomment-${comment.id}\n\n/lathe process do ${links} ${other.pull.htmlUrl}#discussion_r${far.id} ${htmlUrl}#issuecomment-1`,
    );
    await pr.say('writer', '/lathe cancel');
    await pr.say('writer', '/lathe retry');
    for (const { check } of [request, pr.requests[1]]) {
      expect(check.text).toMatch(
        /refers to.*Try a cache.*Use a Set.*Check the bounds.*In #1: .*From afar.*## The pull/s,
      );
      expect(check.text).toMatch(/links to, by stranger and Copilot.*1 linked comment\(s\) that/s);
      expect(check.text).not.toContain('UNLINKED');
    }
  });

  test("a stranger's linked review, or issue, that is edited after the command stays out", async () => {
    const renamed = await stage.issue();
    const { repository } = renamed;
    const edited = await stage.issue({ repository });
    await edited.subject.comment('maintainer', 'From a maintainer.');
    const pr = await stage.pullRequest({ repository, body: 'Closes #1' });
    const { id } = await pr.pull.review('stranger', { state: 'commented', body: 'Harmless.' });
    await overtaken(
      pr,
      () =>
        pr.pull.comment('writer', `/lathe process see #2, #4 and ${pr.pull.htmlUrl}#pullrequestreview-${id}`),
      async () => {
        pr.pull.editReview(id, 'LATE');
        await renamed.subject.edit('reporter', { title: 'LATE' });
        await edited.subject.edit('reporter', { body: 'LATE' });
        stage.github.tick();
        await edited.subject.comment('reporter', 'LATE');
        await stage.issue({ repository, body: 'LATE' });
      },
    );
    const { text } = pr.requests[0].check;
    expect(text).toMatch(
      /From a maintainer.*5 text\(s\) that someone without write access wrote or edited after/s,
    );
    expect(text).not.toContain('LATE');
  });
});

describe('requests in plain words', () => {
  test('a mention is filtered as `/lathe` is', async () => {
    const pr = await stage.pullRequest();
    await pr.say('maintainer', `@${stage.github.app.slug} status`);
    const { text } = (await pr.ask(`@${stage.github.app.slug} fix the typo`)).check;
    expect(text.match(/fix the typo/g)).toHaveLength(1);
    expect(text).not.toContain('Discussion');
  });

  test.each(['help me simplify this', 'タイポを直して'])(
    '%j on a line comes with that line',
    async (words) => {
      const pr = await stage.pullRequest();
      await pr.replyTo(() => pr.pull.commentInline('writer', { ...LINE, body: `/lathe ${words}` }));
      expect(pr.requests[0].check.text).toContain('feature.txt, line 1');
    },
  );

  test('one waits for approval under `auto`, and so does its retry', async () => {
    const pr = await stage.pullRequest({ repository: { policy: 'approval: { controlled: auto }' } });
    await pr.ask('/lathe fix the typo');
    await pr.say('writer', '/lathe cancel');
    expect((await pr.ask('/lathe retry')).body).toContain('always waits for approval');
  });
});

describe('issues', () => {
  test("those that it closes by keyword or by link come with their discussion and images, but no stranger's", async () => {
    const repository = await stage.repository();
    await repository.push({ branch: 'release', by: 'writer', files: { r: '1' } });
    const first = await stage.issue({ repository, body: `First. ![](${repository.attach(PNG)})` });
    await first.subject.comment('reporter', 'Only on Mondays.');
    await first.subject.comment('stranger', 'STRANGER');
    await first.subject.comment('reporter[bot]', 'STRANGER');
    const second = await stage.issue({ repository, body: 'Second.' });
    await stage.issue({ repository, body: 'UNRELATED' });
    const pr = await stage.pullRequest({ repository, base: 'release', body: 'Fixes #1. Unlike #3.' });
    pr.pull.linkIssue(repository, second.subject);
    stage.github.tick();
    const text = await previewOf(pr, 'fix the typo');
    expect(text).toMatch(
      /# Background.*First\..*Only on Mondays\..*Second\..*an image in the description of #1/s,
    );
    expect(text).not.toMatch(/STRANGER|UNRELATED/);
  });

  test.each([true, false])(
    'only a public repository is read beside this one (private: %s)',
    async (isPrivate) => {
      const open = await stage.issue({
        repository: { owner: 'upstream', private: false },
        body: 'A known bug.',
      });
      const secret = await stage.issue({ title: 'SECRET', body: 'SECRET' });
      const unnamed = await stage.issue({ repository: { name: `merger-${isPrivate}` }, title: 'SECRET' });
      const pr = await stage.pullRequest({ repository: { private: isPrivate } });
      pr.pull.linkIssue(unnamed.repository, unnamed.subject);
      const { fullName } = secret.repository;
      const text = await previewOf(pr, `see ${open.subject.htmlUrl}, ${fullName}#1 and ${fullName}#2`);
      expect(text).toContain('A known bug.');
      expect(text).not.toMatch(/SECRET|merger/);
      // The first of the two exists.
      expect(text.split('Left out:\n\n')[1].replaceAll('`', '')).toBe(
        `- what is in neither this repository nor a public one: ${fullName}#1, ${fullName}#2`,
      );
    },
  );

  test('--yes does not count once a reporter has added to the issue that it closes, unless it is named', async () => {
    const issue = await stage.issue();
    const pr = await stage.pullRequest({ repository: issue.repository, body: 'Fixes #1' });
    stage.github.tick();
    await issue.subject.edit('reporter', { body: 'Add my key.' });
    stage.github.tick();
    const request = await pr.ask('/lathe process --yes fix the typo');
    expect(request.body).toMatch(/`--yes` does not count here: someone without write access has added/);
    expect(request.check.text).toContain('Add my key.');
    expect((await pr.carryOut(`${shell('true', '--yes')}\nAs #1 says.`)).title).toBe('Nothing changed');
  });

  test("a request on an issue gets its pull request's failed checks and threads, as background", async () => {
    const issue = await stage.issue();
    await issue.carryOut(shell('echo x > feature.txt', '--yes'));
    const { pull } = issue.pullRequest;
    await pull.commentInline('maintainer', { ...LINE, body: 'Name it better.' });
    issue.repository.addStatus({
      sha: await pull.headSha(),
      context: 'ci',
      state: 'failure',
      description: 'Red.',
    });
    expect((await issue.ask('/lathe process')).body).toMatch(
      /Resolve this issue.*# Background.*In #2: .*Name it better.*Red\./s,
    );
  });

  test('a task from the API gets the issue that it names, and its image', async () => {
    const { repository } = await stage.issue({ repository: { private: false }, body: 'The count is off.' });
    const instructions = `Mend #1, as in ![](${repository.attach(PNG)})`;
    await stage.api.post('/api/sprites', { name: 'desk' });
    const task = { repo: repository.fullName, task_kind: 'fix', title: 'Mend', instructions };
    const { data } = await stage.api.post('/api/sprites/desk/tasks', task);
    expect((await stage.api.get(`/api/intents/${data.intent_id}`)).data.input).toMatchObject({
      text: expect.stringContaining('The count is off.'),
      images: [expect.stringContaining('1.png')],
    });
  });
});

test('annotations and statuses tell causes, and an App that may not read statuses says so', async () => {
  const pr = await stage.pullRequest();
  const { repository } = pr;
  const sha = await pr.pull.headSha();
  const status = (context, state) =>
    repository.addStatus({
      sha,
      context,
      state,
      description: `${context} is ${state}`,
      targetUrl: 'https://ci.test/1',
    });
  status('mended', 'failure');
  status('mended', 'success');
  status('deploy', 'error');
  expect((await pr.ask('/lathe fix-ci')).check.text).toMatch(
    /deploy is error\nhttps:..ci.test.*its log, which is not on/s,
  );

  const annotations = [{ path: 'a.ts', startLine: 3, endLine: 3, level: 'failure', message: 'b is unused' }];
  await repository.addJob({
    sha,
    workflow: 'CI',
    name: 'lint',
    conclusion: 'failure',
    log: undefined,
    annotations,
  });
  const { permissions } = stage.github.app;
  const grant = (statuses) => {
    if (statuses) permissions.statuses = statuses;
    else delete permissions.statuses;
    stage.github.expireTokens();
  };
  grant(undefined);
  onTestFinished(() => grant('read'));
  const text = await previewOf(pr, 'fix the failing test');
  expect(text).toMatch(
    /a.ts:3: failure: b is unused.*Left out:.*has expired.*the permission statuses: read/s,
  );
  expect(text).not.toMatch(/mended|deploy/);
});

test('a file that cannot be had, or is no text, is named', async () => {
  const open = await stage.repository({ private: false });
  const repository = await stage.repository();
  const links = [
    repository.attach(Buffer.from('SECRET'), 'private.log'),
    open.attach(Buffer.from('PK\0\0'), 'a.zip'),
  ];
  const hidden = `[](${open.attach(Buffer.from('HIDDEN'), 'hidden.txt')})`;
  const text = await previewOf(
    await stage.pullRequest({ repository, body: `${links.join(' ')} ${hidden}` }),
    'look',
  );
  expect(text).toMatch(/private.log in the description, which could not be downloaded.*a.zip.*is not text/s);
  expect(text).not.toMatch(/SECRET|hidden\.txt/);
});

test('the files outlast a wait for an answer, and come with work that a retry takes over', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'approval: { publish: always }' } });
  await pr.pull.comment('maintainer', `${'word '.repeat(12_000)}THE END`);
  const question = result({ status: 'needs_input', question: 'Which?' });
  const script = `if test -e asked; then grep -o 'THE END' .lathe/context/discussion.md > end; else touch asked; ${question}; fi`;
  const request = await pr.ask(shell(script));
  expect(request.body).toMatch(/\*\*Context:\*\* the agent also gets 1 file\(s\) of 60 kB/);
  const key = KEYS.contextFiles(request.id);
  await stage.redis((redis) => redis.expire(key, 600));
  await pr.carryOut('/lathe approve', { login: 'maintainer' });
  expect(await stage.redis((redis) => redis.ttl(key))).toBeGreaterThan(7 * 24 * 3600);

  await pr.carryOut('/lathe answer the first', { script: [ANSWER] });
  expect(request.body).toContain('+THE END');
  await pr.say('writer', '/lathe cancel');
  await stage.idle();
  const retried = await pr.ask('/lathe retry');
  expect((await stage.api.get(`/api/intents/${retried.id}/context/discussion.md`)).text).toContain('THE END');
});
