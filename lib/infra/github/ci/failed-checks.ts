import { z } from 'zod';
import type { FailedCheck, FailedChecks } from '../github.ts';
import { Text } from '../http/answers.ts';
import { FORBIDDEN, NOT_FOUND, parseEach, unless } from '../http/errors.ts';
import type { Scope } from '../scope.ts';
import { annotationsOf, MAX_ANNOTATIONS } from './annotations.ts';
import { jobLog, NO_ACTIONS_PERMISSION } from './job-log.ts';
import { failedStatuses } from './statuses.ts';

const ACTIONS_APP = 'github-actions';
/** Those whose log and annotations are fetched. */
const MAX_DETAILED = 10;
const MAX_CHECKS = 50;
const MAX_WORKFLOW_RUNS = 20;

const Concluded = z.object({ name: Text, conclusion: z.string().nullable() });
const Job = Concluded.extend({ id: z.int(), steps: z.array(Concluded).default([]) });
const WorkflowRun = Concluded.extend({ id: z.int(), workflow_id: z.int(), event: z.string() });
const CheckRun = Concluded.extend({
  id: z.int(),
  app: z.object({ id: z.int(), slug: z.string().optional() }).nullable(),
  output: z.object({ title: Text, summary: Text, text: Text, annotations_count: z.int().default(0) }),
});
type WorkflowRun = z.infer<typeof WorkflowRun>;
type CheckRun = z.infer<typeof CheckRun>;

/** Logs and annotations are fetched only once a check is known to be within the limit. */
type Found = FailedCheck & { jobId?: number; run?: CheckRun };

export async function failedChecks(scope: Scope, sha: string): Promise<FailedChecks> {
  const runs = await failedCheckRuns(scope, sha);
  const actions = await failedJobs(scope, sha);
  const statuses = await failedStatuses(scope, sha);
  const failed = runs ?? [];
  const isJob = (run: CheckRun): boolean => run.app?.slug === ACTIONS_APP;
  // Each job is also a check run of the same id, which names it even when Actions is closed to the App.
  const jobs: Found[] =
    actions?.jobs.map((job) => ({ ...job, run: failed.find(({ id }) => id === job.jobId) })) ??
    failed.filter(isJob).map((run) => ({ name: run.name, run, leftOut: [NO_ACTIONS_PERMISSION] }));
  const all = [...jobs, ...failed.filter((run) => !isJob(run)).map(fromOutput), ...statuses.checks];
  const checks = await Promise.all(
    all.slice(0, MAX_CHECKS).map((check, at) => (at < MAX_DETAILED ? detailed(scope, check) : brief(check))),
  );
  const leftOut = [
    !runs && 'any failed check run, for lack of the permission checks: read',
    !runs && !actions && 'any failed job, for lack of the permission actions: read',
    actions?.hasMore && `any failed job after the first ${MAX_WORKFLOW_RUNS} workflows that have not passed`,
    all.length > MAX_CHECKS && `${all.length - MAX_CHECKS} failed check(s) after the first ${MAX_CHECKS}`,
    ...statuses.leftOut,
  ].filter((note) => typeof note === 'string');
  return { checks, leftOut };
}

/** Undefined when the token may not read them, as a person's fine-grained one may not. */
async function failedCheckRuns({ call, list, appId }: Scope, ref: string): Promise<CheckRun[] | undefined> {
  const query = { ...list, ref, filter: 'latest' } as const;
  const runs = await call(({ rest, paginate }) =>
    unless([FORBIDDEN, NOT_FOUND], paginate(rest.checks.listForRef, query, parseEach(CheckRun))),
  );
  // With a person's token there is no App's id to go by.
  const isOwn = ({ app, name }: CheckRun): boolean =>
    appId ? app?.id === appId : name.startsWith('Lathe / ');
  return runs?.filter((run) => hasFailed(run) && !isOwn(run));
}

