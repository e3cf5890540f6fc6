import { expect, test } from 'vitest';
import { SKILLS } from '../../lib/task/harness/defaults.ts';
import { DONE, learned } from '../scenarios/support/skills.ts';
import { MODEL_KEY, ownStage } from '../scenarios/support/stage.ts';

const LONG = 240_000;

test(
  'claude-print is captured too, a read counts as a view, and a restored skill starts anew',
  async () => {
    const own = await ownStage({ AUTOHARNESS_INDEX_SUSPENDED: '1', AUTOHARNESS_MATURITY_PROJECT: '2' });
    await own.serve();
    const pr = await own.pullRequest();
    await pr.carryOut('/lathe ask start');
    const restored = learned('restored');
    restored[`${SKILLS}/restored/.ledger.jsonl`] += learned('restored', '', { action: 'archive' })[
      `${SKILLS}/restored/.ledger.jsonl`
    ];
    await pr.repository.push({
      by: 'maintainer',
      branch: 'lathe',
      files: { ...learned('viewed'), ...restored },
    });

    const request = await pr.carryOut('/lathe ask --runner claude-print look', {
      script: [
        { shell: `ls -A .claude/skills/viewed; echo ${MODEL_KEY.slice(0, 9)}''${MODEL_KEY.slice(9)}` },
        { tool: 'Skill', input: { skill: 'restored' } },
        DONE,
      ],
    });

    expect(own.model.requests.at(-1).text).not.toMatch(/\[project\]|\.ledger\.jsonl/);
    expect((await request.archive()).summary.skills).toMatchObject([
      { name: 'restored', life: 1, offered: 1, loads: 1, views: 0 },
      { name: 'viewed', life: 0, offered: 1, loads: 0, views: 1 },
    ]);
    const reflection = await pr.carryOut(
      '/lathe learn\n```sh\ngrep -h -A3 "call Bash" .lathe/episodes/*\n```',
    );
    expect(reflection.body).toMatch(/Nothing to learn.*ls -A.*SKILL\.md.*redacted/s);
    const traces = await own.redis(async (redis) => redis.mget(await redis.keys('lathe:1:trace:*')));
    expect([traces.length, traces.join().includes(MODEL_KEY)]).toEqual([2, false]);
  },
  LONG,
);
