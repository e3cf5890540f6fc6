export interface RepositoryRef {
  /** Stays the same when the repository is renamed. */
  id: number;
  owner: string;
  name: string;
  installationId: number;
}

export interface Repository {
  htmlUrl: string;
  cloneUrl: string;
  isPrivate: boolean;
}

export interface PullRequest {
  number: number;
  title: string;
  body: string;
  htmlUrl: string;
  isOpen: boolean;
  headSha: string;
  headBranch: string;
  baseBranch: string;
  /** Also true once the fork has been deleted. */
  isFork: boolean;
  repository: Repository;
}

/** `none` stands for everyone without write access. */
export type Role = 'admin' | 'maintain' | 'write' | 'none';

export interface OwnComment {
  id: number;
  body: string;
}

export interface CheckButton {
  identifier: string;
  label: string;
  description: string;
}

export interface CheckRunContent {
  state: 'queued' | 'in_progress' | 'action_required' | 'success' | 'failure' | 'cancelled' | 'timed_out';
  title: string;
  summary: string;
  text?: string;
  buttons: CheckButton[];
  detailsUrl?: string;
}

export interface CheckRunKey {
  name: string;
  headSha: string;
  externalId: string;
}

export interface OwnCheckRun {
  id: number;
  isCompleted: boolean;
}

/** One repository, as the App's installation sees it. Nothing here retries a write. */
export interface RepositoryClient {
  pullRequest(number: number): Promise<PullRequest>;
  roleOf(login: string): Promise<Role>;
  branchHead(branch: string): Promise<string | undefined>;
  react(commentId: number, reaction: 'eyes' | '+1'): Promise<void>;
  /** The first comment by this App that starts with `marker`. */
  findOwnComment(issueNumber: number, marker: string): Promise<OwnComment | undefined>;
  postComment(issueNumber: number, body: string): Promise<number>;
  /** False when someone has deleted the comment. */
  editComment(commentId: number, body: string): Promise<boolean>;
  /** This App's newest check run with that key. */
  findOwnCheckRun(key: CheckRunKey): Promise<OwnCheckRun | undefined>;
  createCheckRun(key: CheckRunKey, content: CheckRunContent): Promise<number>;
  updateCheckRun(id: number, content: CheckRunContent): Promise<void>;
  /** A new token for git, good for this repository's contents alone. */
  mintGitToken(access: 'read' | 'write'): Promise<string>;
}

export interface GitHub {
  repository(ref: RepositoryRef): RepositoryClient;
  /** The App's bot user, as the author of commits. */
  committer(ref: RepositoryRef): Promise<{ name: string; email: string }>;
}

export class GitHubError extends Error {
  override name = 'GitHubError';
  /** Absent when no answer came. */
  readonly status?: number;
  /** How long to wait before trying again. Absent when trying again would not help. */
  readonly retryAfterMs?: number;

  constructor(message: string, details: { status?: number; retryAfterMs?: number; cause?: unknown }) {
    super(message, { cause: details.cause });
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
  }
}
