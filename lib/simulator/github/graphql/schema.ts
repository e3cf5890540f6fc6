import { buildSchema, type GraphQLSchema } from 'graphql';

/** The part of GitHub's GraphQL schema that Lathe's queries need, under GitHub's names. */
export const schema: GraphQLSchema = buildSchema(`
  scalar BigInt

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
  type User implements Actor { login: String! }
  type Bot implements Actor { login: String! }

  type PullRequestReviewThreadConnection {
    nodes: [PullRequestReviewThread]
    pageInfo: PageInfo!
    totalCount: Int!
  }
  type PullRequestReviewThread {
    path: String!
    line: Int
    startLine: Int
    isResolved: Boolean!
    isOutdated: Boolean!
    comments(first: Int, after: String): PullRequestReviewCommentConnection!
  }

  type PullRequestReviewCommentConnection {
    nodes: [PullRequestReviewComment]
    pageInfo: PageInfo!
    totalCount: Int!
  }
  type PullRequestReviewComment { fullDatabaseId: BigInt, author: Actor }
`);
