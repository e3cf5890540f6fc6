import { expect, test } from 'vitest';
import { connectGitHub } from '../../lib/infra/github/connect.ts';
import { ANSWER, result, shell } from '../scenarios/support/conversation.ts';
import { address, mending, nextInput, repliesIn, reviewed } from '../scenarios/support/review.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();
const GRAPHQL = { method: 'POST', path: /graphql/ };
const [FIRST, SECOND] = ['Spell it out.', 'Drop this file.'];

const meanwhile = (act) => [{ ...ANSWER, before: act }];
const replying = (thread, reply, changed = false) => result({ replies: [{ thread, reply, changed }] });

/** Calls `interfere` just before GitHub takes up that one of Lathe's GraphQL requests from now on. */
async function atRequest(count, interfere) {
  let pause = stage.github.pause(GRAPHQL);
  for (let passed = 1; passed <= count; passed++) {
    await pause.reached;
    const { release } = pause;
    if (passed < count) pause = stage.github.pause(GRAPHQL);
    else await interfere();
    release();
  }
}

test('replies wait for a held patch, and name its commit once it is released', async () => {
  const { pr, one, two } = await reviewed(stage);
  const request = await address(pr, `echo '* @writer' > CODEOWNERS; ${mending({ one, two })}`);
  expect(request.body).toContain('posted only once the patch is pushed');
  expect([repliesIn(pr, one), repliesIn(pr, two)]).toEqual([[], []]);

  await pr.carryOut(`/lathe approve ${request.gate.id}`, { login: 'maintainer', script: [] });
  expect([repliesIn(pr, one), repliesIn(pr, two)]).toEqual([
    [expect.stringContaining(`/commit/${await pr.pull.headSha()})`)],
    [expect.stringContaining('The build reads it.')],
  ]);
});

test('a canceled patch answers nothing, and its retry does', async () => {
  const { pr, one, two } = await reviewed(stage);
  const request = await address(pr, `echo '* @writer' > CODEOWNERS; ${mending({ one, two })}`);
  await pr.carryOut(`/lathe cancel ${request.id}`, { script: [] });
  expect([repliesIn(pr, one), repliesIn(pr, two)]).toEqual([[], []]);

  const retry = await pr.ask('/lathe retry');
  await pr.carryOut(`/lathe approve ${retry.id}`, { script: [] });
  await pr.carryOut(`/lathe approve ${retry.gate.id}`, { login: 'maintainer', script: [] });
  expect(repliesIn(pr, one)).toEqual([expect.stringContaining(`/commit/${await pr.pull.headSha()})`)]);
  expect(await pr.say('writer', '/lathe process')).toContain('Lathe has answered all');
});

test('a run with no change says why not, and never "done"', async () => {
  const { pr, one, two } = await reviewed(stage);
  const request = await address(pr, `${mending({ one, two })}; git checkout -q one.txt`);
  expect([repliesIn(pr, one), repliesIn(pr, two)]).toEqual([[], [expect.stringContaining('**No change.**')]]);
  expect(request.body).toMatch(/not posted, since its change was not pushed:\n\n> Spelled out/);
  expect(await nextInput(pr)).toContain(FIRST);
});

test('replies outlast a question and a repair, and go only to the threads that were given', async () => {
  const { pr, one, two } = await reviewed(stage, { repository: { policy: 'verify: [test -e mended]' } });
  const other = await reviewed(stage, { repository: pr.repository, head: 'other' });
  const replies = [one, other.one].map((thread) => ({ thread, reply: 'Spelled out.', changed: true }));
  const asking = result({ status: 'needs_input', question: 'Which way?', replies });
  const script = `if [ -e answered ]; then touch mended; elif [ -e asked ]; then touch answered
else touch asked; echo one > one.txt; ${asking}; fi`;
  const request = await address(pr, script);
  expect(repliesIn(pr, one)).toEqual([]);

  await pr.carryOut('/lathe answer This way.', { script: [ANSWER, ANSWER] });
  expect([repliesIn(pr, one), repliesIn(other.pr, other.one)]).toEqual([
    [expect.stringContaining('Changed in')],
    [],
  ]);
  expect(request.body).toContain(`#discussion_r${two}), so it stays open for the next run.`);
  const { summary } = await request.archive();
  expect((await stage.api.get(`/api/runs/${summary.run_id}`)).data).toMatchObject({
    replies: [{ thread: one, path: 'one.txt', reply: 'Spelled out.', delivery: 'posted' }],
    unanswered_threads: [{ thread: two, url: `${pr.pull.htmlUrl}#discussion_r${two}` }],
  });
});

