import { Readable } from 'node:stream';
import nock from 'nock';
import { describe, expect, test } from 'vitest';
import { api, REPO, repository, SHA, stalledHost, withMockGitHub } from './mock-github.ts';

withMockGitHub();

const STORAGE = 'https://logs.test';
const MEGABYTE = 1024 * 1024;
const ACTIONS = { id: 1, slug: 'github-actions' };
const DENIED = { message: 'Resource not accessible by integration' };

const check = (name, app, fields = {}) => ({ name, app, conclusion: 'failure', output: {}, ...fields });
const run = (id, fields = {}) => ({
  id,
  name: 'CI',
  workflow_id: 1,
  event: 'push',
  conclusion: 'failure',
  ...fields,
});
const job = (id, fields = {}) => ({ id, name: `job ${id}`, conclusion: 'failure', ...fields });

const checks = (...check_runs) =>
  api()
    .get(`${REPO}/commits/${SHA}/check-runs`)
    .query({ filter: 'latest', per_page: 100 })
    .reply(200, { total_count: check_runs.length, check_runs });
const askRuns = () => api().get(`${REPO}/actions/runs`).query({ head_sha: SHA, per_page: 100 });
const runs = (...workflow_runs) => askRuns().reply(200, { total_count: workflow_runs.length, workflow_runs });
const jobsOf = (id, ...jobs) =>
  api()
    .get(`${REPO}/actions/runs/${id}/jobs`)
    .query({ filter: 'latest', per_page: 100 })
    .reply(200, { total_count: jobs.length, jobs });
const askLog = (id) => api().get(`${REPO}/actions/jobs/${id}/logs`);

function storedLog(id) {
  askLog(id).reply(302, '', { location: `${STORAGE}/${id}?sig=signature` });
  return nock(STORAGE, { badheaders: ['authorization'] }).get(`/${id}?sig=signature`);
}

async function onlyFailure(options = {}) {
  checks();
  runs(run(1));
  jobsOf(1, job(7));
  const [failure] = await repository(options).failedChecks(SHA);
  return failure;
}

test("the newest runs' failed jobs come first, then other Apps' checks, and never this App's", async () => {
  checks(
    check('job 7', ACTIONS),
    check('Lathe / process', { id: 12 }),
    check('Coverage', { id: 2 }, { output: { title: 'Too low', summary: '61%', text: null } }),
    check('Silent', null, { conclusion: 'timed_out' }),
    check('Passing', { id: 2 }, { conclusion: 'success' }),
  );
  runs(
    run(4, { workflow_id: 3, name: 'Broken' }),
    run(3, { workflow_id: 2, conclusion: 'success' }),
    run(2, { conclusion: null }),
    run(1),
  );
  const steps = [
    { name: 'Build', conclusion: 'success' },
    { name: 'Test', conclusion: 'failure' },
  ];
  jobsOf(2, job(7, { steps }), job(8, { conclusion: 'cancelled' }), job(9, { conclusion: null }));
  jobsOf(4);
  storedLog(7).reply(200, '\uFEFFit broke\n');
  expect(await repository().failedChecks(SHA)).toEqual([
    { name: 'CI / job 7', failedStep: 'Test', log: 'it broke\n' },
    { name: 'Broken', unavailable: 'the workflow failed before any job started' },
    { name: 'Coverage', log: 'Too low', markdown: ['61%'] },
    { name: 'Silent', unavailable: 'the check left no output on GitHub' },
  ]);
});

test('only ten logs are fetched', async () => {
  const ids = Array.from({ length: 12 }, (_, at) => at + 1);
  checks(check('Other', { id: 2 }));
  runs(run(1));
  jobsOf(1, ...ids.map((id) => job(id)));
  for (const id of ids.slice(0, 10)) storedLog(id).reply(200, 'log');
  expect(await repository().failedChecks(SHA)).toHaveLength(10);
});

test('without the actions permission, the failed jobs are still named', async () => {
  checks(check('test', ACTIONS));
  askRuns().reply(403, DENIED);
  expect(await repository().failedChecks(SHA)).toEqual([
    { name: 'test', unavailable: 'the App lacks the permission actions: read' },
  ]);
});

describe('a long log', () => {
  test.each([1.5, 5])('of %d MB keeps the whole lines of its last megabyte', async (megabytes) => {
    const line = `${'é'.repeat(49)}.\n`;
    const chunks = Array(megabytes * 10).fill(Buffer.from(line.repeat(1049)));
    storedLog(7).reply(200, () => Readable.from([...chunks, Buffer.from('the end')]));
    const kept = `${line.repeat(Math.floor((MEGABYTE - 7) / 100))}the end`;
    expect((await onlyFailure()).log === kept).toBe(true);
  });

  test('of one line is cut between characters', async () => {
    storedLog(7).reply(200, `${'語'.repeat(MEGABYTE)}!\n`);
    expect((await onlyFailure()).log === `${'語'.repeat(Math.floor((MEGABYTE - 2) / 3))}!\n`).toBe(true);
  });
});

test.each([
  ['lacks the permission actions: read', () => askLog(7).reply(403, DENIED)],
  ['has expired', () => askLog(7).reply(410, { message: 'Gone' })],
  ['was deleted', () => storedLog(7).reply(404, '<Error/>')],
  ['could not be downloaded (503)', () => storedLog(7).reply(503)],
  ['broke off', () => storedLog(7).replyWithError('socket hang up')],
])('a log that cannot be had says why: %s', async (cause, arrange) => {
  arrange();
  expect(await onlyFailure()).toEqual({ name: 'CI / job 7', unavailable: expect.stringContaining(cause) });
});

test('a rate limit is not taken for a missing permission', async () => {
  askLog(7).reply(403, { message: 'API rate limit exceeded' });
  await expect(onlyFailure()).rejects.toMatchObject({ retryAfterMs: 60_000 });
});

test('a log that stops halfway meets the deadline', async () => {
  const host = await stalledHost((response) => response.write('first line\n'));
  askLog(7).reply(302, '', { location: `http://${host}/7` });
  expect(await onlyFailure({ deadlineMs: 2000 })).toEqual({
    name: 'CI / job 7',
    unavailable: 'the download of the log broke off or took too long',
  });
});
