import type { Annotation, CheckRun, Job, Repository } from '../state.ts';
import type { World } from '../world.ts';

export interface NewJob extends Pick<Job, 'name' | 'conclusion' | 'failedSteps'> {
  sha: string;
  workflow: string;
  /** Undefined for a log that has expired. */
  log: string | undefined;
  /** Short for one of `failedSteps`. */
  failedStep?: string;
  annotations?: Annotation[];
}

export interface NewForeignCheck {
  sha: string;
  name: string;
  conclusion: string;
  summary: string;
  annotations?: Annotation[];
}

function addFinishedRun(
  world: World,
  repository: Repository,
  run: Pick<CheckRun, 'id' | 'suiteId' | 'name' | 'headSha'> & Partial<CheckRun>,
): void {
  const times = { startedAt: world.now(), completedAt: world.now() };
  repository.foreignCheckRuns.push({
    status: 'completed',
    externalId: '',
    actions: [],
    offered: [],
    annotations: [],
    ...times,
    ...run,
  });
  world.notify();
}

/** A job is also a check run, by the App `github-actions`, with no output. */
export async function addJob(
  world: World,
  repository: Repository,
  { sha, workflow, failedStep, annotations = [], ...job }: NewJob,
): Promise<void> {
  if ((await repository.git.typeOf(sha)) !== 'commit')
    throw new Error(`There is no commit ${sha} to run a job on.`);
  let run = repository.workflowRuns.find((each) => each.headSha === sha && each.workflow === workflow);
  if (!run) {
    run = {
      id: world.nextId(),
      suiteId: world.nextId(),
      workflow,
      headSha: sha,
      createdAt: world.now(),
      jobs: [],
    };
    repository.workflowRuns.push(run);
  }
  const { name, conclusion } = job;
  const id = world.nextId();
  const failedSteps = failedStep ? [failedStep] : job.failedSteps;
  run.jobs.push({
    ...job,
    id,
    failedSteps,
    attempt: run.jobs.filter((each) => each.name === name).length + 1,
  });
  addFinishedRun(world, repository, {
    id,
    suiteId: run.suiteId,
    name,
    conclusion,
    annotations,
    headSha: sha,
    foreignApp: 'github-actions',
  });
}

export function addForeignCheck(
  world: World,
  repository: Repository,
  { sha, ...check }: NewForeignCheck,
): void {
  const foreignApp = 'other-ci';
  const sibling = repository.foreignCheckRuns.find(
    (run) => run.headSha === sha && run.foreignApp === foreignApp,
  );
  const ids = { id: world.nextId(), suiteId: sibling?.suiteId ?? world.nextId() };
  addFinishedRun(world, repository, { ...check, ...ids, title: check.name, headSha: sha, foreignApp });
}
