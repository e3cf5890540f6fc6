import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER, latch, shell } from './support/conversation.ts';
import { stageOnSharedRedis } from './support/redis.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const DONE = { finish: { status: 'done', summary: 'Done.' } };
const using = (inputTokens, step = ANSWER) => ({ ...step, usage: { inputTokens, outputTokens: 0 } });

test('an agent that never stops is stopped within one request of the budget, and its work is kept', async () => {
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const request = await pr.carryOut('/lathe process --yes --runner codex-exec --budget 1 go on for ever', {
    script: Array(10).fill(using(50_000, { shell: 'echo more >> work' })),
  });

  expect(stage.model.requests).toHaveLength(3);
  expect(request.body).toContain('used up its budget of $1.00');
  expect(request.body).toContain(
    '`gpt-6.3-astra` · 3 requests · 150,000 input tokens (0 cached) · 0 output tokens · $1.20 of $1.00',
  );
  expect(await pr.pull.headSha()).toBe(head);
  expect(await (await request.archive()).read('exported-files/work')).toBe('more\n'.repeat(3));
});

test.each([
  ['claude-p-stream', 0.006],
  ['codex-exec', 0.012],
])('a conversation that %s resumes is not counted twice', async (runner, usd) => {
  const pr = await stage.pullRequest();
  await pr.carryOut(`/lathe ask --runner ${runner} what is first?`, { script: [using(50_000, DONE)] });
  const second = await pr.carryOut(`/lathe ask --runner ${runner} and then?`, {
    script: [{ ...DONE, expect: ['and then?'] }],
  });

  const { summary, files, read } = await second.archive();
  expect(await read(files.find((name) => name.endsWith('stdout.jsonl')))).toMatch(/"input_?tokens":51000/i);
  expect(summary.cost).toMatchObject({ usd, input_tokens: 1000, output_tokens: 100 });
});

test('a model with no price has a token cap and an unknown cost, and uses up the budgets', async () => {
  const policy = 'limits: { budget_usd: 100, daily_budget_usd: 25 }\n';
  const pr = await stage.pullRequest({ repository: { policy } });
  const ask = (flags) =>
    pr.carryOut(`/lathe ask --fresh --runner claude-print --model unheard-of ${flags} why?`, {
      script: Array(30).fill(using(100_000, { shell: 'true' })),
    });

  const capped = await ask('');
  expect(capped.body).toMatch(/cap of 2,000,000 tokens for `unheard-of`[\s\S]*cost unknown/);
  expect(capped.body).not.toContain('$20');
  expect((await capped.archive()).summary.cost).toMatchObject({ usd: null, requests: 20 });

  expect((await ask('--budget 1.5')).body).toMatch(/used up its budget of \$1\.50[\s\S]*· 2 requests/);
  expect((await ask('')).body).toMatch(/The daily budget is used up[\s\S]*· 3 requests/);
});

test('two workers share the daily budget, at the operator’s prices', async () => {
  const hosts = await stageOnSharedRedis({
    LATHE_CONCURRENCY: '1',
  });
  // Each request allows and gets 100 tokens of output, so it costs a dollar.
  hosts.env.LATHE_PRICES_PATH = join(hosts.dir, 'prices.yml');
  await writeFile(hosts.env.LATHE_PRICES_PATH, 'claude-opus-5-6: { input: 0, output: 10000 }\n');
  await hosts.startWorker('other');
  await hosts.serve();
  const repository = await hosts.repository({ policy: 'limits: { daily_budget_usd: 4.5 }\n' });
  const bothAsked = latch();
  hosts.model.script([
    { ...ANSWER, before: () => bothAsked.opened },
    { ...ANSWER, before: async () => bothAsked.open() },
    ...Array(10).fill(ANSWER),
  ]);

  const pulls = [];
  for (const head of ['one', 'two']) {
    const pr = await hosts.pullRequest({ repository, head, files: { [head]: head } });
    await pr.pull.comment('writer', shell('while :; do ask_model || true; done', '--yes'));
    pulls.push(pr);
  }
  await hosts.idle();

  const requests = pulls.map((pr) => pr.requests[0]);
  for (const { body } of requests) expect(body).toContain('The daily budget is used up');
  const costs = await Promise.all(requests.map(async (request) => (await request.archive()).summary.cost));
  for (const cost of costs) expect(cost.usd).toBe(cost.output_tokens / 100);
  expect(costs[0].usd + costs[1].usd).toBe(5);
});
