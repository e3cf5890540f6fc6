import { Readable } from 'node:stream';
import nock from 'nock';
import { describe, expect, test } from 'vitest';
import { api, REPO, repository, SHA, stalledHost, withMockGitHub } from './mock-github.ts';

withMockGitHub();

const STORAGE = 'https://logs.test';
const MEGABYTE = 1024 * 1024;
const ACTIONS = { id: 1, slug: 'github-actions' };
const DENIED = { message: 'Resource not accessible by integration' };

const check = (name, app, fields = {}) => ({
  id: 99,
  name,
  app,
  conclusion: 'failure',
  output: {},
  ...fields,
});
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
const askStatuses = () => api().get(`${REPO}/commits/${SHA}/status`).query({ per_page: 100 });
const askLog = (id) => api().get(`${REPO}/actions/jobs/${id}/logs`);

function storedLog(id) {
  askLog(id).reply(302, '', { location: `${STORAGE}/${id}?sig=signature` });
  return nock(STORAGE, { badheaders: ['authorization'] }).get(`/${id}?sig=signature`);
}

async function failures(options = {}) {
  askStatuses().reply(200, { total_count: 0, statuses: [] });
  return (await repository(options).failedChecks(SHA)).checks;
}

async function onlyFailure(options = {}) {
  checks();
  runs(run(1));
  jobsOf(1, job(7));
  const [failure] = await failures(options);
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
    { name: 'Lint', conclusion: 'failure' },
  ];
  jobsOf(2, job(7, { steps }), job(8, { conclusion: 'cancelled' }), job(9, { conclusion: null }));
  jobsOf(4);
  storedLog(7).reply(200, '\uFEFFit broke\n');
  expect(await failures()).toEqual([
    { name: 'Broken', summary: 'The workflow failed before any job started.', leftOut: [] },
    { name: 'CI / job 7', failedSteps: ['Test', 'Lint'], logs: ['it broke'], leftOut: [] },
    { name: 'Coverage', summary: 'Too low', markdown: ['61%'], leftOut: [] },
    { name: 'Silent', summary: '', markdown: [], leftOut: [] },
  ]);
});

test('a job that was cancelled at its time limit comes with the end of its log', async () => {
  checks();
  runs(run(1, { conclusion: 'cancelled' }));
  jobsOf(1, job(7, { conclusion: 'cancelled' }), job(8, { conclusion: 'success' }));
  storedLog(7).reply(200, 'waiting for the lock\n');
  expect(await failures()).toMatchObject([
    { name: 'CI / job 7', summary: expect.stringContaining('cancelled'), logs: ['waiting for the lock'] },
  ]);
});

test('only ten logs are fetched, and the other checks are named', async () => {
  const ids = Array.from({ length: 12 }, (_, at) => at + 1);
  checks(check('Other', { id: 2 }));
  runs(run(1));
  jobsOf(1, ...ids.map((id) => job(id)));
  for (const id of ids.slice(0, 10)) storedLog(id).reply(200, 'log');
  expect((await failures()).slice(10)).toMatchObject([
    ...[11, 12].map((id) => ({ name: `CI / job ${id}`, leftOut: [expect.stringContaining('only 10')] })),
    { name: 'Other' },
  ]);
});

test('without the actions permission, the failed jobs are still named', async () => {
  checks(check('test', ACTIONS));
  askRuns().reply(403, DENIED);
  expect(await failures()).toEqual([
    { name: 'test', leftOut: ['its log, for lack of the permission actions: read'] },
  ]);
});

describe('a long log', () => {
  test('keeps a failed step that megabytes follow', async () => {
    const chunks = Array(20).fill(`${'é'.repeat(49)}.\n`.repeat(1049));
    const log = ['##[group]Run test\n##[err', 'or]It broke\n##[group]Run upload\n', ...chunks];
    storedLog(7).reply(200, () => Readable.from(log.map((chunk) => Buffer.from(chunk))));
    expect((await onlyFailure()).logs).toEqual(['##[group]Run test\n##[error]It broke']);
  });

  test('of one line is cut between characters', async () => {
    storedLog(7).reply(200, `${'語'.repeat(MEGABYTE)}!\nthe end`);
    expect((await onlyFailure()).logs).toEqual([`${'語'.repeat(8000)}\nthe end`]);
  });
});

test.each([
  ['lack of the permission actions: read', () => askLog(7).reply(403, DENIED)],
  ['has expired', () => askLog(7).reply(410, { message: 'Gone' })],
  ['was deleted', () => storedLog(7).reply(404, '<Error/>')],
  ['could not be downloaded (503)', () => storedLog(7).reply(503)],
  ['broke off', () => storedLog(7).replyWithError('socket hang up')],
])('a log that cannot be had says why: %s', async (cause, arrange) => {
  arrange();
  expect(await onlyFailure()).toMatchObject({ logs: undefined, leftOut: [expect.stringContaining(cause)] });
});

test('a rate limit is not taken for a missing permission', async () => {
  askLog(7).reply(403, { message: 'API rate limit exceeded' });
  await expect(onlyFailure()).rejects.toMatchObject({ retryAfterMs: 60_000 });
});

test('a log that stops halfway meets the deadline', async () => {
  const host = await stalledHost((response) => response.write('first line\n'));
  askLog(7).reply(302, '', { location: `http://${host}/7` });
  expect(await onlyFailure({ deadlineMs: 2000 })).toMatchObject({
    name: 'CI / job 7',
    leftOut: ['its log, whose download broke off or took too long'],
  });
});
