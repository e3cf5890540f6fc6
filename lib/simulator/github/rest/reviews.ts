import { anchorIn, type ChangedFile, diffOf } from '../git/diffs.ts';
import { found, Refusal, unprocessable, Violation } from '../http/exchange.ts';
import type { Json } from '../json/accounts.ts';
import { inlineCommentJson, reviewJson } from '../json/reviews.ts';
import { ONE_PENDING_REVIEW, pendingReviewOf, publishedComments, Reviewing, replyPlace } from '../reviews.ts';
import {
  type Access,
  type Anchor,
  type InlineComment,
  type Pull,
  pullsOf,
  type Repository,
  type Review,
  rulesFor,
} from '../state.ts';
import {
  type Call,
  NO_CONTENT,
  pullOf,
  type Reply,
  type Routes,
  repositoryOf,
  type Sent,
  type Verbatim,
} from './call.ts';
import { pageOf } from './paging.ts';
import { inMediaType, react, textOf, withinLimit } from './text.ts';

const states = { APPROVE: 'approved', REQUEST_CHANGES: 'changes_requested', COMMENT: 'commented' } as const;

type SentReview = Sent<'pulls', 'createReview'>;
type SentComment = NonNullable<SentReview['comments']>[number];

function placeOf(diff: ChangedFile[], commitSha: string, sent: SentComment): Anchor {
  const { path, line, side = 'RIGHT', start_line: startLine } = sent;
  const invalid = (problem: string): Violation => new Violation(422, `Invalid request: ${problem}`);
  if (line === undefined) throw invalid('a comment needs `line`, as `position` is being retired');
  if (side !== 'LEFT' && side !== 'RIGHT') throw invalid('side must be LEFT or RIGHT');
  if (sent.start_side !== (startLine === undefined ? undefined : side))
    throw invalid('a range, and only a range, needs a start_side that equals side');
  const place = anchorIn(diff, commitSha, { path, line, side, startLine });
  if (typeof place === 'string') throw unprocessable(place);
  return place;
}

async function isPartOf({ world }: Call, { git }: Repository, pull: Pull, sha: string): Promise<boolean> {
  if (sha === pull.headSha) return true;
  if (world.switches.replacedCommitsCanBeReviewed && pull.formerHeads.includes(sha)) return true;
  const commits = await git.text(['rev-list', `refs/heads/${pull.baseBranch}..${pull.headSha}`]);
  return commits.split('\n').includes(sha);
}

/** One comment that cannot be placed fails the whole review. */
async function create(call: Call): Promise<Reply> {
  const [repository, pull] = pullOf(call, 'write');
  const { commit_id: commitSha = pull.headSha, body = '', event, comments = [] } = call.body as SentReview;
  const author = call.world.botLogin;
  if (event === 'COMMENT' || event === 'REQUEST_CHANGES') textOf(call, body);
  else withinLimit(call, body);
  if (author === pull.author && event && event !== 'COMMENT') {
    throw unprocessable(
      `Can not ${event === 'APPROVE' ? 'approve' : 'request changes on'} your own pull request`,
    );
  }
  if (pendingReviewOf(pull, author)) throw unprocessable(ONE_PENDING_REVIEW);
  if (!(await isPartOf(call, repository, pull, commitSha)))
    throw unprocessable('The commitOID is not part of the pull request');

  const diff = await diffOf(repository, pull, commitSha);
  const inline = comments.map((sent) => ({
    place: placeOf(diff, commitSha, sent),
    body: textOf(call, sent.body),
  }));
  const reviewing = new Reviewing(call, repository, pull);
  const review = event
    ? await reviewing.submit({ author, body, commitSha, state: states[event] }, inline)
    : reviewing.keepPending({ author, body, commitSha }, inline);
  return { body: inMediaType(call, reviewJson(call.world, repository, pull, review)) };
}

function reviewInPath(call: Call, access: Access): [Repository, Pull, Review] {
  const [repository, pull] = pullOf(call, access);
  return [repository, pull, found(pull.reviews.find(({ id }) => id === Number(call.param('review_id'))))];
}

