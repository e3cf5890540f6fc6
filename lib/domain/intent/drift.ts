import { isLearning, proposesPolicy, runsTrials, triesPolicy } from '../commands/table.ts';
import type { SubjectIntent } from './intent.ts';
import { moveByLathe } from './lifecycle.ts';
import type { SubjectPayload } from './payload.ts';

/** Stands for the tip of a branch that does not exist. */
export const NO_BRANCH = 'none';

/** A pull request or an issue as GitHub has it now. */
export interface SubjectNow {
  isOpen: boolean;
  tip: string;
  baseBranch: string;
}

/**
 * The Intent as it must be, given its subject: canceled, moved on to Lathe's own commit, or the same.
 * `ownAncestry` is the tip, and each tip before it that only Lathe has pushed on from.
 */
export function keepInStep(
  intent: SubjectIntent,
  now: SubjectNow,
  ownAncestry: string[],
  at: Date,
): SubjectIntent {
  const { payload } = intent;
  if (isLearning(payload.command) || proposesPolicy(payload.command)) return intent;
  // A verdict is of one commit, so even Lathe's own push ends an eval or a check.
  const isOfOneCommit = runsTrials(payload.command) || triesPolicy(payload.command);
  const reason = driftOf(payload, now, isOfOneCommit ? [now.tip] : ownAncestry);
  if (reason) return moveByLathe(intent, 'canceled', reason, at);
  if (now.tip === payload.headSha || now.tip === NO_BRANCH) return intent;
  return { ...intent, payload: { ...payload, headSha: now.tip, isNewBranch: false } };
}

/** A push stops no run in progress, unless it is an eval. A held patch has its own Intent to keep in step. */
export function followsSubject({ state, run, payload }: SubjectIntent, { isOpen }: SubjectNow): boolean {
  if (state !== 'running') return state !== 'blocked';
  return payload.type === 'task' && (!isOpen || payload.eval !== undefined) && !run?.isPublishing;
}

/** Why a request no longer describes its subject, if it does not. */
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
