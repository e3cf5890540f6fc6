import type { Intent } from './intent.ts';

export type Role = 'admin' | 'maintain' | 'write' | 'none';

export type Verdict = { allowed: true; reason: string } | { allowed: false; reason: string };

/** Whether an Intent may run without anyone approving it. */
export function gate({ classification: { level }, payload }: Intent): Verdict {
  if (payload.pull.isFork) return { allowed: false, reason: 'work on a fork always needs approval' };
  if (level === 'safe') return { allowed: true, reason: 'safe work runs at once' };
  if (level === 'controlled' && payload.policy.approval.controlled === 'auto') {
    const { two_person: needsSecondPerson } = payload.policy.approval;
    if (!needsSecondPerson)
      return { allowed: true, reason: "the policy takes a writer's request as approval" };
  }
  return { allowed: false, reason: `${level} work needs approval` };
}

export function mayApprove(intent: Intent, login: string, role: Role): Verdict {
  if (role === 'none') return { allowed: false, reason: 'approval needs write access' };
  if (intent.classification.level === 'dangerous' && role === 'write') {
    return { allowed: false, reason: 'dangerous work needs a maintainer or an admin' };
  }
  if (intent.payload.policy.approval.two_person && login === intent.requester) {
    return { allowed: false, reason: 'the policy wants someone other than the requester to approve' };
  }
  return { allowed: true, reason: `approved with ${role} access` };
}
