import { logLink } from '../http/downloads.ts';
import { found, Refusal } from '../http/exchange.ts';
import { identified, type Json, urls } from '../json/accounts.ts';
import { repositoryJson, repositoryUrls } from '../json/repositories.ts';
import type { Job, Repository, WorkflowRun } from '../state.ts';
import type { World } from '../world.ts';
import { type Call, type Reply, type Routes, repositoryOf, type Verbatim } from './call.ts';
import { pageOf } from './paging.ts';

function latestJobs({ jobs }: WorkflowRun): Job[] {
  return jobs.filter((job) => job === jobs.findLast(({ name }) => name === job.name));
}

function conclusionOf(run: WorkflowRun): string {
  return latestJobs(run).some(({ conclusion }) => conclusion === 'failure') ? 'failure' : 'success';
}

function runJson(world: World, repository: Repository, run: WorkflowRun): Json {
  const { api, html } = repositoryUrls(world, repository);
  const url = `${api}/actions/runs/${run.id}`;
  const siblings = repository.workflowRuns.filter(({ workflow }) => workflow === run.workflow);
  const workflow_id = siblings[0]?.id;
  return {
    ...identified('WorkflowRun', run.id),
    name: run.workflow,
    display_title: run.workflow,
    path: `.github/workflows/${run.workflow}.yml`,
    workflow_id,
    ...{ head_sha: run.headSha, head_branch: null, head_commit: null, pull_requests: [], event: 'push' },
    ...{ status: 'completed', conclusion: conclusionOf(run), check_suite_id: run.suiteId },
    run_number: siblings.indexOf(run) + 1,
    run_attempt: Math.max(...run.jobs.map(({ attempt }) => attempt)),
    url,
    html_url: `${html}/actions/runs/${run.id}`,
    ...urls(url, {
      jobs: '/jobs',
      logs: '/logs',
      artifacts: '/artifacts',
      cancel: '/cancel',
      rerun: '/rerun',
    }),
    ...urls(api, {
      check_suite: `/check-suites/${run.suiteId}`,
      workflow: `/actions/workflows/${workflow_id}`,
    }),
    repository: repositoryJson(world, repository),
    head_repository: repositoryJson(world, repository),
    created_at: run.createdAt,
    updated_at: run.createdAt,
  };
}

function jobJson(world: World, repository: Repository, run: WorkflowRun, job: Job): Json {
  const { api, html } = repositoryUrls(world, repository);
  const steps = [
    { name: 'Set up job', conclusion: 'success' },
    ...(job.failedSteps ?? []).map((name) => ({ name, conclusion: 'failure' })),
    { name: 'Complete job', conclusion: 'success' },
  ];
  return {
    ...identified('CheckRun', job.id),
    ...{ name: job.name, workflow_name: run.workflow, run_id: run.id, run_attempt: job.attempt },
    ...{ head_sha: run.headSha, head_branch: null, status: 'completed', conclusion: job.conclusion },
    steps: steps.map((step, index) => ({ ...step, number: index + 1, status: 'completed' })),
    url: `${api}/actions/jobs/${job.id}`,
    html_url: `${html}/actions/runs/${run.id}/job/${job.id}`,
    ...urls(api, { run: `/actions/runs/${run.id}`, check_run: `/check-runs/${job.id}` }),
    ...{ created_at: run.createdAt, started_at: run.createdAt, completed_at: run.createdAt },
    ...{ labels: [], runner_id: null, runner_name: null, runner_group_id: null, runner_group_name: null },
  };
}

export const actionRoutes = {
  'actions/list-workflow-runs-for-repo'(call: Call): Promise<Reply> {
    const repository = repositoryOf(call, 'actions', 'read');
    const { head_sha, status = 'completed' } = Object.fromEntries(call.url.searchParams);
    const runs = repository.workflowRuns
      .filter(
        (run) => (!head_sha || run.headSha === head_sha) && ['completed', conclusionOf(run)].includes(status),
      )
      .toReversed();
    return pageOf(call, runs, (run) => runJson(call.world, repository, run), 'workflow_runs');
  },

  'actions/list-jobs-for-workflow-run'(call: Call): Promise<Reply> {
    const repository = repositoryOf(call, 'actions', 'read');
    const run = found(repository.workflowRuns.find(({ id }) => id === Number(call.param('run_id'))));
    const all = call.url.searchParams.get('filter') === 'all' ? run.jobs : latestJobs(run);
    return pageOf(call, all, (job) => jobJson(call.world, repository, run, job), 'jobs');
  },

  'actions/download-job-logs-for-workflow-run'(call: Call): Verbatim {
    const jobs = repositoryOf(call, 'actions', 'read').workflowRuns.flatMap((run) => run.jobs);
    const { id, log } = found(jobs.find((job) => job.id === Number(call.param('job_id'))));
    if (log === undefined) throw new Refusal(410, 'Gone');
    return { verbatim: { status: 302, headers: { location: logLink(call.world, id, log) }, body: '' } };
  },
} satisfies Routes;
