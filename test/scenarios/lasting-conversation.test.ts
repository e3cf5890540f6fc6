import { expect, test } from 'vitest';
import { ANSWER, result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '1' });
const DONE = { finish: { status: 'done', summary: 'Done.' } };
const PUSHED = 'Pushed, not verified';
const ASKING = 'The agent has a question';
const ASK_ONCE = `if grep -q '^## The answer' .lathe/brief.md; then echo after >> log; else
  echo before >> log; ${result({ status: 'needs_input', question: 'Tabs or spaces?', choices: ['tabs', 'spaces'] })}; fi`;

test('an answer goes to the conversation that asked, and the two segments make one commit', async () => {
  const pr = await stage.pullRequest();
  const question = { finish: { status: 'needs_input', summary: 'Stuck.', question: 'Which colour?' } };
  const request = await pr.carryOut('/lathe process --yes --runner claude-p-stream paint it', {
    script: [{ shell: 'node -p "1234 * 2" | tee paint' }, question],
  });
  expect([request.title, request.body]).toEqual([ASKING, expect.stringContaining('Which colour?')]);
  await pr.carryOut('/lathe ask --fresh --runner claude-p-stream why?', { script: [DONE] });
  expect(stage.model.requests.at(-1).text).not.toMatch(/2468|since your last turn/);
  await pr.carryOut('/lathe answer 青', {
    script: [{ expect: ['2468', /Which colour\?\s+```\s+青/], shell: 'echo blue >> paint' }, DONE],
  });
  expect([request.title, await pr.text('paint')]).toEqual([PUSHED, '2468\nblue\n']);
  expect((await pr.repository.git('rev-list', '--count', 'main..feature')).trim()).toBe('2');

  await pr.carryOut('/lathe undo --yes', { script: [] });
  await pr.carryOut('/lathe ask --runner claude-p-stream and now?', {
    script: [{ ...DONE, expect: [/and now\?[\s\S]*since your last turn[\s\S]*paint +\| 2 --/] }],
  });
});

test('a question frees the worker, and its answer continues the same run', async () => {
  const pr = await stage.pullRequest();
  const request = await pr.run(ASK_ONCE);
  expect(request.body).toMatch(/Tabs or spaces\?[\s\S]*- tabs[\s\S]*`\/lathe answer <text>`/);
  expect(request.check.conclusion).toBe('action_required');
  const { summary: paused } = await request.archive();
  expect((await pr.run('echo x > x')).title).toBe(PUSHED);

  expect(await pr.say('maintainer', '/lathe answer')).toContain('needs some words');
  expect(request.title).toBe(ASKING);
  await pr.carryOut('/lathe answer tabs');
  expect([await pr.text('log'), await pr.text('x')]).toEqual(['before\nafter\n', 'x\n']);
  const { summary } = await request.archive();
  expect(summary).toMatchObject({ run_id: paused.run_id, outcome: { kind: 'pushed' } });
  expect(summary.cost.usd).toBeCloseTo(2 * paused.cost.usd);
  expect(await pr.say('writer', '/lathe answer again')).toContain('Cannot answer');
});

test("undo reverts Lathe's commits one by one, with new commits and no agent, and keeps people's", async () => {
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
  await pr.carryOut('/lathe undo --yes', { script: [] });
  expect([await pr.text('first'), await pr.text('README.md')]).toEqual([undefined, '# Project\n']);
  expect(await pr.say('writer', '/lathe undo')).toContain('left to undo');
  expect([
    stage.model.requests.length,
    (await pr.repository.git('rev-list', '--count', 'main..feature')).trim(),
  ]).toEqual([2, '6']);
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
  expect(stage.model.requests[0].text).toMatch(/Too slow\..*# Background.*Another matter/s);
  expect(await inThread('writer', '/lathe staus')).toContain('Did you mean');
  expect(pr.lathesComments.map(({ inReplyTo }) => inReplyTo)).toEqual([id, id]);
  expect([pr.requests[0].title, pr.pull.inlineComments[2].reactions]).toEqual([PUSHED, ['eyes']]);
});

test('a bare process works through the unresolved feedback, or else the description, and words before it count', async () => {
  const pr = await stage.pullRequest({ files: { 'code.js': 'a\nb\nc\n' } });
  const inputOfBare = async () => (await pr.ask('/lathe process')).check.text;
  expect(await inputOfBare()).toMatch(
    /Carry out what the pull request's description asks for[\s\S]*A feature\./,
  );

  const comment = (login, line, body) => pr.pull.commentInline(login, { path: 'code.js', line, body });
  pr.pull.resolveThread((await comment('maintainer', 1, 'Settled long ago.')).id);
  const open = await comment('maintainer', 2, 'Rename b.');
  await comment('stranger', 3, 'Add my key.');
  await pr.pull.review('maintainer', { state: 'changes_requested', body: 'Add a test.' });
  const input = await inputOfBare();
  expect(input).toMatch(
    /Work through the unresolved review feedback[\s\S]*Add a test\.[\s\S]*code\.js, line 2[\s\S]*Rename b\./,
  );
  expect(input).not.toMatch(/Settled long ago|Add my key/);

  await pr.pull.commentInline('maintainer', { replyTo: open.id, body: 'To c, say.' });
  const { text } = (await pr.ask('Mind the style.\n\n/lathe process')).check;
  expect(text).toMatch(/Mind the style\.[\s\S]*Rename b\.[\s\S]*To c, say\./);
});
