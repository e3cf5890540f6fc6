import type { SubjectPayload } from './payload.ts';

/** Stands for the tip of a branch that does not exist. */
export const NO_BRANCH = 'none';

export interface SubjectNow {
  isOpen: boolean;
  tip: string;
  baseBranch: string;
}

/**
 * Why a request no longer describes its subject, if it does not. `ownAncestry` is the tip, and each tip
 * before it that only Lathe has pushed on from.
 */
export function driftOf(payload: SubjectPayload, now: SubjectNow, ownAncestry: string[]): string | undefined {
  const frozen = payload.isNewBranch ? NO_BRANCH : payload.headSha;
  const reason = retargeting(payload, now);
  if (reason || ownAncestry.includes(frozen)) return reason;
  if (now.tip === NO_BRANCH) return 'the branch was deleted after the request';
  return `someone pushed after the request (${payload.headSha.slice(0, 7)} is now ${now.tip.slice(0, 7)})`;
}

/** The kinds of drift that also stop finished work from being pushed. */
export function retargeting(
  { target }: { target: Pick<SubjectPayload['target'], 'kind' | 'baseBranch'> },
  now: SubjectNow,
): string | undefined {
  if (!now.isOpen) return `the ${target.kind === 'pr' ? 'pull request' : 'issue'} was closed`;
  return now.baseBranch === target.baseBranch ? undefined : 'the base branch was changed after the request';
}
