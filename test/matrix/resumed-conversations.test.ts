import { describe, expect, test } from 'vitest';
import { stageOnSharedRedis } from '../scenarios/support/redis.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '1' });
const DONE = { finish: { status: 'done', summary: 'Done.' } };
const PUSHED = 'Pushed, not verified';
const ASKING = 'The agent has a question';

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
});

test('an answer goes to the conversation in which Codex asked, and the two segments make one commit', async () => {
  const pr = await stage.pullRequest();
  const question = { finish: { status: 'needs_input', summary: 'Stuck.', question: 'Which colour?' } };
  const request = await pr.carryOut('/lathe process --yes --runner codex-exec paint it', {
    script: [{ shell: 'node -p "1234 * 2" | tee paint' }, question],
  });
  expect([request.title, request.body]).toEqual([ASKING, expect.stringContaining('Which colour?')]);
  await pr.carryOut('/lathe ask --fresh --runner codex-exec why?', { script: [DONE] });
  await pr.carryOut('/lathe answer 青', {
    script: [{ expect: ['2468', /Which colour\?\s+```\s+青/], shell: 'echo blue >> paint' }, DONE],
  });
  expect([request.title, await pr.text('paint')]).toEqual([PUSHED, '2468\nblue\n']);
  expect((await pr.repository.git('rev-list', '--count', 'main..feature')).trim()).toBe('2');

  await pr.carryOut('/lathe undo --yes', { script: [] });
  await pr.carryOut('/lathe ask --runner codex-exec and now?', {
    script: [{ ...DONE, expect: [/and now\?[\s\S]*since your last turn[\s\S]*paint +\| 2 --/] }],
  });
});
