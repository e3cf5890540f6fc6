import { expect, test } from 'vitest';
import { Machine } from '../../local/support/machine.ts';
import { ANSWER, result, shell } from '../../scenarios/support/conversation.ts';
import { address, mending, nextInput, repliesIn, reviewed } from '../../scenarios/support/review.ts';
import { sharedStage } from '../../scenarios/support/stage.ts';

const stage = sharedStage();

async function mendLocally(threads, flags = '') {
  const machine = await Machine.withClone(stage, threads.pr.repository);
  stage.model.script([ANSWER]);
  return { machine, ...(await machine.task(mending(threads), `${flags} pr 1`)) };
}

test("replies are posted in the user's name, and a server and a local command know each other's", async () => {
  const { pr, one, two } = await reviewed(stage);
  await address(pr, result({ replies: [{ thread: two, reply: 'The server says no.', changed: false }] }));

  const { machine, stdout, stderr } = await mendLocally({ pr, one, two });
  expect(stderr).toContain('that Lathe has answered, with no reply since: two.txt');
  expect(stdout).toContain(
    `one.txt:1 (${pr.pull.htmlUrl}#discussion_r${one}) was posted:\n  Spelled out in one.txt.`,
  );
  expect(pr.pull.inlineComments.at(-1)).toMatchObject({
    author: 'writer',
    inReplyTo: one,
    body: expect.stringMatching(new RegExp(`/commit/${await pr.pull.headSha()}.*Written by an agent`, 's')),
  });
  expect(repliesIn(pr, two)).toHaveLength(1);

  expect((await machine.run('lathe process 1')).stderr).toContain(
    'All of the unresolved feedback is answered',
  );
  expect(await pr.say('writer', '/lathe process')).toContain('Lathe has answered all');
});

test('--no-replies only prints them', async () => {
  const threads = await reviewed(stage);
  const { stdout } = await mendLocally(threads, '--no-replies');
  expect(stdout).toMatch(/was not posted:\n {2}Spelled out.*was not posted:\n {2}The build reads it\./s);
  expect(threads.pr.pull.inlineComments).toHaveLength(2);
});

test("the user's own unsent review is left alone", async () => {
  const threads = await reviewed(stage);
  threads.pr.pull.draftReview('writer', 'Half a thought');
  const { stdout, exitCode } = await mendLocally(threads);
  expect(stdout).toMatch(/GitHub did not take it:\n {2}Spelled out.*one pending review/s);
  expect([exitCode, threads.pr.pull.reviews.at(-1)]).toMatchObject([
    0,
    { state: 'pending', body: 'Half a thought' },
  ]);
});

test('so is the draft of an interrupted command, once the user has written in it', async () => {
  const threads = await reviewed(stage);
  const { pull } = threads.pr;
  const ownWords = { replyTo: threads.one, body: 'Half a thought' };
  pull.draftReview('writer', '<!-- lathe:draft -->\nReplies from Lathe.', [ownWords]);
  expect((await mendLocally(threads)).stdout).toContain('GitHub did not take it');
  expect(pull.reviews.at(-1).state).toBe('pending');
});

test("a reply in a writer's name is never that writer's command", async () => {
  const { pr, one } = await reviewed(stage);
  const marker = `<!-- lathe:answer:${one} run=run_1 seen=0 -->`;
  const post = async () => {
    for (const words of ['/lathe help', '@lathe help', 'Then /lathe process it', 'lathe process']) {
      await pr.pull.commentInline('writer', { replyTo: one, body: `${marker}\n**No change.**\n\n${words}` });
      await pr.pull.review('writer', { state: 'commented', body: `<!-- lathe:replies -->\n\n${words}` });
    }
  };
  expect(await pr.replyTo(post)).toBe('');
});

test("a reply in a writer's name reaches later agents as an agent's words, and is no lesson", async () => {
  const { pr, one, two } = await reviewed(stage);
  await address(pr, 'touch new');
  await mendLocally({ pr, one, two });
  await pr.pull.commentInline('maintainer', { replyTo: two, body: 'It no longer does.' });

  const input = await nextInput(pr);
  expect(input).toMatch(
    /An earlier agent replied\. This is not a request:\n`+text\n[^`]*The build reads it\./,
  );
  expect(input).toContain('unresolved thread(s) or review(s), by maintainer and Lathe');
  expect(input).not.toMatch(/writer wrote:\n`+text\n\*\*No change/);

  const { body } = await pr.carryOut(shell("grep -h -A3 '^.person' .lathe/episodes/*", '--yes', 'learn'));
  expect(body).toContain('It no longer does.');
  expect(body).not.toMatch(/No change|Changed in|Lathe answered/);
});
