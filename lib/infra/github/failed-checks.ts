import { z } from 'zod';
import type { FailedCheck } from './github.ts';
import { Text } from './http/answers.ts';
import { FORBIDDEN, NOT_FOUND, parseEach, unless } from './http/errors.ts';
import { jobLog, NO_ACTIONS_PERMISSION } from './job-log.ts';
import type { Scope } from './scope.ts';
import { MAX_CHECKS } from './types/checks.ts';

const ACTIONS_APP = 'github-actions';

const Concluded = z.object({ name: Text, conclusion: z.string().nullable() });
const Job = Concluded.extend({ id: z.int(), steps: z.array(Concluded).default([]) });
const WorkflowRun = Concluded.extend({ id: z.int(), workflow_id: z.int(), event: z.string() });
const CheckRun = Concluded.extend({
  app: z.object({ id: z.int(), slug: z.string().optional() }).nullable(),
  output: z.object({ title: Text, summary: Text, text: Text }),
});
type WorkflowRun = z.infer<typeof WorkflowRun>;
type CheckRun = z.infer<typeof CheckRun>;

/** A job's log is fetched only once the job is known to be within the limit. */
type Failure = FailedCheck & { jobId?: number };

export async function failedChecks(scope: Scope, sha: string): Promise<FailedCheck[]> {
  const query = { ...scope.list, ref: sha, filter: 'latest' } as const;
  const checkRuns = await scope.call(({ rest, paginate }) =>
    paginate(rest.checks.listForRef, query, parseEach(CheckRun)),
  );
  const failed = checkRuns.filter((run) => hasFailed(run) && run.app?.id !== scope.appId);
  const isJob = (run: CheckRun): boolean => run.app?.slug === ACTIONS_APP;
  // Each job is also a check run, which names it even when Actions is closed to the App.
  const jobs: Failure[] =
    (await failedJobs(scope, sha)) ??
    failed.filter(isJob).map(({ name }) => ({ name, unavailable: NO_ACTIONS_PERMISSION }));
  const others: Failure[] = failed.filter((run) => !isJob(run)).map(fromOutput);
  return Promise.all(
    [...jobs, ...others]
      .slice(0, MAX_CHECKS)
      .map(async ({ jobId, ...check }) => (jobId ? { ...check, ...(await jobLog(scope, jobId)) } : check)),
  );
}

/** Undefined when the App may not read Actions. */
async function failedJobs(scope: Scope, head_sha: string): Promise<Failure[] | undefined> {
  const runs = await scope.call(({ rest, paginate }) =>
    unless(
      [FORBIDDEN, NOT_FOUND],
      paginate(rest.actions.listWorkflowRunsForRepo, { ...scope.list, head_sha }, parseEach(WorkflowRun)),
    ),
  );
  if (!runs) return undefined;
  const failures: Failure[] = [];
  for (const run of newestOfEachWorkflow(runs)) {
    if (failures.length >= MAX_CHECKS) break;
    // A run that is still going, or was cancelled, can hold a failed job.
    if (run.conclusion !== 'success') failures.push(...(await failuresIn(scope, run)));
  }
  return failures;
}

async function failuresIn({ call, list }: Scope, run: WorkflowRun): Promise<Failure[]> {
  const query = { ...list, run_id: run.id, filter: 'latest' } as const;
  const jobs = await call(({ rest, paginate }) =>
    paginate(rest.actions.listJobsForWorkflowRun, query, parseEach(Job)),
  );
  if (jobs.length === 0 && hasFailed(run)) {
    return [{ name: run.name, unavailable: 'the workflow failed before any job started' }];
  }
  return jobs.filter(hasFailed).map((job) => ({
    name: `${run.name} / ${job.name}`,
    failedStep: job.steps.find(hasFailed)?.name,
    jobId: job.id,
  }));
}

/** An event such as a reopening starts a workflow again on the same commit, as a new run. */
function newestOfEachWorkflow(runs: WorkflowRun[]): Iterable<WorkflowRun> {
  const oldestFirst = runs.toSorted((a, b) => a.id - b.id);
  return new Map(oldestFirst.map((run) => [`${run.workflow_id} ${run.event}`, run])).values();
}

function fromOutput({ name, output }: CheckRun): FailedCheck {
  const markdown = [output.summary, output.text].filter(Boolean);
  return output.title || markdown.length > 0
    ? { name, log: output.title, markdown }
    : { name, unavailable: 'the check left no output on GitHub' };
}

function hasFailed({ conclusion }: z.infer<typeof Concluded>): boolean {
  return conclusion === 'failure' || conclusion === 'timed_out' || conclusion === 'startup_failure';
}