/** Undefined when the App may not read Actions. */
async function failedJobs(
  scope: Scope,
  head_sha: string,
): Promise<{ jobs: Found[]; hasMore: boolean } | undefined> {
  const runs = await scope.call(({ rest, paginate }) =>
    unless(
      [FORBIDDEN, NOT_FOUND],
      paginate(rest.actions.listWorkflowRunsForRepo, { ...scope.list, head_sha }, parseEach(WorkflowRun)),
    ),
  );
  if (!runs) return undefined;
  // A run that is still going, or was cancelled, can hold a failed job.
  const doubtful = newestOfEachWorkflow(runs)
    .filter(({ conclusion }) => conclusion !== 'success' && conclusion !== 'skipped')
    .sort((a, b) => Number(hasFailed(b)) - Number(hasFailed(a)));
  const jobs: Found[] = [];
  for (const run of doubtful.slice(0, MAX_WORKFLOW_RUNS)) jobs.push(...(await failuresIn(scope, run)));
  return { jobs, hasMore: doubtful.length > MAX_WORKFLOW_RUNS };
}

async function failuresIn({ call, list }: Scope, run: WorkflowRun): Promise<Found[]> {
  const query = { ...list, run_id: run.id, filter: 'latest' } as const;
  const jobs = await call(({ rest, paginate }) =>
    paginate(rest.actions.listJobsForWorkflowRun, query, parseEach(Job)),
  );
  if (jobs.length === 0 && hasFailed(run))
    return [{ name: run.name, summary: 'The workflow failed before any job started.', leftOut: [] }];
  // A job that hangs is cancelled at its time limit. Beside a failed job, cancelled ones only follow from that.
  const isCancelled = run.conclusion === 'cancelled' && !jobs.some(hasFailed);
  return jobs.filter(isCancelled ? wasCancelled : hasFailed).map((job) => ({
    name: `${run.name} / ${job.name}`,
    ...(isCancelled && { summary: 'It was cancelled: at its time limit, by another run, or by a person.' }),
    failedSteps: job.steps.filter(hasFailed).map(({ name }) => name),
    jobId: job.id,
    leftOut: [],
  }));
}

/** An event such as a reopening starts a workflow again on the same commit, as a new run. */
function newestOfEachWorkflow(runs: WorkflowRun[]): WorkflowRun[] {
  const oldestFirst = runs.toSorted((a, b) => a.id - b.id);
  return [...new Map(oldestFirst.map((run) => [`${run.workflow_id} ${run.event}`, run])).values()];
}

function fromOutput(run: CheckRun): Found {
  const { title, summary, text } = run.output;
  return { name: run.name, summary: title, markdown: [summary, text].filter(Boolean), run, leftOut: [] };
}

async function detailed(scope: Scope, { jobId, run, ...check }: Found): Promise<FailedCheck> {
  const count = run?.output.annotations_count ?? 0;
  const log = jobId ? await jobLog(scope, jobId) : undefined;
  return {
    ...check,
    logs: log?.steps,
    annotations: run && count > 0 ? await annotationsOf(scope, run.id) : undefined,
    leftOut: [
      ...check.leftOut,
      ...(log?.leftOut ?? []),
      ...(count > MAX_ANNOTATIONS ? [`its annotations after the first ${MAX_ANNOTATIONS}`] : []),
    ],
  };
}

function brief({ jobId, run, ...check }: Found): FailedCheck {
  if (!jobId && !run?.output.annotations_count) return check;
  return { ...check, leftOut: [`its log and annotations, since only ${MAX_DETAILED} checks' are read`] };
}

function wasCancelled({ conclusion }: z.infer<typeof Concluded>): boolean {
  return conclusion === 'cancelled';
}

function hasFailed({ conclusion }: z.infer<typeof Concluded>): boolean {
  return conclusion === 'failure' || conclusion === 'timed_out' || conclusion === 'startup_failure';
}
