import type { BareRepository } from './git/bare-repository.ts';

export type Access = 'read' | 'write' | 'admin';
export type Permissions = Record<string, Access>;
export type Role = 'admin' | 'maintain' | 'write' | 'triage' | 'read' | 'none';
export type PushRefusal = 'protected' | 'ruleset' | 'secret' | 'large-file';

export interface App {
  id: number;
  slug: string;
  name: string;
  owner: string;
  homepage: string;
  clientId: string;
  privateKey: string;
  webhookSecret: string;
  permissions: Permissions;
  events: string[];
}

export interface Comment {
  id: number;
  author: string;
  body: string;
  reactions: string[];
  /** Earlier bodies, oldest first. */
  edits: string[];
  createdAt: string;
  updatedAt: string;
}

export interface Button {
  identifier: string;
  label: string;
  description: string;
}

export interface CheckRun {
  id: number;
  suiteId: number;
  name: string;
  headSha: string;
  externalId: string;
  status: 'queued' | 'in_progress' | 'completed';
  conclusion?: string;
  title?: string;
  summary?: string;
  text?: string;
  detailsUrl?: string;
  actions: Button[];
  /** The identifier of every button that the run has ever shown. */
  offered: string[];
  startedAt: string;
  completedAt?: string;
}

export interface Issue {
  id: number;
  number: number;
  author: string;
  title: string;
  body: string | null;
  comments: Comment[];
  createdAt: string;
  closedAt?: string;
}

export interface Pull extends Issue {
  headBranch: string;
  baseBranch: string;
  /** The head as last announced. */
  headSha: string;
  formerHeads: string[];
  /** What the next fetch is told `refs/pull/N/head` is, while that lags. */
  laggingSha?: string;
  fork?: { id: number; isDeleted: boolean };
}

export interface RepositoryIdentity {
  id: number;
  owner: string;
  name: string;
  isPrivate: boolean;
  defaultBranch: string;
}

export interface Repository extends RepositoryIdentity {
  installationId: number;
  git: BareRepository;
  roles: Map<string, Role>;
  /** By full ref name. */
  refusals: Map<string, PushRefusal>;
  /** Pull requests too: they share the numbering. */
  issues: Issue[];
  checkRuns: CheckRun[];
}

export function isPull(issue: Issue): issue is Pull {
  return 'headBranch' in issue;
}

export function openPulls(repository: Repository): Pull[] {
  return repository.issues.filter(isPull).filter((pull) => !pull.closedAt);
}

export function checkRunsOf(repository: Repository, pull: Pull): CheckRun[] {
  return repository.checkRuns.filter(({ headSha }) => [pull.headSha, ...pull.formerHeads].includes(headSha));
}

export function pullRef(pull: Pick<Pull, 'number'>): string {
  return `refs/pull/${pull.number}/head`;
}

/** A fork shares its parent's objects, as on GitHub, and has no ref but the pull request's. */
export function headRef(pull: Pick<Pull, 'number' | 'fork' | 'headBranch'>): string {
  return pull.fork ? pullRef(pull) : `refs/heads/${pull.headBranch}`;
}

/** GitHub's timestamps have no fractions of a second. */
export function timestamp(at: number = Date.now()): string {
  return new Date(at).toISOString().replace(/\.\d+Z$/, 'Z');
}
