export type { Files } from './git/commits.ts';
export type { RecordedRequest } from './http/front-door.ts';
export type { Failure, Pause, RequestPattern } from './http/interference.ts';
export type { SimulatedIssue } from './people/issue.ts';
export type { SimulatedPullRequest } from './people/pull-request.ts';
export type { SimulatedRepository } from './people/repository.ts';
export { type GitHubOptions, type SimulatedGitHub, startGitHub } from './simulated-github.ts';
export type {
  Annotation,
  App,
  Button,
  CheckRun,
  Comment,
  InlineComment,
  PushRefusal,
  Review,
  Role,
} from './state.ts';
export type { Switches } from './switches.ts';
export type { Delivery } from './webhooks.ts';
