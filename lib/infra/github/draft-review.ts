import { z } from 'zod';
import type { DraftReview } from './github.ts';
import { askGraphql } from './http/graphql.ts';
import type { Scope } from './scope.ts';

export const HAS_DRAFT: RegExp = /one pending review/i;

/** A draft's text until it is submitted. With a person's token, it tells Lathe's draft from their own. */
const DRAFT = '<!-- lathe:draft -->\nReplies from Lathe.';

/** Nobody is shown another's pending review. */
const FIND_DRAFT = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id
      reviews(first: 1, states: [PENDING]) { nodes { id body comments(first: 1) { totalCount } } }
    }
  }
}`;
const Node = z.object({ id: z.string() });
const Draft = Node.extend({ body: z.string(), comments: z.object({ totalCount: z.int() }) });
const Found = z.object({
  repository: z.object({ pullRequest: Node.extend({ reviews: z.object({ nodes: z.array(Draft) }) }) }),
});

const START = `mutation ($input: AddPullRequestReviewInput!) {
  started: addPullRequestReview(input: $input) { review: pullRequestReview { id } }
}`;
const Started = z.object({ started: z.object({ review: Node }) });

const REPLY = `mutation ($input: AddPullRequestReviewThreadReplyInput!) {
  addPullRequestReviewThreadReply(input: $input) { clientMutationId }
}`;
const SUBMIT = `mutation ($input: SubmitPullRequestReviewInput!) {
  submitPullRequestReview(input: $input) { clientMutationId }
}`;
const DISCARD = `mutation ($input: DeletePullRequestReviewInput!) {
  deletePullRequestReview(input: $input) { clientMutationId }
}`;

/** Only GraphQL can put replies in a review. REST makes a review, and a notification, of each. */
export async function startReview(scope: Scope, number: number): Promise<DraftReview> {
  const { pullRequestId } = await endLeftoverDraft(scope, number);
  const { started } = await askGraphql(scope, START, { input: { pullRequestId, body: DRAFT } }, Started);
  return draftWith(scope, started.review.id);
}

/** What an interrupted attempt has written is submitted, so that each attempt gets further under a rate limit. */
export async function endLeftoverDraft(scope: Scope, number: number): Promise<{ pullRequestId: string }> {
  const { owner, name } = scope.ref;
  const { pullRequest } = (await askGraphql(scope, FIND_DRAFT, { owner, name, number }, Found)).repository;
  const leftover = pullRequest.reviews.nodes.find(({ body }) => body === DRAFT);
  if (leftover) {
    const draft = draftWith(scope, leftover.id);
    await (leftover.comments.totalCount > 0 ? draft.submit(DRAFT) : draft.discard());
  }
  return { pullRequestId: pullRequest.id };
}

function draftWith(scope: Scope, pullRequestReviewId: string): DraftReview {
  async function mutate(mutation: string, fields: Record<string, string> = {}): Promise<void> {
    await askGraphql(scope, mutation, { input: { pullRequestReviewId, ...fields } }, z.object({}));
  }

  return {
    reply: ({ nodeId }, body) => mutate(REPLY, { pullRequestReviewThreadId: nodeId, body }),
    submit: (body) => mutate(SUBMIT, { event: 'COMMENT', body }),
    discard: () => mutate(DISCARD),
  };
}