async function dismiss(call: Call): Promise<Reply> {
  const [repository, pull, review] = reviewInPath(call, 'write');
  if (rulesFor(repository, `refs/heads/${pull.baseBranch}`).some((rule) => rule.restrictsDismissals))
    throw new Refusal(403, 'You are not allowed to dismiss reviews on this branch.');
  if (review.state !== 'approved' && review.state !== 'changes_requested')
    throw unprocessable(`Can not dismiss a ${review.state} pull request review`);
  review.dismissalMessage = textOf(call, (call.body as { message: string }).message);
  await new Reviewing(call, repository, pull).dismiss(call.world.botLogin, review);
  return { body: inMediaType(call, reviewJson(call.world, repository, pull, review)) };
}

function commentInPath(call: Call, access: Access = 'write'): [Repository, Pull, InlineComment] {
  const repository = repositoryOf(call, 'pull_requests', access);
  const isWanted = ({ id }: InlineComment): boolean => id === Number(call.param('comment_id'));
  const pull = found(pullsOf(repository).find(({ inlineComments }) => inlineComments.some(isWanted)));
  return [repository, pull, found(pull.inlineComments.find(isWanted))];
}

async function commentJson(
  call: Call,
  repository: Repository,
  pull: Pull,
  comment: InlineComment,
): Promise<Json> {
  return inMediaType(call, await inlineCommentJson(call.world, repository, pull, comment));
}

export const reviewRoutes = {
  'pulls/create-review': create,
  'pulls/dismiss-review': dismiss,

  'pulls/get-review'(call: Call): Reply {
    return { body: inMediaType(call, reviewJson(call.world, ...reviewInPath(call, 'read'))) };
  },

  async 'pulls/get-review-comment'(call: Call): Promise<Reply> {
    return { body: await commentJson(call, ...commentInPath(call, 'read')) };
  },

  'pulls/list-reviews'(call: Call): Promise<Reply> {
    const [repository, pull] = pullOf(call, 'read');
    return pageOf(call, pull.reviews, (review) =>
      inMediaType(call, reviewJson(call.world, repository, pull, review)),
    );
  },

  'pulls/list-review-comments'(call: Call): Promise<Reply> {
    const [repository, pull] = pullOf(call, 'read');
    const { since, sort, direction } = Object.fromEntries(call.url.searchParams);
    const comments = publishedComments(pull).filter(
      ({ updatedAt }) => !since || Date.parse(updatedAt) >= Date.parse(since),
    );
    if (sort === 'updated') comments.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
    if (sort && direction === 'desc') comments.reverse();
    return pageOf(call, comments, (comment) => commentJson(call, repository, pull, comment));
  },

  async 'pulls/create-reply-for-review-comment'(call: Call): Promise<Reply> {
    const [repository, pull] = pullOf(call, 'write');
    const first = found(pull.inlineComments.find(({ id }) => id === Number(call.param('comment_id'))));
    if (first.inReplyTo) throw new Violation(422, 'Validation Failed: Replies to replies are not supported');
    if (pendingReviewOf(pull, call.world.botLogin)) throw unprocessable(ONE_PENDING_REVIEW);
    const reviewing = new Reviewing(call, repository, pull);
    const { comment } = await reviewing.addSingle(call.world.botLogin, replyPlace(first), textOf(call));
    return { status: 201, body: await commentJson(call, repository, pull, comment) };
  },

  async 'pulls/update-review-comment'(call: Call): Promise<Reply> {
    const [repository, pull, comment] = commentInPath(call);
    await new Reviewing(call, repository, pull).edit(call.world.botLogin, comment, textOf(call));
    return { body: await commentJson(call, repository, pull, comment) };
  },

  async 'pulls/delete-review-comment'(call: Call): Promise<Verbatim> {
    const [repository, pull, comment] = commentInPath(call);
    await new Reviewing(call, repository, pull).delete(call.world.botLogin, comment);
    return NO_CONTENT;
  },

  'reactions/create-for-pull-request-review-comment'(call: Call): Reply {
    return react(call, commentInPath(call)[2]);
  },
} satisfies Routes;
