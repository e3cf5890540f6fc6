import { z } from 'zod';
import type { IssueName } from '../../domain/context/references.ts';
import type { LinkClient, LinkedIssue, Remark } from './github.ts';
import { FORBIDDEN, fromGraphql, NOT_FOUND, parseAnswer, unless } from './http/errors.ts';
import { askGraphql, pullConnection } from './http/graphql.ts';
import type { Scope } from './scope.ts';

const WORDS =
  'fullDatabaseId author { __typename login } viewerDidAuthor body bodyHTML createdAt lastEditedAt';
const ISSUE_FIELDS = `${WORDS} title closed
  comments(last: 100) { totalCount nodes { ${WORDS} } }
  timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { ... on RenamedTitleEvent { createdAt } } }`;
const ISSUE_QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    databaseId isPrivate
    issueOrPullRequest(number: $number) {
      __typename ... on Issue { ${ISSUE_FIELDS} } ... on PullRequest { ${ISSUE_FIELDS} }
    }
  }
}`;
const CLOSING_QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      closingIssuesReferences(first: 100) { nodes { number repository { databaseId isPrivate nameWithOwner } } }
    }
  }
}`;

const Words = z.object({
  fullDatabaseId: z.coerce.number(),
  author: z.object({ __typename: z.string(), login: z.string() }).nullable(),
  viewerDidAuthor: z.boolean(),
  body: z.string(),
  bodyHTML: z.string(),
  createdAt: z.string(),
  lastEditedAt: z.string().nullable(),
});
const Holder = z.object({ databaseId: z.number(), isPrivate: z.boolean() });
const IssueData = z.object({
  repository: Holder.extend({
    issueOrPullRequest: Words.extend({
      __typename: z.string(),
      title: z.string(),
      closed: z.boolean(),
      comments: z.object({ totalCount: z.int(), nodes: z.array(Words) }),
      timelineItems: z.object({ nodes: z.array(z.object({ createdAt: z.string() })) }),
    }),
  }),
});
const Closing = z.object({ number: z.int(), repository: Holder.extend({ nameWithOwner: z.string() }) });
const ClosingData = z.object({
  repository: z.object({
    pullRequest: z.object({ closingIssuesReferences: z.object({ nodes: z.array(Closing.nullable()) }) }),
  }),
});

const REVIEW_FIELDS = 'fullDatabaseId lastEditedAt comments(first: 100) { nodes { fullDatabaseId } }';
const Identified = Words.pick({ fullDatabaseId: true });
const Review = Identified.extend({
  lastEditedAt: z.string().nullable(),
  comments: z.object({ nodes: z.array(Identified) }),
});

export function linkClient(scope: Scope): LinkClient {
  const { call, ref } = scope;
  /**
   * A result can be read by all who can read this repository, and no other private or internal one is known to
   * have all of those as readers. A person's token reaches further than the App's, so its reach decides nothing.
   */
  const mayBeTold = ({ databaseId, isPrivate }: z.infer<typeof Holder>): boolean =>
    databaseId === ref.id || !isPrivate;

  return {
    async linkedIssue({ owner, name, number }): Promise<LinkedIssue | undefined> {
      const asking = askGraphql(scope, ISSUE_QUERY, { owner, name, number }, IssueData);
      const repository = (await unless([FORBIDDEN, NOT_FOUND], asking))?.repository;
      if (!repository || !mayBeTold(repository)) return undefined;
      const { title, closed, comments, timelineItems, ...words } = repository.issueOrPullRequest;
      const edits = [words.lastEditedAt, timelineItems.nodes[0]?.createdAt].filter(Boolean);
      return {
        isPullRequest: words.__typename === 'PullRequest',
        isOpen: !closed,
        title,
        opening: toRemark({ ...words, lastEditedAt: edits.sort().at(-1) ?? null }),
        remarks: comments.nodes.map(toRemark),
        olderRemarks: comments.totalCount - comments.nodes.length,
      };
    },

    async closingIssues(number): Promise<IssueName[]> {
      const variables = { owner: ref.owner, name: ref.name, number };
      const data = await call(({ graphql }) =>
        graphql(CLOSING_QUERY, variables).catch((error: unknown) => {
          // An issue that the token cannot reach comes as null, with an error beside the rest of the answer.
          const partial = z.object({ data: ClosingData }).safeParse(error).data;
          return partial?.data ?? Promise.reject(fromGraphql(error));
        }),
      );
      const { pullRequest } = parseAnswer(ClosingData, { status: 200, data }).repository;
      return pullRequest.closingIssuesReferences.nodes.flatMap((issue) => {
        if (!issue || !mayBeTold(issue.repository)) return [];
        const [owner = '', name = ''] = issue.repository.nameWithOwner.split('/');
        return { owner, name, number: issue.number };
      });
    },

    async reviewContents(number) {
      const reviews = await pullConnection(scope, number, 'reviews', REVIEW_FIELDS, Review);
      return reviews.map(({ fullDatabaseId, lastEditedAt, comments }) => ({
        id: fullDatabaseId,
        editedAt: lastEditedAt ?? undefined,
        commentIds: comments.nodes.map((comment) => comment.fullDatabaseId),
      }));
    },
  };
}

/** GraphQL names a bot without `[bot]`, and so as a person of that name is named. */
function toRemark({ author, viewerDidAuthor, lastEditedAt, ...words }: z.infer<typeof Words>): Remark {
  const isBot = author?.__typename === 'Bot';
  return {
    id: words.fullDatabaseId,
    author: isBot ? `${author.login}[bot]` : author?.login,
    authorKind: isBot ? (viewerDidAuthor ? 'own' : 'bot') : 'person',
    body: words.body,
    bodyHtml: words.bodyHTML,
    updatedAt: lastEditedAt ?? words.createdAt,
    ...(lastEditedAt && { isEdited: true }),
  };
}
