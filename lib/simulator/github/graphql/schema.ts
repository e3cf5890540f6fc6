import { buildSchema, type GraphQLSchema } from 'graphql';

/** The part of GitHub's GraphQL schema that Lathe's queries need, under GitHub's names. */
export const schema: GraphQLSchema = buildSchema(`
  scalar BigInt
  scalar GitObjectID

  type Query { repository(owner: String!, name: String!): Repository }
  type Repository { pullRequest(number: Int!): PullRequest, ref(qualifiedName: String!): Ref }
  type Ref { refUpdateRule: RefUpdateRule }
  type RefUpdateRule {
    requiredApprovingReviewCount: Int
    requiredStatusCheckContexts: [String]
    requiresCodeOwnerReviews: Boolean!
  }
  type PullRequest {
    id: ID!
    commits(first: Int, after: String): PullRequestCommitConnection!
    reviews(first: Int, after: String, states: [PullRequestReviewState!]): PullRequestReviewConnection
    reviewThreads(first: Int, after: String): PullRequestReviewThreadConnection!
  }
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
    id: ID!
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

  type PullRequestCommitConnection { nodes: [PullRequestCommit], pageInfo: PageInfo!, totalCount: Int! }
  type PullRequestCommit { commit: Commit! }
  type Commit { oid: GitObjectID!, message: String! }

  enum PullRequestReviewState { APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED, PENDING }
  type PullRequestReviewConnection { nodes: [PullRequestReview], pageInfo: PageInfo!, totalCount: Int! }
  type PullRequestReview {
    id: ID!
    body: String!
    comments(first: Int, after: String): PullRequestReviewCommentConnection!
  }

  type Mutation {
    addPullRequestReview(input: AddPullRequestReviewInput!): AddPullRequestReviewPayload
    addPullRequestReviewThreadReply(
      input: AddPullRequestReviewThreadReplyInput!
    ): AddPullRequestReviewThreadReplyPayload
    submitPullRequestReview(input: SubmitPullRequestReviewInput!): SubmitPullRequestReviewPayload
    deletePullRequestReview(input: DeletePullRequestReviewInput!): DeletePullRequestReviewPayload
  }
  enum PullRequestReviewEvent { COMMENT }
  input AddPullRequestReviewInput { pullRequestId: ID!, body: String }
  input AddPullRequestReviewThreadReplyInput {
    pullRequestReviewId: ID!
    pullRequestReviewThreadId: ID!
    body: String!
  }
  input SubmitPullRequestReviewInput { pullRequestReviewId: ID!, event: PullRequestReviewEvent!, body: String }
  input DeletePullRequestReviewInput { pullRequestReviewId: ID! }
  type AddPullRequestReviewPayload { pullRequestReview: PullRequestReview }
  type AddPullRequestReviewThreadReplyPayload { clientMutationId: String }
  type SubmitPullRequestReviewPayload { clientMutationId: String }
  type DeletePullRequestReviewPayload { clientMutationId: String }
`);
