import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownStage } from './support/stage.ts';

test('an agent that never stops is stopped within one request of the budget, and its work is kept', async () => {
  const stage = await ownStage();
  await stage.serve();
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const request = await pr.carryOut('/lathe process --yes --runner codex-exec --budget 1 go on for ever', {
    script: Array(10).fill({ shell: 'echo more >> work', usage: { inputTokens: 50_000, outputTokens: 0 } }),
  });

  expect(stage.model.requests).toHaveLength(3);
  expect(request.body).toContain('used up its budget of $1.00');
  expect(request.body).toContain(
    '`gpt-6.3-astra` · 3 requests · 150,000 input tokens (0 cached) · 0 output tokens · $1.20 of $1.00',
  );
  expect(await pr.pull.headSha()).toBe(head);
  const { read, summary } = await request.archive();
  expect(await read('exported-files/work')).toBe('more\n'.repeat(3));
  expect(summary.cost).toMatchObject({ input_tokens: 150_000, budget_usd: 1 });
});

test("once a repository's daily budget or the operator's is spent, at the operator's prices, no agent starts", async () => {
  const stage = await ownStage({ LATHE_MAX_DAILY_BUDGET_USD: '1.5' });
  // Each request gets 100 tokens of output, so it costs a dollar.
  stage.env.LATHE_PRICES_PATH = join(stage.dir, 'prices.yml');
  await writeFile(stage.env.LATHE_PRICES_PATH, 'claude-opus-5-6: { input: 0, output: 10000 }\n');
  await stage.serve();
  const ask = async (issue) => (await issue.carryOut('/lathe ask why?')).body;

  const thrifty = await stage.issue({ repository: { policy: 'limits: { daily_budget_usd: 0.5 }' } });
  expect(await ask(thrifty)).toContain('$1.00 of');
  expect(await ask(thrifty)).toContain('The daily budget is used up');
  expect(await ask(await stage.issue())).toContain('$1.00 of');
  expect(await ask(await stage.issue())).toContain('The daily budget is used up');
  expect(stage.model.requests).toHaveLength(2);
});
