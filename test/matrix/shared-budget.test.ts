import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER, latch, shell } from '../scenarios/support/conversation.ts';
import { stageOnSharedRedis } from '../scenarios/support/redis.ts';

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
