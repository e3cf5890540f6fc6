import { type CheckRun, openPulls, type Repository } from '../state.ts';
import type { World } from '../world.ts';
import { appJson, identified, type Json, userJson } from './accounts.ts';
import { repositoryUrls } from './repositories.ts';

/** Pull requests from forks are never listed, so a check run cannot be traced to its pull request this way. */
function pullsAt(world: World, repository: Repository, sha: string): { head: { ref: string } }[] {
  const { api } = repositoryUrls(world, repository);
  const repo = { id: repository.id, name: repository.name, url: api };
  const pulls = openPulls(repository).filter(
    ({ fork, headSha, formerHeads }) => !fork && [headSha, ...formerHeads].includes(sha),
  );
  const refs = repository.git.refs();
  return pulls.map(({ id, number, headBranch, headSha, baseBranch }) => ({
    id,
    number,
    url: `${api}/pulls/${number}`,
    head: { ref: headBranch, sha: headSha, repo },
    base: { ref: baseBranch, sha: refs.get(`refs/heads/${baseBranch}`) ?? headSha, repo },
  }));
}

/** What a suite is known by, which may have no run yet. */
type InSuite = Pick<CheckRun, 'suiteId' | 'headSha' | 'startedAt' | 'foreignApp'>;

function makerJson(world: World, { foreignApp: slug }: InSuite): Json {
  if (!slug) return appJson(world);
  return {
    ...appJson(world),
    ...identified('Integration', appIdOf(world, slug)),
    ...{ slug, name: slug, client_id: `Iv23${slug}`, owner: userJson(world, slug) },
    html_url: `${world.url}/github-apps/${slug}`,
  };
}

export function appIdOf(world: World, foreignApp: string | undefined): number {
  return foreignApp ? world.userId(`app/${foreignApp}`) : world.app.id;
}

/** The suite that holds a run. Its own status is not simulated: it is always `queued`, as after a re-request. */
function suiteJson(world: World, repository: Repository, run: InSuite): Json {
  const pulls = pullsAt(world, repository, run.headSha);
  return {
    ...identified('CheckSuite', run.suiteId),
    head_sha: run.headSha,
    head_branch: pulls[0]?.head.ref ?? null,
    pull_requests: pulls,
    ...{ status: 'queued', conclusion: null, before: null, after: run.headSha },
    url: `${repositoryUrls(world, repository).api}/check-suites/${run.suiteId}`,
    app: makerJson(world, run),
    created_at: run.startedAt,
    updated_at: run.startedAt,
  };
}

export async function checkSuiteJson(world: World, repository: Repository, run: InSuite): Promise<Json> {
  const suite = suiteJson(world, repository, run);
  const format = '--format=%T%x00%cI%x00%an%x00%ae%x00%cn%x00%ce%x00%B';
  const fields = (await repository.git.cached(['log', '-1', format, run.headSha])).split('\0');
  const [tree_id, timestamp, author, authorEmail, committer, committerEmail, message = ''] = fields;
  const names = repository.checkRuns.filter(({ suiteId }) => suiteId === run.suiteId).map(({ name }) => name);
  return {
    ...suite,
    check_runs_url: `${suite.url}/check-runs`,
    latest_check_runs_count: new Set(names).size,
    head_commit: {
      ...{ id: run.headSha, tree_id, timestamp, message: message.trimEnd() },
      author: { name: author, email: authorEmail },
      committer: { name: committer, email: committerEmail },
    },
  };
}

/** Leaves out the buttons, as GitHub does. */
export function checkRunJson(world: World, repository: Repository, run: CheckRun): Json {
  const { api, html } = repositoryUrls(world, repository);
  const own = {
    ...identified('CheckRun', run.id),
    name: run.name,
    head_sha: run.headSha,
    external_id: run.externalId,
    status: run.status,
    conclusion: run.conclusion ?? null,
    output: {
      title: run.title ?? null,
      summary: run.summary ?? null,
      text: run.text ?? null,
      annotations_count: run.annotations.length,
      annotations_url: `${api}/check-runs/${run.id}/annotations`,
    },
    url: `${api}/check-runs/${run.id}`,
    html_url: `${html}/runs/${run.id}`,
    details_url: run.detailsUrl ?? world.app.homepage,
    started_at: run.startedAt,
    completed_at: run.completedAt ?? null,
    app: makerJson(world, run),
  };
  const suite = suiteJson(world, repository, run);
  return { ...own, check_suite: suite, pull_requests: suite.pull_requests };
}