test('a reply or an edit while the agent works counts as since', async () => {
  const { pr, one, two } = await reviewed(stage);
  const during = meanwhile(async () => {
    await pr.pull.commentInline('maintainer', { replyTo: one, body: 'In capitals.' });
    await pr.pull.editInlineComment('maintainer', two, 'Drop both files.');
  });
  await address(pr, mending({ one, two }), during);
  expect(await nextInput(pr)).toMatch(/In capitals\..*Spelled out.*Drop both files\..*The build reads it\./s);
});

test('an undo, or a force-push that drops the commit, opens its thread again, and a rebase does not', async () => {
  const { pr, one, two } = await reviewed(stage);
  const opensOnlyTheFirst = async () => {
    const input = await nextInput(pr);
    expect([input.includes(FIRST), input.includes(SECOND)]).toEqual([true, false]);
  };
  await address(pr, mending({ one, two }));
  await pr.carryOut('/lathe undo --yes', { script: [] });
  await opensOnlyTheFirst();

  await address(pr, mending({ one, two }));
  expect([repliesIn(pr, one).length, repliesIn(pr, two).length]).toEqual([2, 1]);
  const message = await pr.repository.git('log', '-1', '--format=%B', 'feature');
  await pr.pull.push('writer', {}, { force: true, message });
  expect(await pr.say('writer', '/lathe process')).toContain('Lathe has answered all');
  await pr.pull.push('writer', { 'one.txt': '1\n' }, { force: true, message: 'Start over' });
  await opensOnlyTheFirst();
});

