import type { RepositoryIdentity } from '../state.ts';
import type { World } from '../world.ts';
import { identified, type Json, urls, userJson } from './accounts.ts';

const linkedPaths: Record<string, string> = {
  archive: '/{archive_format}{/ref}',
  assignees: '/assignees{/user}',
  blobs: '/git/blobs{/sha}',
  branches: '/branches{/branch}',
  collaborators: '/collaborators{/collaborator}',
  comments: '/comments{/number}',
  commits: '/commits{/sha}',
  compare: '/compare/{base}...{head}',
  contents: '/contents/{+path}',
  contributors: '/contributors',
  deployments: '/deployments',
  downloads: '/downloads',
  events: '/events',
  forks: '/forks',
  git_commits: '/git/commits{/sha}',
  git_refs: '/git/refs{/sha}',
  git_tags: '/git/tags{/sha}',
  hooks: '/hooks',
  issue_comment: '/issues/comments{/number}',
  issue_events: '/issues/events{/number}',
  issues: '/issues{/number}',
  keys: '/keys{/key_id}',
  labels: '/labels{/name}',
  languages: '/languages',
  merges: '/merges',
  milestones: '/milestones{/number}',
  notifications: '/notifications{?since,all,participating}',
  pulls: '/pulls{/number}',
  releases: '/releases{/id}',
  stargazers: '/stargazers',
  statuses: '/statuses/{sha}',
  subscribers: '/subscribers',
  subscription: '/subscription',
  tags: '/tags',
  teams: '/teams',
  trees: '/git/trees{/sha}',
};

/** Required by the schemas, and not simulated. */
const unsimulated: Json = {
  ...{ description: null, homepage: null, language: null, license: null, mirror_url: null, topics: [] },
  ...{ has_issues: true, has_projects: false, has_wiki: false, has_pages: false },
  ...{ has_downloads: false, has_discussions: false, archived: false, disabled: false },
  ...{ forks: 0, forks_count: 0, open_issues: 0, open_issues_count: 0, size: 0 },
  ...{ stargazers_count: 0, watchers: 0, watchers_count: 0 },
};

export function repositoryUrls(
  world: World,
  { owner, name }: RepositoryIdentity,
): { api: string; html: string } {
  const path = `${encodeURIComponent(owner)}/${name}`;
  return { api: `${world.apiUrl}/repos/${path}`, html: `${world.url}/${path}` };
}

export function repositoryJson(
  world: World,
  repository: RepositoryIdentity,
  isFork: boolean = false,
): Json & { id: number } {
  const { api, html } = repositoryUrls(world, repository);
  const fullName = `${repository.owner}/${repository.name}`;
  return {
    ...identified('Repository', repository.id),
    name: repository.name,
    full_name: fullName,
    owner: userJson(world, repository.owner),
    private: repository.isPrivate,
    visibility: repository.isPrivate ? 'private' : 'public',
    fork: isFork,
    default_branch: repository.defaultBranch,
    url: api,
    ...urls(api, linkedPaths),
    ...urls(html, { html: '', svn: '', clone: '.git' }),
    git_url: `${html.replace('http:', 'git:')}.git`,
    ssh_url: `git@127.0.0.1:${fullName}.git`,
    ...{ created_at: world.createdAt, updated_at: world.createdAt, pushed_at: world.createdAt },
    ...unsimulated,
  };
}
