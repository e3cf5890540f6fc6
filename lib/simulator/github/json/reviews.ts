import { currentLines } from '../git/diffs.ts';
import type { InlineComment, Pull, Repository, Review } from '../state.ts';
import type { World } from '../world.ts';
import { identified, type Json, userJson } from './accounts.ts';
import { association, issueHtmlUrl, reactionsJson } from './issues.ts';
import { repositoryUrls } from './repositories.ts';

function common(
  world: World,
  repository: Repository,
  pull: Pull,
  author: string,
  fragment: string,
  self?: string,
): Json {
  const html_url = `${issueHtmlUrl(world, repository, pull)}#${fragment}`;
  const pull_request_url = `${repositoryUrls(world, repository).api}/pulls/${pull.number}`;
  return {
    user: userJson(world, author),
    author_association: association(repository, author),
    ...{ html_url, pull_request_url },
    _links: {
      html: { href: html_url },
      pull_request: { href: pull_request_url },
      ...(self && { self: { href: self } }),
    },
  };
}

export function reviewJson(world: World, repository: Repository, pull: Pull, review: Review): Json {
  return {
    ...identified('PullRequestReview', review.id),
    ...common(world, repository, pull, review.author, `pullrequestreview-${review.id}`),
    body: review.body,
    state: review.state.toUpperCase(),
    commit_id: review.commitSha,
    ...(review.state !== 'pending' && { submitted_at: review.submittedAt }),
  };
}

/** An outdated comment has only its `original_` lines. */
export async function inlineCommentJson(
  world: World,
  repository: Repository,
  pull: Pull,
  comment: InlineComment,
): Promise<Json> {
  const url = `${repositoryUrls(world, repository).api}/pulls/comments/${comment.id}`;
  const current = await currentLines(repository, pull, comment);
  const position = comment.diffHunk.split('\n').length - 1;
  return {
    ...identified('PullRequestReviewComment', comment.id),
    ...common(world, repository, pull, comment.author, `discussion_r${comment.id}`, url),
    url,
    body: comment.body,
    pull_request_review_id: comment.reviewId,
    ...(comment.inReplyTo && { in_reply_to_id: comment.inReplyTo }),
    ...{ path: comment.path, diff_hunk: comment.diffHunk, subject_type: 'line' },
    ...{ side: comment.side, start_side: comment.startLine ? comment.side : null },
    ...(current && { line: current.line, position }),
    start_line: current?.startLine ?? null,
    commit_id: current ? pull.headSha : comment.commitSha,
    original_line: comment.line,
    original_start_line: comment.startLine ?? null,
    original_position: position,
    original_commit_id: comment.commitSha,
    reactions: reactionsJson(url, comment.reactions),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}
