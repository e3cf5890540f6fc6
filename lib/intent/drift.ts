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
  if (!now.isOpen) return 'the pull request was closed';
  if (now.baseBranch !== payload.pull.baseBranch) return 'the base branch was changed after the request';
  if (leadsBackTo(payload.headSha, now.headSha, own)) return undefined;
  return `someone pushed after the request (${payload.headSha.slice(0, 7)} is now ${now.headSha.slice(0, 7)})`;
}

function leadsBackTo(frozen: string, head: string | undefined, own: OwnCommits): boolean {
  return head !== undefined && (head === frozen || leadsBackTo(frozen, own.get(head), own));
}
