import { expect, test } from 'vitest';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();
const DONE = { finish: { status: 'done', summary: 'All tests pass.' } };

test('Codex says that all tests pass, is shown that they do not, and mends them', async () => {
  const pr = await stage.pullRequest({ repository: { policy: `verify: ['! grep -s -H . broken']` } });
  const request = await pr.carryOut('/lathe process --yes --runner codex-exec add it', {
    script: [
      { shell: 'touch new; node -p "1234 * 2" | tee broken' },
      DONE,
      { expect: ['broken:2468', 'passes without the patch'], shell: 'ls new && rm broken' },
      DONE,
    ],
  });
  expect(stage.model.requests[2].toolResults.call_1).toContain('2468');
  expect([request.title, request.body]).toEqual([
    'Pushed, verified',
    expect.stringContaining('1 round(s) of repair'),
  ]);
  expect(await pr.repository.git('diff', '--name-only', 'feature^', 'feature')).toBe('new');
});

test('Codex plans with no change, and Claude Code then gets the plan and its workflow', async () => {
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const plan = {
    ...{ workflow: 'bug', reason: 'Something is broken.', approach: 'Count from zero.', steps: ['Mend it.'] },
    ...{ files: [{ path: 'a.txt', change: 'mended' }], acceptance: ['The first line is zero.'] },
  };
  const planned = await pr.carryOut('/lathe plan --runner codex-exec mend the count', {
    script: [
      { expect: ['### small-fix', '### bug'], shell: 'touch stray' },
      { finish: { ...DONE.finish, plan } },
    ],
  });
  expect([planned.title, await pr.pull.headSha()]).toEqual(['Plan', head]);

  const request = await pr.carryOut('/lathe process --yes --runner claude-p-stream', {
    script: [{ expect: ['The first line is zero', '### bug'], shell: 'echo zero > a.txt' }, DONE],
  });
  expect(request.title).toMatch(/^Pushed/);
});

test.each([
  ['claude-p-stream', 0.006],
  ['codex-exec', 0.012],
])('a conversation that %s resumes is not counted twice', async (runner, usd) => {
  const pr = await stage.pullRequest();
  await pr.carryOut(`/lathe ask --runner ${runner} what is first?`, {
    script: [{ ...DONE, usage: { inputTokens: 50_000, outputTokens: 0 } }],
  });
  const second = await pr.carryOut(`/lathe ask --runner ${runner} and then?`, {
    script: [{ ...DONE, expect: ['and then?'] }],
  });

  const { summary, files, read } = await second.archive();
  expect(await read(files.find((name) => name.endsWith('stdout.jsonl')))).toMatch(/"input_?tokens":51000/i);
  expect(summary.cost).toMatchObject({ usd, input_tokens: 1000, output_tokens: 100 });
});
