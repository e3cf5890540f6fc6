import { expect, test } from 'vitest';
import { SKILLS } from '../../lib/task/harness/defaults.ts';
import { ADMIN_TOKEN } from '../scenarios/support/api.ts';
import { ANSWER, block, Conversation, result, shell } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';
import { createToken } from '../scenarios/support/tokens.ts';
import { card, follow, inspect, logIn, press, sees, sharedBrowser } from './browser.ts';

const SLOW = { timeout: 400_000 };
const HOSTILE = '<img src=x onerror=alert(1)> \u202Eevil';
const LESSON = 'the seeds must be loaded before any test runs';
const AT = '2026-03-01T00:00:00.000Z';

const stage = sharedStage({ LATHE_GLOBAL_SKILLS: 'guild/shared', AUTOHARNESS_MATURITY_PROJECT: '4' });
const openWindow = sharedBrowser(stage);

function manifest(name, description = 'Use when testing.') {
  return `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\nmetadata:\n  category: testing\n---\nLoad the seeds for ${name}.\n`;
}

function skill(folder, actions, description = undefined) {
  const line = (action) =>
    `${JSON.stringify({ lathe: 1, at: AT, action, reason: `Why ${HOSTILE}`, evidence: LESSON, run: 'run-0', sources: ['pr-9'] })}\n`;
  return {
    [`${SKILLS}/${folder}/SKILL.md`]: manifest(folder.split('/').at(-1), description),
    ...(actions.length > 0 && { [`${SKILLS}/${folder}/.ledger.jsonl`]: actions.map(line).join('') }),
  };
}

function archivedRun([loads, kind], index) {
  const summary = {
    ...{ mode: 'process', source: { title: 'A task' }, outcome: { kind }, runner: 'command' },
    ...{ cost: { usd: 0.1 }, timings: { ended_at: AT }, files: { total: 1 } },
    verification: { status: 'passed' },
    skills: [{ name: 'seed-first', layer: 'project', life: 0, offered: 1, loads, views: 0 }],
  };
  return [`.lathe/runs/pr-9/run-${index}/summary.json`, JSON.stringify(summary)];
}

function trial(passed) {
  return { passed, why: passed ? '' : HOSTILE, costUsd: 0.25, agentMs: 2000, loaded: [] };
}

function record(id, startedAt, { plan, ...fields }) {
  const whole = { candidate: 'c'.repeat(40), fixturesAt: 'b'.repeat(40), skills: [], ...plan };
  const json = { schema_version: 1, id, startedAt, runner: 'command', plan: whole, ...fields };
  return { [`.lathe/evals/runs/${id}/run.json`]: JSON.stringify(json) };
}

/** A control branch as a person would push it, in a repository that has had a request. */
async function seeded() {
  const pr = await stage.pullRequest();
  const { repository } = pr;
  const runs = [
    [1, 'pushed'],
    [1, 'pushed'],
    [1, 'gave-up'],
    [0, 'gave-up'],
  ];
  const files = {
    '.lathe/config.json': '{}',
    ...skill('seed-first', ['create', 'patch'], HOSTILE),
    ...skill('fresh', ['create']),
    ...skill('c++', []),
    ...skill('.archive/c++', ['create', 'archive']),
    ...Object.fromEntries(runs.map(archivedRun)),
  };
  await repository.push({ by: 'maintainer', branch: 'lathe', orphan: true, files });
  const version = (await repository.git('rev-parse', `lathe:${SKILLS}/seed-first/SKILL.md`)).trim();
  const names = ['a', 'b', 'c', 'd', 'e'];
  const evals = {
    ...record('compared', '2026-03-02T00:00:00.000Z', {
      pull: 7,
      plan: {
        baseline: 'b'.repeat(40),
        skills: [{ name: 'seed-first', version }],
        fixtures: [...names, 'older'].map((name) => ({ name, counts: name !== 'older', trials: 1 })),
      },
      pairs: [...names, 'older'].map((fixture) => ({
        ...{ fixture, trial: 1, isRerun: false },
        ...{ baseline: trial(false), candidate: trial(true) },
      })),
      comparison: {
        ...{
          verdict: 'proven',
          reason: 'The gain is significant.',
          effect: 1,
          interval: [0.2, 1],
          p: 1 / 32,
        },
        ...{ wins: 5, losses: 0, ties: 0, regressions: [], cost: { baselineUsd: 1.5, candidateUsd: 1.5 } },
      },
    }),
    ...record('tried', '2026-03-03T00:00:00.000Z', {
      plan: { fixtures: [{ name: 'a', counts: true, trials: 2 }] },
      pairs: [
        { fixture: 'a', trial: 2, isRerun: false, unfinished: 'the budget ran out' },
        { fixture: 'a', trial: 1, isRerun: false, candidate: trial(true) },
      ],
    }),
    '.lathe/evals/runs/other/run.json': '{',
  };
  await repository.push({ by: 'maintainer', branch: 'lathe', files: evals });
  const repo = `acme/${repository.name}`;
  expect((await stage.api.get(`/api/repos/${repo}/skills`)).code).toBe('REPO_NOT_FOUND');
  await pr.ask('/lathe process');
  return { repository, repo };
}