test('a request in a thread is answered by its status alone, and a writer can point at a handled thread', async () => {
  const { pr, one, two } = await reviewed(stage);
  const script = `echo one > one.txt; ${replying(one, 'Spelled out.', true)}`;
  stage.model.script([ANSWER]);
  await pr.pull.commentInline('writer', { replyTo: one, body: shell(script, '--yes') });
  await stage.idle();
  expect(repliesIn(pr, one).slice(1)).toEqual([expect.stringMatching(/### Lathe: Pushed.*> Spelled out\./s)]);
  expect(pr.requests[0].body).not.toContain('did not answer');

  const input = await nextInput(pr);
  expect([input.includes(FIRST), input.includes(`Thread ${two}`)]).toEqual([false, true]);
  const pointed = await nextInput(pr, `/lathe process look again at ${pr.pull.htmlUrl}#discussion_r${one}`);
  expect(pointed).toMatch(/Spell it out\..*Spelled out\./s);
});

test('an answer to the agent, given in the thread, does not open it again', async () => {
  const { pr, one } = await reviewed(stage);
  const asking = result({ status: 'needs_input', question: 'Which way?' });
  const script = `if [ -e asked ]; then echo one > one.txt; ${result({})}; else touch asked; ${asking}; fi`;
  for (const body of [shell(script, '--yes'), '/lathe answer In words.']) {
    stage.model.script([ANSWER]);
    await pr.pull.commentInline('writer', { replyTo: one, body });
    await stage.idle();
  }
  expect(await pr.text('one.txt')).toBe('one\n');
  expect(await nextInput(pr)).not.toContain(FIRST);
});

test('after a steer in a thread, the agent sees its replies and corrects them, and the thread is handled', async () => {
  const { pr, one, two } = await reviewed(stage);
  const again = `echo ONE > one.txt; ${replying(one, 'In capitals.', true)}`;
  const script = `if grep -q one one.txt; then ${again}; else ${mending({ one, two })}; fi`;
  const steer = () =>
    pr.replyTo(() =>
      pr.pull.commentInline('maintainer', { replyTo: one, body: '/lathe steer Use capitals.' }),
    );
  await address(pr, script, [...meanwhile(steer), ANSWER]);

  expect(stage.model.requests[1].text).toContain(`Thread ${one}: Spelled out in one.txt.`);
  expect([repliesIn(pr, one).slice(1), repliesIn(pr, two)]).toEqual([
    [expect.stringMatching(/Changed in .*\n\nIn capitals\.$/)],
    [expect.stringContaining('The build reads it.')],
  ]);
  expect(await pr.say('writer', '/lathe process')).toContain('Lathe has answered all');
});

test("a review's own text and Lathe's findings are answered too", async () => {
  const pr = await stage.pullRequest();
  const findings = [
    { severity: 'major', title: 'Too short', detail: 'Say more.', path: 'feature.txt', line: 1 },
  ];
  await pr.carryOut(shell(result({ findings }), '', 'review'));
  const [{ id: finding }] = pr.pull.inlineComments;
  const { id } = await pr.pull.review('maintainer', { state: 'changes_requested', body: 'Add a test.' });
  const replies = [id, finding].map((thread) => ({ thread, reply: `Did ${thread}.`, changed: true }));
  await address(pr, `echo more >> feature.txt; ${result({ replies })}`);

  expect(repliesIn(pr, finding)).toEqual([expect.stringContaining(`Did ${finding}.`)]);
  expect(pr.pull.reviews.at(-1).body).toMatch(
    new RegExp(
      `To \\[maintainer's review\\]\\S+#pullrequestreview-${id}\\): \\*\\*Changed in .*\n\n> Did ${id}\\.`,
    ),
  );
  expect(await pr.say('writer', '/lathe process')).toContain('Lathe has answered all');

  await pr.carryOut('/lathe undo --yes', { script: [] });
  expect(await nextInput(pr)).toMatch(new RegExp(`Add a test\\..*Did ${id}\\.`, 's'));
});

test("only Lathe's own marker, or a writer's, closes a thread", async () => {
  const { pr, one, two } = await reviewed(stage, { author: 'stranger' });
  await address(pr, mending({ one, two }));
  const posted = pr.pull.inlineComments.find(({ inReplyTo }) => inReplyTo === two);
  await pr.pull.deleteInlineComment('maintainer', posted.id);
  for (const login of ['stranger', 'other[bot]'])
    await pr.pull.commentInline(login, { replyTo: two, body: posted.body });
  stage.github.tick();
  expect(await nextInput(pr)).toContain(SECOND);
});

test('a thread that is resolved or deleted meanwhile gets no reply, and the result has the words', async () => {
  const { pr, one, two } = await reviewed(stage);
  const during = meanwhile(async () => {
    pr.pull.resolveThread(one);
    await pr.pull.deleteInlineComment('maintainer', two);
  });
  const request = await address(pr, mending({ one, two }), during);
  expect(request.body).toMatch(
    /Pushed.*resolved meanwhile:\n\n> Spelled out.*deleted:\n\n> The build reads it\./s,
  );
  expect(pr.pull.reviews.filter(({ author }) => author === 'lathe[bot]')).toEqual([]);
});

// Lathe looks for a draft, starts one, reads the threads, writes two replies, and submits.
test.each([
  ['the start', 2],
  ['a reply', 4],
  ['the submission', 6],
])('each reply is posted once if the answer to %s is lost', async (_, request) => {
  const { pr, one, two } = await reviewed(stage);
  const fail = () =>
    stage.github.failNext({ ...GRAPHQL, status: 502, afterWrite: true, headers: { 'retry-after': '1' } });
  const status = await address(
    pr,
    mending({ one, two }),
    meanwhile(async () => void atRequest(request, fail)),
  );
  expect([repliesIn(pr, one).length, repliesIn(pr, two).length]).toEqual([1, 1]);
  expect(pr.pull.reviews.map(({ state }) => state)).not.toContain('pending');
  expect(status.body).toMatch(/Replied to \S+ and \S+\.$/m);
});

test("a reply that goes out with another run's review is not reported as refused", async () => {
  const { pr, one, two } = await reviewed(stage);
  const github = connectGitHub({ apiUrl: `${stage.github.url}/api/v3`, app: stage.github.app });
  const review = { commitSha: await pr.pull.headSha(), body: 'Notes', comments: [] };
  const postReview = () => github.repository(pr.repository).postReview(pr.pull.number, review);
  const status = await address(
    pr,
    mending({ one, two }),
    meanwhile(async () => void atRequest(5, postReview)),
  );
  expect([repliesIn(pr, one).length, repliesIn(pr, two).length]).toEqual([1, 0]);
  expect(status.body).toMatch(/Replied to \S+one\.txt\S+\.$/m);
  expect(status.body).toMatch(/GitHub did not take it:\n\n> The build reads it/);
});

test.each([
  ['the review', 2, 0],
  ['a look at the threads', 3, 0],
  ['one reply', 4, 1],
])('a refusal of %s costs nothing else', async (_, request, posted) => {
  const { pr, one, two } = await reviewed(stage);
  const refuse = () => stage.github.failNext({ ...GRAPHQL, status: 403, message: 'Issue is locked' });
  const status = await address(
    pr,
    mending({ one, two }),
    meanwhile(async () => void atRequest(request, refuse)),
  );
  expect([repliesIn(pr, one).length, repliesIn(pr, two).length]).toEqual([0, posted]);
  expect([status.check.conclusion, await pr.text('one.txt')]).toEqual(['success', 'one\n']);
  expect(status.body).toMatch(/GitHub did not take it:\n\n> Spelled out.*Issue is locked/s);
  expect(pr.pull.reviews.map(({ state }) => state)).not.toContain('pending');
});

test('twenty threads are answered in one review', async () => {
  const pr = await stage.pullRequest();
  const replies = [];
  for (let n = 0; n < 20; n++) {
    const { id } = await pr.pull.commentInline('maintainer', {
      path: 'feature.txt',
      line: 1,
      body: `Point ${n}`,
    });
    replies.push({ thread: id, reply: `Not ${n}.`, changed: false });
  }
  const request = await address(pr, result({ replies }));
  expect(pr.pull.reviews.filter(({ author }) => author === 'lathe[bot]')).toHaveLength(1);
  expect(replies.flatMap(({ thread }) => repliesIn(pr, thread))).toHaveLength(20);
  expect(request.body).toContain('and 10 more.');
});

test.each(['claude-p-stream', 'codex-exec'])('%s gives its replies in its result', async (runner) => {
  const { pr, one, two } = await reviewed(stage);
  const replies = [{ thread: two, reply: 'The build reads it.', changed: false }];
  const script = [{ expect: [`Thread ${two}`], finish: { status: 'done', summary: 'Declined.', replies } }];
  const request = await pr.carryOut(`/lathe process --yes --runner ${runner}`, { script });
  expect(repliesIn(pr, two)).toEqual([expect.stringContaining('The build reads it.')]);
  expect(request.body).toContain(`#discussion_r${one}), so it stays open`);
});

test('a request on an issue answers the threads of its pull request', async () => {
  const issue = await stage.issue();
  await issue.carryOut(shell('echo 1 > one.txt', '--yes'));
  const pr = issue.pullRequest;
  const { id } = await pr.pull.commentInline('maintainer', { path: 'one.txt', line: 1, body: FIRST });
  const request = await address(issue, `echo one > one.txt; ${replying(id, 'Spelled out.', true)}`);
  expect(repliesIn(pr, id)).toEqual([expect.stringContaining(`/commit/${await pr.pull.headSha()})`)]);
  expect(request.body).toContain(`(${pr.pull.htmlUrl}#discussion_r${id}).`);
  expect(await pr.say('writer', '/lathe process')).toContain('Lathe has answered all');
});
