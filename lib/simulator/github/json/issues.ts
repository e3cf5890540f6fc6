import { type Comment, type Issue, isPull, type Label, type Repository } from '../state.ts';
import type { World } from '../world.ts';
import { appJson, identified, type Json, urls, userJson } from './accounts.ts';
import { repositoryUrls } from './repositories.ts';

const reactionKinds = ['+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'rocket', 'eyes'];

export function reactionsJson(subjectUrl: string, reactions: string[]): Json {
  const counts = reactionKinds.map((kind) => [kind, reactions.filter((each) => each === kind).length]);
  return { url: `${subjectUrl}/reactions`, total_count: reactions.length, ...Object.fromEntries(counts) };
}

/** A relationship, not an access level: a collaborator may be able only to read. */
export function association(repository: Repository, login: string): string {
  if (login === repository.owner) return 'OWNER';
  return (repository.roles.get(login) ?? 'none') === 'none' ? 'NONE' : 'COLLABORATOR';
}

export function issueHtmlUrl(world: World, repository: Repository, issue: Issue): string {
  return `${repositoryUrls(world, repository).html}/${isPull(issue) ? 'pull' : 'issues'}/${issue.number}`;
}

export function labelJson(world: World, repository: Repository, label: Label): Json {
  const url = `${repositoryUrls(world, repository).api}/labels/${encodeURIComponent(label.name)}`;
  return {
    ...label,
    ...identified('Label', label.id),
    url,
    default: false,
    archived_at: null,
    archived_by: null,
  };
}

/** The fields that an issue and a pull request have in common. */
export function threadJson(world: World, repository: Repository, issue: Issue): Json {
  return {
    number: issue.number,
    title: issue.title,
    body: issue.body,
    user: userJson(world, issue.author),
    author_association: association(repository, issue.author),
    state: issue.closedAt ? 'closed' : 'open',
    comments: issue.comments.length,
    html_url: issueHtmlUrl(world, repository, issue),
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt ?? null,
    labels: issue.labels.map((label) => labelJson(world, repository, label)),
    ...{ assignee: null, assignees: [], milestone: null, locked: false, active_lock_reason: null },
  };
}

export function issueJson(world: World, repository: Repository, issue: Issue): Json {
  const { api } = repositoryUrls(world, repository);
  const url = `${api}/issues/${issue.number}`;
  const pullRequest = {
    url: `${api}/pulls/${issue.number}`,
    ...urls(issueHtmlUrl(world, repository, issue), { html: '', diff: '.diff', patch: '.patch' }),
    merged_at: 'merge' in issue ? issue.closedAt : null,
  };
  return {
    ...identified('Issue', issue.id),
    ...threadJson(world, repository, issue),
    url,
    repository_url: api,
    ...urls(url, { labels: '/labels{/name}', comments: '/comments', events: '/events' }),
    reactions: reactionsJson(url, []),
    ...(isPull(issue) && { pull_request: pullRequest }),
  };
}

export function commentJson(world: World, repository: Repository, issue: Issue, comment: Comment): Json {
  const { api } = repositoryUrls(world, repository);
  const url = `${api}/issues/comments/${comment.id}`;
  const isOwn = world.registeredApp && comment.author === world.botLogin;
  return {
    ...identified('IssueComment', comment.id),
    body: comment.body,
    user: userJson(world, comment.author),
    author_association: association(repository, comment.author),
    performed_via_github_app: isOwn ? appJson(world) : null,
    reactions: reactionsJson(url, comment.reactions),
    url,
    html_url: `${issueHtmlUrl(world, repository, issue)}#issuecomment-${comment.id}`,
    issue_url: `${api}/issues/${issue.number}`,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}
