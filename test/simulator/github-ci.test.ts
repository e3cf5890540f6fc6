import { expect, test } from 'vitest';
import { githubWithPull } from './github-support.ts';

test("failed jobs and other Apps' checks are found, but only in their latest attempt", async () => {
  const { repo, pr, client } = await githubWithPull();
  const sha = await pr.headSha();
  const job = { sha, workflow: 'CI', conclusion: 'failure', log: 'Boom\n' } as const;
  await repo.addJob({ ...job, name: 'test', failedStep: 'Run tests' });
  await repo.addJob({ ...job, name: 'old', log: undefined });
  await repo.addJob({ ...job, name: 'flaky' });
  await repo.addJob({ ...job, name: 'flaky', conclusion: 'success' });
  repo.addForeignCheck({ sha, name: 'Coverage', conclusion: 'failure', summary: 'Too low' });
  expect((await client.failedChecks(sha)).checks).toMatchObject([
    { name: 'CI / test', failedSteps: ['Run tests'], logs: ['Boom'] },
    { name: 'CI / old', leftOut: [expect.stringContaining('expired')] },
    { name: 'Coverage', markdown: ['Too low'] },
  ]);
  expect(await client.ownCheckRuns({ name: 'Coverage', headSha: sha, externalId: '' })).toEqual([]);
  expect(pr.checkRuns).toEqual([]);
});

test('a log needs `actions: read`, and its link takes no token and lasts a minute', async () => {
  const { github, repo, pr, token, mint, inRepo } = await githubWithPull();
  await repo.addJob({
    sha: await pr.headSha(),
    workflow: 'CI',
    name: 'test',
    conclusion: 'failure',
    log: 'Boom',
  });
  const [{ id }] = (await inRepo('GET /commits/fix/check-runs')).body.check_runs;
  const get = (url, bearer) =>
    fetch(url, { redirect: 'manual', headers: { authorization: `token ${bearer}` } });
  const route = `${github.url}/api/v3/repos/acme/shop/actions/jobs/${id}/logs`;
  expect((await get(route, (await mint({ permissions: { checks: 'read' } })).body.token)).status).toBe(403);
  const link = (await get(route, token)).headers.get('location');
  expect(await (await fetch(link)).text()).toBe('Boom');
  await get(link, token);
  expect(github.violations.splice(0)).toEqual([expect.stringContaining('must not be sent credentials')]);
  github.tick(61);
  expect((await fetch(link)).status).toBe(404);
});

test('annotations are appended, at most 50 in a request', async () => {
  const { github, pr, inRepo } = await githubWithPull();
  const note = { path: 'a.txt', start_line: 1, end_line: 1, annotation_level: 'warning', message: 'Hm' };
  const output = (annotations) => ({ output: { title: 'Review', summary: 'Notes', annotations } });
  const { id } = (
    await inRepo('POST /check-runs', { name: 'Lathe', head_sha: await pr.headSha(), ...output([note]) })
  ).body;
  await inRepo(`PATCH /check-runs/${id}`, output(Array(50).fill(note)));
  for (const bad of [
    Array(51).fill(note),
    [{ ...note, start_line: 2 }],
    [{ ...note, title: 'x'.repeat(256) }],
  ]) {
    expect((await inRepo(`PATCH /check-runs/${id}`, output(bad))).status).toBe(422);
  }
  expect(github.violations.splice(0)).toHaveLength(3);
  expect(pr.checkRuns[0].annotations).toEqual(
    Array(51).fill({ path: 'a.txt', startLine: 1, endLine: 1, level: 'warning', message: 'Hm' }),
  );
});