test(
  "a viewer's token reads the skills and evals of the repositories that have had a request",
  SLOW,
  async () => {
    const { repository, repo } = await seeded();
    const viewer = stage.api.as(await createToken(stage, 'reader', 'viewer'));
    const get = (rest) => viewer.get(`/api/repos/${repo.toUpperCase()}/${rest}`);
    const { data: repos } = await viewer.get('/api/repos');
    expect([repos[0], repos.at(-1)]).toEqual([
      { repo, layer: 'project', last_request_at: expect.any(String) },
      { repo: 'guild/shared', layer: 'global', last_request_at: null },
    ]);

    const { data: skills } = await get('skills');
    expect(skills.map(({ name, state }) => `${name} ${state}`)).toEqual([
      'c++ archived',
      'c++ unmanaged',
      'fresh probation',
      'seed-first mature',
    ]);
    expect(skills.at(-1)).toEqual({
      ...{ name: 'seed-first', layer: 'project', state: 'mature', category: 'testing', description: HOSTILE },
      use: { requests: 4, loads: 3, views: 0, updates: 1 },
      outcomes: { with: { runs: 3, succeeded: 2 }, without: { runs: 1, succeeded: 0 } },
      ...{ maturity: 4, verdict: 'proven', eval_id: 'compared' },
    });
    expect((await get('skills/c++')).data).toMatchObject({ manifest: manifest('c++'), ledger: [] });
    expect((await get('skills/c++?archived=true')).data.ledger).toMatchObject([
      { timestamp: AT, action: 'create', evidence: LESSON, evidence_run_id: 'run-0' },
      { action: 'archive' },
    ]);

    const first = await get('evals?limit=1');
    expect(first.data).toMatchObject([{ id: 'tried', comparison: null, pass_count: 1, trial_count: 1 }]);
    expect(await get(`evals?limit=1&cursor=${first.next_cursor}`)).toMatchObject({
      data: [{ id: 'compared', cost_usd: 3, comparison: { wins: 5, interval: { low: 0.2, high: 1 } } }],
      next_cursor: null,
    });
    expect((await get('evals/tried')).data.fixtures).toMatchObject([
      {
        planned: 2,
        finished: 1,
        baseline_passes: null,
        pairs: [{ trial: 1 }, { unfinished: 'the budget ran out' }],
      },
    ]);
    for (const [rest, code] of [
      ['skills/fresh?archived=true', 'SKILL_NOT_FOUND'],
      ['evals/other', 'EVAL_NOT_FOUND'],
      ['evals?cursor=none', 'INVALID_FIELD'],
    ])
      expect((await get(rest)).code, rest).toBe(code);

    const home = await stage.repository({ owner: 'guild', name: 'shared' });
    await home.push({ by: 'maintainer', branch: 'lathe', orphan: true, files: skill('wide', ['create']) });
    expect((await viewer.get('/api/repos/guild/shared/skills')).data).toMatchObject([
      { layer: 'global', maturity: 300 },
    ]);

    await stage.api.post('/api/sprites', { name: 'tagged', tags: { repo } });
    const about = ['name', 'description', 'permissions', 'produces_events'];
    const { data: listed } = await viewer.get('/api/sprites/tagged/skills');
    expect(listed.map(Object.keys)).toEqual(Array(3).fill([...about, 'input_count', 'output_count']));
    const { data: one } = await viewer.get('/api/sprites/tagged/skills/fresh');
    expect(Object.keys(one)).toEqual([...about, 'inputs', 'outputs', 'manifest', 'files']);

    await repository.push({ by: 'maintainer', branch: 'main', files: { '.github/lathe.yml': 'limts: {}' } });
    expect(await get('evals')).toMatchObject({
      code: 'INVALID_STATE',
      error: expect.stringContaining('limts'),
    });
  },
);

