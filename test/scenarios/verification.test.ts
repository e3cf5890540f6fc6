import { expect, test } from 'vitest';
import { ANSWER, result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const CHECK = 'if [ -e broken ]; then echo "found: $(cat broken)"; exit 1; fi';

function checkedBy(command, { more = '', ...options } = {}) {
  return stage.pullRequest({
    repository: { policy: `verify: [${JSON.stringify(command)}]\n${more}` },
    ...options,
  });
}

test('Claude Code says that all tests pass, is shown that they do not, and mends them', async () => {
  const pr = await checkedBy(CHECK);
  const finish = { finish: { status: 'done', summary: 'All tests pass.' } };
  const request = await pr.carryOut('/lathe process --yes --runner claude-p-stream add it', {
    script: [
      { shell: 'touch new; node -p "1234 * 2" | tee broken' },
      finish,
      { expect: ['found: 2468', 'passes without the patch'], shell: 'ls new && rm broken' },
      finish,
    ],
  });
  expect(stage.model.requests[2].toolResults.call_1).toContain('2468');
  expect([request.title, request.body]).toEqual([
    'Pushed, verified',
    expect.stringContaining('1 round(s) of repair'),
  ]);
  expect(await pr.repository.git('diff', '--name-only', 'feature^', 'feature')).toBe('new');
});

test("what fails the default branch's checks is held with its output, and is never reported as passing", async () => {
  const pr = await checkedBy(CHECK, {
    more: 'limits: { repair_rounds: 0 }',
    files: {
      '.github/lathe.yml': 'verify: ["true"]',
      '.lathe/harness/task/verification/node.yaml': 'id: node',
    },
  });
  const request = await pr.run(`echo @bug > broken; ${result({ summary: 'All tests pass.' })}`);
  expect([request.title, await pr.text('broken')]).toEqual(['The patch is waiting for approval', undefined]);
  const { gate } = request;
  for (const page of [request.body, gate.check.summary])
    expect(page).toMatch(
      /exited with code 1\. `\w{7}` passes without the patch\.\n\n```text\nfound: @bug\n```/,
    );
  const held = await request.archive();
  for (const name of held.files) expect(await held.read(name)).not.toContain('found: @bug');

  await gate.press('approve', 'writer');
  await stage.idle();
  expect([request.title, request.check.conclusion, await pr.text('broken')]).toEqual([
    'Pushed, verification failed',
    'failure',
    '@bug\n',
  ]);
});

test('a cancel during verification ends it, and keeps the work for a retry', async () => {
  const pr = await checkedBy('sleep 600');
  stage.model.script([ANSWER]);
  const request = await pr.ask(shell('touch new', '--yes'));
  await stage.reachesStep(request.id, 'verifying');
  await pr.carryOut('/lathe cancel');
  expect([request.title, await pr.text('new'), request.applyCommand]).toEqual([
    'Canceled',
    undefined,
    expect.any(String),
  ]);
  expect(await pr.say('writer', '/lathe retry')).toContain('**Runner:** none');
});
