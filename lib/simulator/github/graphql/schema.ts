import { buildSchema, type GraphQLSchema } from 'graphql';

/** The part of GitHub's GraphQL schema that leads to review threads and branch protection, under GitHub's names. */
export const schema: GraphQLSchema = buildSchema(`
  scalar BigInt
  scalar DateTime
  scalar HTML

  type Query { repository(owner: String!, name: String!): Repository }
  type Repository { pullRequest(number: Int!): PullRequest, ref(qualifiedName: String!): Ref }
  type Ref { refUpdateRule: RefUpdateRule }
  type RefUpdateRule {
    requiredApprovingReviewCount: Int
    requiredStatusCheckContexts: [String]
    requiresCodeOwnerReviews: Boolean!
  }
  type PullRequest { reviewThreads(first: Int, after: String): PullRequestReviewThreadConnection! }
  type PageInfo { hasNextPage: Boolean!, endCursor: String }

  interface Actor { login: String! }
  type User implements Actor { login: String!, databaseId: Int }
  type Bot implements Actor { login: String!, databaseId: Int }

  enum DiffSide { LEFT, RIGHT }

  type PullRequestReviewThreadConnection {
    nodes: [PullRequestReviewThread]
    pageInfo: PageInfo!
    totalCount: Int!
  }
  type PullRequestReviewThread {
    id: ID!
    path: String!
    diffSide: DiffSide!
    line: Int
    startLine: Int
    originalLine: Int
    originalStartLine: Int
    isResolved: Boolean!
    isOutdated: Boolean!
    comments(first: Int, after: String): PullRequestReviewCommentConnection!
  }

  type PullRequestReviewCommentConnection {
    nodes: [PullRequestReviewComment]
    pageInfo: PageInfo!
    totalCount: Int!
  }
  type PullRequestReviewComment {
    id: ID!
    databaseId: Int
    fullDatabaseId: BigInt
    author: Actor
    viewerDidAuthor: Boolean!
    body: String!
    bodyHTML: HTML!
    diffHunk: String!
    createdAt: DateTime!
    updatedAt: DateTime!
    lastEditedAt: DateTime
  }
`);
