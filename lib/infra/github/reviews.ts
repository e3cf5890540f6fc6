import type { RestEndpointMethodTypes } from '@octokit/rest';
import { z } from 'zod';
import { endLeftoverDraft, HAS_DRAFT, startReview } from './draft-review.ts';
import type { InlineComment, Review, ReviewClient, ReviewThread } from './github.ts';
import { Comment, threadOf, toRemark, WITH_HTML, Written } from './http/answers.ts';
import {
  FORBIDDEN,
  hasStatus,
  NOT_FOUND,
  parseAnswer,
  parseEach,
  UNPROCESSABLE,
  unless,
} from './http/errors.ts';
import { pullConnection } from './http/graphql.ts';
import type { Scope } from './scope.ts';

const ReviewAnswer = Written.extend({
  state: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['approved', 'changes_requested', 'commented', 'dismissed', 'pending'])),
  commit_id: z.string().nullable(),
  html_url: z.string(),
  submitted_at: z.string().nullish(),
});
const Posted = z.object({ html_url: z.string() });
const InlineAnswer = Comment.extend({ diff_hunk: z.string(), original_line: z.int().nullish() });

const DISMISSED_BEFORE = /dismiss a dismissed/i;

const Line = z
  .int()
  .nullable()
  .transform((line) => line ?? undefined);

/** `databaseId` has 32 bits, which comments' ids have outgrown. */
const THREAD_FIELDS =
  'nodeId: id path startLine line isResolved isOutdated comments(first: 1) { nodes { fullDatabaseId } }';
const Thread = z.object({
  nodeId: z.string(),
  path: z.string(),
  startLine: Line,
  line: Line,
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  comments: z.object({ nodes: z.array(z.object({ fullDatabaseId: z.coerce.number() })) }),
});

const Commit = z
  .object({ commit: z.object({ sha: z.string(), message: z.string() }) })
  .transform(({ commit }) => commit);

export function reviewClient(scope: Scope): ReviewClient {
  const { call, repo, list, botUserId } = scope;
  return {
    async reviews(pull_number) {
      const self = await botUserId();
      const reviews = await call(({ rest, paginate }) =>
        paginate(rest.pulls.listReviews, { ...list, ...WITH_HTML, pull_number }, parseEach(ReviewAnswer)),
      );
      return reviews.flatMap(({ state, submitted_at, ...review }): Review[] => {
        if (state === 'pending' || !submitted_at) return [];
        const remark = toRemark({ ...review, updated_at: submitted_at }, self);
        return [{ ...remark, state, commitSha: review.commit_id ?? undefined, htmlUrl: review.html_url }];
      });
    },

    /** Only GraphQL knows what is resolved. REST gives the comments, in one flat list however long a thread is. */
    async reviewThreads(pull_number) {
      const self = await botUserId();
      const threads = await pullConnection(scope, pull_number, 'reviewThreads', THREAD_FIELDS, Thread);
      const inline = await call(({ rest, paginate }) =>
        paginate(
          rest.pulls.listReviewComments,
          { ...list, ...WITH_HTML, pull_number },
          parseEach(InlineAnswer),
        ),
      );
      return threads.flatMap(({ comments, ...thread }): ReviewThread[] => {
        const first = inline.find(({ id }) => id === comments.nodes[0]?.fullDatabaseId);
        if (!first) return [];
        const members = inline.filter((comment) => threadOf(comment) === threadOf(first));
        const remarks = members.sort((a, b) => a.id - b.id).map((comment) => toRemark(comment, self));
        return [
          { ...thread, originalLine: first.original_line ?? undefined, diffHunk: first.diff_hunk, remarks },
        ];
      });
    },

    pullCommits: (number) => pullConnection(scope, number, 'commits', 'commit { sha: oid message }', Commit),

    startReview: (number) => startReview(scope, number),

    dismissReview: (pull_number, review_id, message) =>
      call(async ({ rest }) => {
        try {
          await rest.pulls.dismissReview({ ...repo, pull_number, review_id, message });
          return true;
        } catch (error) {
          if (!hasStatus(error, FORBIDDEN, NOT_FOUND, UNPROCESSABLE)) throw error;
          return DISMISSED_BEFORE.test(error.message);
        }
      }),

    async postReview(pull_number, { commitSha, body, comments }) {
      const review = { commit_id: commitSha, body, comments: comments.map(inlineFields) };
      const post = (): Promise<string> =>
        call(async ({ rest }) => {
          const answer = await rest.pulls.createReview({ ...repo, pull_number, ...review, event: 'COMMENT' });
          return parseAnswer(Posted, answer).html_url;
        });
      const url = await unless([UNPROCESSABLE], post(), HAS_DRAFT);
      if (url) return url;
      await endLeftoverDraft(scope, pull_number);
      return post();
    },
  };
}

type ReviewFields = RestEndpointMethodTypes['pulls']['createReview']['parameters'];
type InlineFields = NonNullable<ReviewFields['comments']>[number];

function inlineFields({ path, body, line, startLine = line }: InlineComment): InlineFields {
  const end = { path, body, line, side: 'RIGHT' };
  // GitHub refuses a range of one line.
  return startLine === line ? end : { ...end, start_line: startLine, start_side: 'RIGHT' };
}
