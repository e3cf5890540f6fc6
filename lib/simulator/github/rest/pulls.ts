import { type ChangedFile, diffOf } from '../git/diffs.ts';
import { type Refusal, unprocessable, Violation } from '../http/exchange.ts';
import { newIssue } from '../issues.ts';
import type { Json } from '../json/accounts.ts';
import { pullJson, slimPullJson } from '../json/pulls.ts';
import { repositoryUrls } from '../json/repositories.ts';
import { announcePull, openPull } from '../pulls.ts';
import { openPulls, type Pull, pullRef, pullsOf, type Repository } from '../state.ts';
import {
  authenticateInstallation,
  type Call,
  pullOf,
  type Reply,
  type Routes,
  repositoryOf,
  requirePermission,
  type Sent,
} from './call.ts';
import { pageOf } from './paging.ts';
import { inMediaType, withinLimit } from './text.ts';

const mostFiles = 3000;
const statuses: Record<string, string> = {
  A: 'added',
  D: 'removed',
  M: 'modified',
  R: 'renamed',
  T: 'changed',
};

function refuse(message: string): Refusal {
  return unprocessable({ resource: 'PullRequest', code: 'custom', message });
}

function requireTitle(title: string): void {
  if (title.trim() === '' || [...title].length > 256)
    throw new Violation(422, 'Validation Failed: title must have 1 to 256 characters');
}

/** The head commit, if a pull request can be opened between these branches. */
async function comparableHead(repository: Repository, head: string, base: string): Promise<string> {
  const { git, owner } = repository;
  const refs = git.refs();
  const [headSha, baseSha] = [head, base].map((branch) => refs.get(`refs/heads/${branch}`));
  if (!headSha || !baseSha)
    throw unprocessable({ resource: 'PullRequest', field: baseSha ? 'head' : 'base', code: 'invalid' });
  if (
    openPulls(repository).some((pull) => !pull.fork && pull.headBranch === head && pull.baseBranch === base)
  ) {
    throw refuse(`A pull request already exists for ${owner}:${head}.`);
  }
  const shared = await git.text(['merge-base', baseSha, headSha], { mayFail: true });
  if (!shared) throw refuse(`The ${head} branch has no history in common with ${base}`);
  if (shared === headSha) throw refuse(`No commits between ${base} and ${head}`);
  return headSha;
}

function create(call: Call): Promise<Reply> {
  const { world } = call;
  const repository = repositoryOf(call, 'pull_requests', 'write');
  requirePermission(call, 'contents', 'read');
  const { head, base, title = '', body = '', draft = false } = call.body as Sent<'pulls', 'create'>;
  requireTitle(title);
  withinLimit(call, body);
  if (draft && repository.isPrivate && !world.switches.privateDraftsAllowed) {
    throw refuse('Draft pull requests are not supported in this repository.');
  }
  const headBranch = head.replace(`${repository.owner}:`, '');
  return repository.git.exclusively(async () => {
    const headSha = await comparableHead(repository, headBranch, base);
    const author = authenticateInstallation(call).login ?? world.botLogin;
    const issue = newIssue(world, repository, { author, title, body });
    const { pull } = await openPull(call, repository, {
      ...issue,
      headBranch,
      headSha,
      baseBranch: base,
      isDraft: draft,
    });
    return { status: 201, body: await pullJson(world, repository, pull) };
  });
}

/** Newest first. A `head` that is not `owner:branch` is ignored, as on GitHub. */
function list(call: Call): Promise<Reply> {
  const repository = repositoryOf(call, 'pull_requests', 'read');
  const { state = 'open', head = '', base, direction } = Object.fromEntries(call.url.searchParams);
  const [owner = '', branch] = head.split(':');
  const hasHead = ({ fork, author, headBranch }: Pull): boolean =>
    headBranch === branch && (fork ? author : repository.owner).toLowerCase() === owner.toLowerCase();
  return repository.git.exclusively(async () => {
    const pulls = pullsOf(repository)
      .filter(({ closedAt }) => ['all', closedAt ? 'closed' : 'open'].includes(state))
      .filter((pull) => (!branch || hasHead(pull)) && (!base || pull.baseBranch === base));
    if (direction !== 'asc') pulls.reverse();
    return pageOf(call, pulls, (pull) => slimPullJson(call.world, repository, pull));
  });
}

/** Open ones that hold the commit anywhere, and merged ones. Reports say that it misses those from forks. */
function listWithCommit(call: Call): Promise<Reply> {
  const repository = repositoryOf(call, 'pull_requests', 'read');
  const { git } = repository;
  const sha = call.param('commit_sha');
  return git.exclusively(async () => {
    if (!(await git.resolve(`${sha}^{commit}`))) throw unprocessable(`No commit found for SHA: ${sha}`);
    const holders = (await git.text(['for-each-ref', '--format=%(refname)', '--contains', sha])).split('\n');
    const pulls = pullsOf(repository).filter(
      (pull) => !pull.fork && (pull.merge || !pull.closedAt) && holders.includes(pullRef(pull)),
    );
    return pageOf(call, pulls, (pull) => slimPullJson(call.world, repository, pull));
  });
}

/** Only the title and the description can be changed here. */
function update(call: Call): Promise<Reply> {
  const [repository, pull] = pullOf(call, 'write');
  const { title, body, ...rest } = call.body as { title?: string; body?: string };
  if (Object.keys(rest).length > 0) throw new Violation(422, 'Only title and body are simulated');
  if (title !== undefined) requireTitle(title);
  withinLimit(call, body ?? '');
  return repository.git.exclusively(async () => {
    const changes = {
      ...(title !== undefined && { title: { from: pull.title } }),
      ...(body !== undefined && { body: { from: pull.body ?? '' } }),
    };
    pull.title = title ?? pull.title;
    pull.body = (body ?? pull.body) || null;
    const sender = authenticateInstallation(call).login ?? call.world.botLogin;
    await announcePull(call, repository, pull, 'edited', sender, { changes });
    return { body: await pullJson(call.world, repository, pull) };
  });
}

function fileJson({ api, html }: { api: string; html: string }, commit: string, file: ChangedFile): Json {
  const patch = file.hunks.join('\n');
  const [additions, deletions] = [patch.split('\n+').length - 1, patch.split('\n-').length - 1];
  const path = encodeURIComponent(file.path);
  return {
    sha: file.blob,
    filename: file.path,
    previous_filename: file.formerPath,
    status: statuses[file.status],
    ...{ additions, deletions, changes: additions + deletions, patch: patch || undefined },
    blob_url: `${html}/blob/${commit}/${path}`,
    raw_url: `${html}/raw/${commit}/${path}`,
    contents_url: `${api}/contents/${path}?ref=${commit}`,
  };
}

export const pullRoutes = {
  'pulls/create': create,
  'pulls/list': list,
  'repos/list-pull-requests-associated-with-commit': listWithCommit,
  'pulls/update': update,

  async 'pulls/get'(call: Call): Promise<Reply> {
    const [repository, pull] = pullOf(call, 'read');
    const json = await repository.git.exclusively(() => pullJson(call.world, repository, pull));
    return { body: inMediaType(call, json) };
  },

  async 'pulls/list-files'(call: Call): Promise<Reply> {
    const [repository, pull] = pullOf(call, 'read');
    const files = (await diffOf(repository, pull)).slice(0, mostFiles);
    const urls = repositoryUrls(call.world, repository);
    return pageOf(call, files, (file) => fileJson(urls, pull.headSha, file));
  },
} satisfies Routes;
