import { z } from 'zod';
import { answersIn } from '../../domain/feedback/marker.ts';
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
      reviews(first: 1, states: [PENDING]) { nodes { id body comments(first: 100) { nodes { body } } } }
    }
  }
}`;
const Node = z.object({ id: z.string() });
const Draft = Node.extend({
  body: z.string(),
  comments: z.object({ nodes: z.array(z.object({ body: z.string() })) }),
});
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
  const leftover = pullRequest.reviews.nodes.find(isLathes);
  if (leftover) {
    const draft = draftWith(scope, leftover.id);
    await (leftover.comments.nodes.length > 0 ? draft.submit(DRAFT) : draft.discard());
  }
  return { pullRequestId: pullRequest.id };
}

/** GitHub adds a person's next comments to whichever draft is pending in their name. They have not sent those. */
function isLathes({ body, comments }: z.infer<typeof Draft>): boolean {
  return body === DRAFT && comments.nodes.every((comment) => answersIn(comment.body).length > 0);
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
