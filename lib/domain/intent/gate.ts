import { warningsOf } from './free-form.ts';
import { hasSubject, type Intent, type SubjectIntent } from './intent.ts';
import { cameLate, LATE_MINUTES } from './lateness.ts';
import { type Approver, requesterOf } from './requester.ts';

export interface Verdict {
  allowed: boolean;
  reason: string;
}

/** Whether an Intent may run without anyone approving it. */
export function gate(intent: Intent): Verdict {
  const { classification, payload } = intent;
  if (payload.type === 'free-form' && warningsOf(payload).length > 0)
    return refusal('an action that does not say what it affects, and how it is undone, needs approval');
  if (classification.level === 'safe') return { allowed: true, reason: 'safe work runs at once' };
  if (payload.type === 'task' && payload.policy.approval.controlled === 'auto')
    return mayApproveUnseen(intent);
  return refusal(`${classification.level} work needs approval`);
}

/** For `auto` and `--yes`, where a writer's request stands for their approval. */
export function mayApproveUnseen(intent: Intent): Verdict {
  const { classification, payload } = intent;
  const requester = requesterOf(intent.requester);
  if (requester.kind === 'rule') return refusal('Lathe asked for it by itself, so a person must approve');
  if (payload.type !== 'task' || classification.level === 'dangerous')
    return refusal('it needs an explicit approval');
  if (payload.isPlain) return refusal('a request that names no command always waits for approval');
  if (payload.eval) return refusal('an eval shows its cost first');
  if (payload.target.isFork) return refusal('work on a fork needs an explicit approval');
  if (payload.input.wasEdited) return refusal('the title or description was edited after the request');
  if (payload.input.hasUnseenWords)
    return refusal('someone without write access has added to an issue that this pull request closes');
  if (cameLate(intent))
    return refusal(`the request reached Lathe over ${LATE_MINUTES} minutes after it was made`);
  const verdict = mayApprove(intent, { ...requester, role: 'write' });
  return verdict.allowed ? { allowed: true, reason: "the writer's own request counts as approval" } : verdict;
}

export function mayApprove(intent: Intent, { kind, actor, role }: Approver): Verdict {
  const { level } = intent.classification;
  const wantsTwo = hasSubject(intent) && intent.payload.policy.approval.two_person;
  if (role === 'none') return refusal('approval needs write access');
  if (needsDashboard(intent) && kind !== 'token')
    return refusal('GitHub cannot show why this patch is held, so it is approved on the dashboard');
  if (level === 'dangerous' && role === 'write')
    return refusal('dangerous work needs a maintainer or an admin');
  if (level !== 'safe' && wantsTwo && actor === intent.requester) {
    return refusal('the policy wants someone other than the requester to approve');
  }
  return { allowed: true, reason: `approved with ${role} access` };
}

/** An approval covers what was shown, and GitHub has no room for the files that this patch is held for. */
export function needsDashboard({ payload }: Intent): boolean {
  return payload.type === 'publish' && payload.hold.shown === 'dashboard-only';
}

/** Whether an approving review can count for this Intent at all. */
export function takesReviews(intent: SubjectIntent): boolean {
  const { classification, payload } = intent;
  const { policy, target } = payload;
  return (
    !needsDashboard(intent) &&
    classification.level === 'controlled' &&
    policy.approval.by_review &&
    target.kind === 'pr' &&
    !target.isFork &&
    !target.aside
  );
}

function refusal(reason: string): Verdict {
  return { allowed: false, reason };
}