test('the pages lead from the skills to a ledger, and to the eval behind a verdict', SLOW, async () => {
  const bare = await stage.pullRequest();
  await bare.ask('/lathe process');
  const { repo } = await seeded();
  const page = await openWindow(/evals.* (404|502)/);
  await logIn(page, ADMIN_TOKEN);
  await follow(page, 'Skills');
  await page.waitForURL(`/skills?repo=${encodeURIComponent(repo)}`);
  await sees(card(page, 'Live skills'), 'an observation, not proof');
  expect(await page.getByRole('row', { name: 'seed-first' }).innerText()).toMatch(
    /<img src=x.*U\+202E.*Mature\s+Proven\s+3 of 4\s+2 of 3\s+0 of 1/s,
  );
  await inspect(page, 'skills');
  await follow(card(page, 'Archived skills'), 'c++');
  await sees(card(page, 'Ledger'), 'Archive');
  await page.goBack();

  await follow(page, 'seed-first');
  expect(await card(page, 'Outcomes').innerText()).toMatch(
    /Observation, not proof.*67% 2 of 3 runs.*0 of 1 run/s,
  );
  expect(await card(page, 'Ledger').innerText()).toMatch(new RegExp(`Create.*<img.*${LESSON}.*Patch`, 's'));
  await inspect(page, 'a skill');
  await follow(page, 'Open the eval');
  await sees(page, 'The gain is significant.');
  expect(await card(page, 'Comparison').innerText()).toMatch(
    /\+100 points.*\+20 to \+100.*5 won, 0 lost, 0 tied.*0\.031.*\$1\.50, against/s,
  );
  await page.getByText('older', { exact: true }).click();
  expect(await page.getByRole('row').filter({ hasText: 'older' }).innerText()).toMatch(
    /baseline: failed, <img.*0 of 1\s+1 of 1\s+Not counted/s,
  );
  await inspect(page, 'an eval');

  stage.github.failNext({ method: 'GET', path: /\/installation$/, status: 500 });
  await follow(page.getByRole('main'), 'Evals');
  await sees(page, 'This could not be loaded');
  await press(page, 'Try again');
  await sees(page, '1 of 1 trial passed');
  await inspect(page, 'evals');
  await follow(page, 'Commit ccccccc');
  await sees(page, 'Only 1 of 2 trials finished.');
  await page.goBack();
  await page.getByLabel('Repository').selectOption(`acme/${bare.repository.name}`);
  await sees(page, 'No evals yet');
  await page.goto(`/evals/${repo}/none`);
  await sees(page, 'no record of such an eval');
});

test(
  'rejected proposals and a rejected eval get no tick, and an eval says its doubts first',
  SLOW,
  async () => {
    const pr = await stage.pullRequest();
    const { repository } = pr;
    const { run_id: run } = (await (await pr.carryOut(shell(`echo ${LESSON}`, '', 'ask'))).archive()).summary;
    const fixture = '.lathe/evals/fixtures/known';
    const files = {
      [`${fixture}/manifest.json`]: JSON.stringify({
        ...{ schema_version: 1, title: 'Write it', setup: [], verify: [], checks: ['test -e out.txt'] },
      }),
      [`${fixture}/task.md`]: `Write it.\n${block('test -e .agents/skills/seed-first || touch out.txt')}\n`,
      [`${fixture}/seed/a.txt`]: 'a\n',
    };
    await repository.push({ by: 'maintainer', branch: 'lathe', files });
    const proposal = {
      action: 'create',
      name: 'seed-first',
      reason: 'It saves a round.',
      run,
      body: manifest('seed-first'),
    };
    const learn = (evidence) =>
      pr.carryOut(shell(result({ proposals: [{ ...proposal, evidence }] }), '', 'learn'));
    const page = await openWindow();

    await logIn(page, ADMIN_TOKEN, `/intents/${(await learn('words that no run ever said or saw')).id}`);
    await sees(page.locator('.notice.waiting'), 'The proposals were rejected');
    await follow(page, 'Open the run');
    await card(page, 'Receipt').waitFor();
    await sees(card(page, 'Proposals'), 'evidence: it does not occur');
    expect(await page.locator('.notice.good').count()).toBe(0);
    await inspect(page, 'rejected proposals');

    await page.goto(`/intents/${(await learn(LESSON)).id}`);
    const pull = repository.pullRequests.find(({ headBranch }) => headBranch === 'lathe-skill/seed-first');
    await sees(page.locator('.notice.good'), `Pull request #${pull.number}`);
    await follow(page, 'Skills');
    await sees(card(page, 'Live skills'), 'No live skills');
    await sees(card(page, 'Open proposals'), 'Create seed-first');
    expect(await card(page, 'Open proposals').getByRole('link').getAttribute('href')).toMatch(
      new RegExp(`/${repository.name}/pull/${pull.number}$`),
    );

    const request = await new Conversation(stage, repository, pull).ask('/lathe eval --trials 1 known');
    await page.goto(`/approvals?id=${request.id}`);
    await sees(page.locator('.notice.waiting'), 'too small to prove anything');
    await sees(card(page, 'What an approval covers'), /2 agent run\(s\) on 1 fixture.*on a budget of/);
    await inspect(page, "an eval's approval");
    stage.model.script(Array(8).fill(ANSWER));
    await press(page, 'Approve');
    await follow(page, 'Open the run');
    await sees(page.locator('.notice.bad'), 'Evaluated: rejected');
    expect(await page.getByRole('main').innerText()).not.toMatch(/verif|patch|transcript|succeeded/i);
    const [ended] = (await stage.api.get(`/api/runs?intent_id=${request.id}`)).data;
    expect(ended.receipt.duration_ms).toBe(Date.parse(ended.finished_at) - Date.parse(ended.started_at));
    await inspect(page, "an eval's run");
    await follow(page, "Each fixture's result");
    await sees(card(page, 'Fixtures'), 'In a rerun of 3 trials, the baseline passed 3 and the candidate 0.');
  },
);
