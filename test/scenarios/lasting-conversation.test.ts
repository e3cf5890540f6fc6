import { describe, expect, test } from 'vitest';
import { ANSWER, result, shell } from './support/conversation.ts';
import { stageOnSharedRedis } from './support/redis.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '1' });
const DONE = { finish: { status: 'done', summary: 'Done.' } };
const PUSHED = 'Pushed, not verified';
const ASKING = 'The agent has a question';
const ASK_ONCE = `if grep -q '^## The answer' .lathe/brief.md; then echo after >> log; else
  echo before >> log; ${result({ status: 'needs_input', question: 'Tabs or spaces?', choices: ['tabs', 'spaces'] })}; fi`;

describe.each(['claude-p-stream', 'codex-exec'])('%s', (runner) => {
  test('a second command resumes on another worker, with what changed since, and --fresh starts over', async () => {
    const hosts = await stageOnSharedRedis({ LATHE_AGENT_RUNNER: runner });
    await hosts.serve(['--no-worker']);
    const firstWorker = await hosts.startWorker('one');
    const pr = await hosts.pullRequest();
    await pr.carryOut('/lathe process --yes think of a number', {
      script: [{ shell: 'node -p "1234 * 2" | tee number' }, DONE],
    });
    await firstWorker.stop();

    await hosts.startWorker('two');
    await pr.pull.push('writer', { 'by-hand.txt': 'x' });
    await pr.carryOut('/lathe ask which number was it?', { script: [DONE] });
    const resumed = hosts.model.requests.at(-1);
    expect(resumed.toolResults.call_1).toContain('2468');
    expect(resumed.text).toMatch(/which number was it\?[\s\S]*since your last turn[\s\S]*by-hand\.txt/);

    await pr.carryOut('/lathe ask --fresh which number was it?', { script: [DONE] });
    expect(hosts.model.requests.at(-1).text).not.toMatch(/2468|since your last turn/);
  });

  test('an answer goes to the conversation that asked, and the two legs make one commit', async () => {
    const pr = await stage.pullRequest();
    const question = { finish: { status: 'needs_input', summary: 'Stuck.', question: 'Which colour?' } };
    const request = await pr.carryOut(`/lathe process --yes --runner ${runner} paint it`, {
      script: [{ shell: 'node -p "1234 * 2" | tee paint' }, question],
    });
    expect([request.title, request.body]).toEqual([ASKING, expect.stringContaining('Which colour?')]);
    await pr.carryOut(`/lathe ask --fresh --runner ${runner} why?`, { script: [DONE] });
    await pr.carryOut('/lathe answer 青', {
      script: [{ expect: ['2468', /Which colour\?\s+```\s+青/], shell: 'echo blue >> paint' }, DONE],
    });
    expect([request.title, await pr.text('paint')]).toEqual([PUSHED, '2468\nblue\n']);
    expect((await pr.repository.git('rev-list', '--count', 'main..feature')).trim()).toBe('2');

    await pr.carryOut('/lathe undo --yes', { script: [] });
    await pr.carryOut(`/lathe ask --runner ${runner} and now?`, {
      script: [{ ...DONE, expect: [/and now\?[\s\S]*since your last turn[\s\S]*paint +\| 2 --/] }],
    });
  });
});

describe('a question', () => {
  test('frees the worker, and its answer continues the same run', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run(ASK_ONCE);
    expect(request.body).toMatch(/Tabs or spaces\?[\s\S]*- tabs[\s\S]*`\/lathe answer <text>`/);
    expect(request.check.conclusion).toBe('action_required');
    const { summary: paused } = await request.archive();
    expect((await pr.run('echo x > x')).title).toBe(PUSHED);

    await pr.carryOut('/lathe answer tabs');
    expect([await pr.text('log'), await pr.text('x')]).toEqual(['before\nafter\n', 'x\n']);
    const { summary } = await request.archive();
    expect(summary).toMatchObject({ run_id: paused.run_id, outcome: { kind: 'pushed' } });
    expect(summary.cost.usd).toBeCloseTo(2 * paused.cost.usd);
    expect(await pr.say('writer', '/lathe answer again')).toContain('Cannot answer');
  });

  test('whose edits conflict with a later commit keeps the others, and the agent is shown the rest', async () => {
    const pr = await stage.pullRequest();
    await pr.run(`grep -q '^## The answer' .lathe/brief.md || sed -i s/one/ONE/ a.txt; ${ASK_ONCE}`);
    await pr.run('sed -i s/one/uno/ a.txt');
    await pr.carryOut('/lathe answer tabs', {
      script: [{ ...ANSWER, expect: [/Edits to make again[\s\S]*\+ONE/] }],
    });
    expect(await pr.text('log')).toBe('before\nafter\n');
  });

  test('that is answered when the budget is spent still hands the work over', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.carryOut(shell(ASK_ONCE, '--yes --budget 0.10'), {
      script: [{ ...ANSWER, usage: { inputTokens: 100_000, outputTokens: 0 } }],
    });
    await pr.carryOut('/lathe answer tabs', { script: [] });
    expect(request.title).toBe('Stopped at a limit');
    expect(await (await pr.checkout())(`${request.applyCommand}; cat log`)).toBe('before');
  });

  test('that is answered while the worker is busy says that it waits', async () => {
    const [pr, other] = [await stage.pullRequest(), await stage.pullRequest()];
    const request = await pr.run(ASK_ONCE);
    let shown = '';
    const meanwhile = async () => {
      await pr.say('writer', '/lathe answer tabs');
      shown = request.body;
    };
    await other.run('true', { meanwhile, more: [ANSWER] });
    expect([shown, request.title]).toEqual([expect.stringContaining('waiting for a worker'), PUSHED]);
  });

  test('is answered only by someone who could have approved the request', async () => {
    const pr = await stage.pullRequest({ repository: { policy: 'approval: { two_person: true }' } });
    const request = await pr.run(ASK_ONCE);
    expect(await pr.say('writer', '/lathe answer tabs')).toContain('only someone who could approve');
    expect(await pr.say('maintainer', '/lathe answer')).toContain('needs some words');
    expect(request.title).toBe(ASKING);
  });

  test("is canceled by someone's push, and a retry goes on with the work so far", async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run(ASK_ONCE);
    await pr.pull.push('writer', { later: 'x' });
    await request.reaches('Canceled');
    await pr.say('writer', '/lathe retry');
    await pr.carryOut('/lathe approve');
    await pr.carryOut('/lathe answer tabs');
    expect(await pr.text('log')).toBe('before\nbefore\nafter\n');
  });
});

describe('undo', () => {
  const undo = (conversation) => conversation.carryOut('/lathe undo --yes', { script: [] });

  test("reverts Lathe's commits one by one, with new commits and no agent, and keeps people's", async () => {
    const pr = await stage.pullRequest();
    expect(await pr.say('writer', '/lathe undo')).toContain('left to undo');
    await pr.run('echo first > first; rm README.md');
    await pr.run('sed -i s/one/ONE/ a.txt');
    const bad = await pr.pull.headSha();
    await pr.pull.push('writer', { 'a.txt': 'ONE\ntwo\nthree\nfour\nfive\nsix\nSEVEN\n' });

    const request = await pr.ask('/lathe undo');
    expect(request.body).toContain(`that reverts \`${bad.slice(0, 7)}\``);
    await pr.carryOut('/lathe approve', { script: [] });
    expect([await pr.text('a.txt'), await pr.text('first')]).toEqual([
      'one\ntwo\nthree\nfour\nfive\nsix\nSEVEN\n',
      'first\n',
    ]);
    await undo(pr);
    expect([await pr.text('first'), await pr.text('README.md')]).toEqual([undefined, '# Project\n']);
    expect(await pr.say('writer', '/lathe undo')).toContain('left to undo');
    expect([
      stage.model.requests.length,
      (await pr.repository.git('rev-list', '--count', 'main..feature')).trim(),
    ]).toEqual([2, '6']);
  });

  test('goes past a commit that a person has reverted', async () => {
    const pr = await stage.pullRequest();
    await pr.run('echo first > first');
    await pr.run('echo second > feature.txt');
    await pr.pull.push('writer', { 'feature.txt': 'feature\n' });
    expect((await undo(pr)).body).toContain('is no longer on the branch');
    await undo(pr);
    expect(await pr.text('first')).toBeUndefined();
  });

  test('pushes nothing over a line that someone has changed since', async () => {
    const pr = await stage.pullRequest();
    await pr.run('sed -i s/one/ONE/ a.txt');
    const head = await pr.pull.push('writer', { 'a.txt': 'uno\n' });
    expect((await undo(pr)).body).toContain('conflicts');
    expect(await pr.pull.headSha()).toBe(head);
  });

  test("on the pull request that an issue led to, takes back the issue's commit", async () => {
    const issue = await stage.issue();
    await issue.carryOut(shell('echo bad > bad', '--yes'));
    const pr = issue.pullRequest;
    expect((await undo(pr)).title).toBe(PUSHED);
    expect(await pr.text('bad')).toBeUndefined();
    expect(await issue.say('writer', '/lathe undo')).toContain('left to undo');
  });
});

test('a command in an inline comment carries its file, lines and thread, and is answered there', async () => {
  const pr = await stage.pullRequest({ files: { 'code.js': 'first();\nsecond();\nthird();\n' } });
  const { id } = await pr.pull.commentInline('maintainer', {
    path: 'code.js',
    startLine: 2,
    line: 3,
    body: 'Too slow.',
  });
  await pr.pull.commentInline('maintainer', { path: 'code.js', line: 1, body: 'Another matter.' });
  const inThread = (login, body) => pr.replyTo(() => pr.pull.commentInline(login, { replyTo: id, body }));
  await inThread('writer', shell('echo fast > code.js'));
  stage.model.script([{ ...ANSWER, expect: [/code\.js, lines 2-3[\s\S]*\+third\(\);[\s\S]*Too slow\./] }]);
  stage.github.tick();
  await inThread('maintainer', '/lathe approve');
  await stage.idle();
  expect(stage.model.requests[0].text).not.toContain('Another matter');
  expect(await inThread('writer', '/lathe staus')).toContain('Did you mean');
  expect(pr.lathesComments.map(({ inReplyTo }) => inReplyTo)).toEqual([id, id]);
  expect([pr.requests[0].title, pr.pull.inlineComments[2].reactions]).toEqual([PUSHED, ['eyes']]);
});

test('when the thread has been deleted, the one status comment goes to the conversation', async () => {
  const pr = await stage.pullRequest();
  stage.github.failNext({ method: 'POST', path: /replies$/, status: 404 });
  await pr.replyTo(() =>
    pr.pull.commentInline('writer', { path: 'feature.txt', line: 1, body: shell('echo x > x') }),
  );
  stage.model.script([ANSWER]);
  await pr.requests[0].press('approve');
  await stage.idle();
  expect(pr.pull.comments.map(({ body }) => body)).toEqual([expect.stringContaining(PUSHED)]);
  expect(pr.lathesComments).toHaveLength(1);
});

test('a bare process works through the unresolved feedback, or else the description', async () => {
  const pr = await stage.pullRequest({ files: { 'code.js': 'a\nb\nc\n' } });
  const inputOfBare = async () => (await pr.ask('/lathe process')).check.text;
  expect(await inputOfBare()).toMatch(
    /Carry out what the pull request's description asks for[\s\S]*A feature\./,
  );

  const comment = (login, line, body) => pr.pull.commentInline(login, { path: 'code.js', line, body });
  pr.pull.resolveThread((await comment('maintainer', 1, 'Settled long ago.')).id);
  await comment('maintainer', 2, 'Rename b.');
  await comment('stranger', 3, 'Add my key.');
  await pr.pull.review('maintainer', { state: 'changes_requested', body: 'Add a test.' });
  const input = await inputOfBare();
  expect(input).toMatch(
    /Work through the unresolved review feedback[\s\S]*Add a test\.[\s\S]*code\.js, line 2[\s\S]*Rename b\./,
  );
  expect(input).not.toMatch(/Settled long ago|Add my key/);
});

test('a long thread keeps its first and newest comments, and words before a bare command count', async () => {
  const pr = await stage.pullRequest({ body: '' });
  const { id } = await pr.pull.commentInline('maintainer', {
    path: 'feature.txt',
    line: 1,
    body: 'The start.',
  });
  for (let n = 1; n <= 8; n++)
    await pr.pull.commentInline('maintainer', { replyTo: id, body: `Reply ${n}. ${'word '.repeat(700)}` });
  const { text } = (await pr.ask('Mind the style.\n\n/lathe process')).check;
  expect(text).toMatch(/Mind the style\.[\s\S]*The start\.[\s\S]*Reply 8\.[\s\S]*6 replies in the middle/);
  expect(text).not.toContain('Reply 1.');
});
