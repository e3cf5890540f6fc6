import { expect, test } from 'vitest';
import { ANSWER, shell } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '1' });
const PUSHED = 'Pushed, not verified';

test('while every write to GitHub hangs, the agent still runs and its work is pushed', async () => {
  const pr = await stage.pullRequest();
  const request = await pr.ask(shell('echo x > x'));
  const stalls = ['POST', 'PATCH'].map((method) =>
    stage.github.pause({ method, path: /comments|check-runs/ }),
  );
  stage.model.script([ANSWER]);
  await request.press('approve');
  await Promise.any(stalls.map(({ reached }) => reached));
  await stage.idle(['events', 'runs']);
  expect([await pr.text('x'), request.title]).toEqual(['x\n', 'Waiting for approval']);
  for (const { release } of stalls) release();
  await request.reaches('Pushed');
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

test("the longest texts still fit GitHub's limits", async () => {
  const pr = await stage.pullRequest({ body: '語'.repeat(60_000) });
  const script = `# ${'語'.repeat(6000)}\nfor i in $(seq 40); do seq 2000 > "$(printf '語%.0s' $(seq 70))$i"; done; yes '* <語> ' | head -c 500000`;
  const request = await pr.run(script);
  expect(request.title).toBe('Pushed, not verified');
  expect(request.body).toContain('and 10 more');
  expect(request.check.text).toContain('cut short');
});
