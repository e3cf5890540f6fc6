import type { TaskPayload } from './intent.ts';

export interface PullRequestNow {
  isOpen: boolean;
  headSha: string;
  baseBranch: string;
}

/** The parent of each commit that Lathe made on a pull request. */
export type OwnCommits = ReadonlyMap<string, string>;

/** Why a request no longer describes the pull request, if it does not. */
export function driftOf(payload: TaskPayload, now: PullRequestNow, own: OwnCommits): string | undefined {
  const reason = retargeting(payload, now);
  if (reason || leadsBackTo(payload.headSha, now.headSha, own)) return reason;
  return `someone pushed after the request (${payload.headSha.slice(0, 7)} is now ${now.headSha.slice(0, 7)})`;
}

/** The kinds of drift that also stop finished work from being pushed. */
export function retargeting(payload: TaskPayload, now: PullRequestNow): string | undefined {
  if (!now.isOpen) return 'the pull request was closed';
  return now.baseBranch === payload.pull.baseBranch
    ? undefined
    : 'the base branch was changed after the request';
}

function leadsBackTo(frozen: string, head: string | undefined, own: OwnCommits): boolean {
  return head !== undefined && (head === frozen || leadsBackTo(frozen, own.get(head), own));
}
