import { Violation } from '../http/exchange.ts';
import type { Json } from '../json/accounts.ts';
import { withinLimit } from '../rest/text.ts';
import { ONE_PENDING_REVIEW, pendingReviewOf, publishedComments, Reviewing, replyPlace } from '../reviews.ts';
import type { Simulation } from '../simulation.ts';
import { type Pull, pullsOf, type Review } from '../state.ts';
import { allows, covers, type Grant } from '../tokens.ts';
import { Denial } from './denial.ts';
import { nodeId, reviewNode } from './threads.ts';

type Input<Fields = object> = { input: Fields & { pullRequestReviewId: string } };

/** The mutations that start a pending review, add replies to it, and end it. */
export function reviewMutations(simulation: Simulation, grant: Grant): Json {
  const { world } = simulation;
  const author = grant.login ?? world.botLogin;

  function pullWith(id: string, holds: (pull: Pull) => boolean): { pull: Pull; reviewing: Reviewing } {
    if (!allows(grant.permissions, 'pull_requests', 'write'))
      throw new Denial('FORBIDDEN', 'Resource not accessible by integration');
    for (const repository of world.repositories.filter((each) => covers(grant, each))) {
      const pull = pullsOf(repository).find(holds);
      if (pull) return { pull, reviewing: new Reviewing(simulation, repository, pull) };
    }
    throw notFound(id);
  }

  function pending({ input }: Input): { pull: Pull; reviewing: Reviewing; review: Review } {
    const isIt = (review: Review): boolean =>
      nodeId('PullRequestReview', review) === input.pullRequestReviewId;
    const found = pullWith(input.pullRequestReviewId, ({ reviews }) => reviews.some(isIt));
    const review = pendingReviewOf(found.pull, author);
    if (!review || !isIt(review)) throw new Denial('UNPROCESSABLE', 'Review has already been submitted.');
    return { ...found, review };
  }

  return {
    addPullRequestReview({ input }: { input: { pullRequestId: string; body?: string } }): Json {
      const { pullRequestId: id, body = '' } = input;
      const { pull, reviewing } = pullWith(id, (each) => nodeId('PullRequest', each) === id);
      if (pendingReviewOf(pull, author)) throw new Denial('UNPROCESSABLE', ONE_PENDING_REVIEW);
      const draft = { author, body: withinLimit(simulation, body), commitSha: pull.headSha };
      return { pullRequestReview: reviewNode(world, pull, reviewing.keepPending(draft, [])) };
    },

    addPullRequestReviewThreadReply(sent: Input<{ pullRequestReviewThreadId: string; body: string }>): Json {
      const { pullRequestReviewThreadId: id, body } = sent.input;
      const { pull, reviewing, review } = pending(sent);
      const first = publishedComments(pull).find((each) => nodeId('PullRequestReviewThread', each) === id);
      if (!first) throw notFound(id);
      if (body.trim() === '') throw new Violation(200, 'Body cannot be blank');
      reviewing.addToPending(review, replyPlace(first), withinLimit(simulation, body));
      return {};
    },

    async submitPullRequestReview(sent: Input<{ body?: string }>): Promise<Json> {
      const { pull, reviewing, review } = pending(sent);
      const body = withinLimit(simulation, sent.input.body ?? review.body);
      if (body.trim() === '' && !pull.inlineComments.some(({ reviewId }) => reviewId === review.id))
        throw new Violation(200, 'A review needs a body or a comment');
      await reviewing.submitPending(review, { state: 'commented', body });
      return {};
    },

    deletePullRequestReview(sent: Input): Json {
      const { reviewing, review } = pending(sent);
      reviewing.deletePending(review);
      return {};
    },
  };
}

function notFound(id: string): Denial {
  return new Denial('NOT_FOUND', `Could not resolve to a node with the global id of '${id}'.`);
}
