import type { PolicyTrouble } from '../messages/policy.ts';

/** Why a request makes no Intent. Each way in puts it into words, and the audit log keeps `declined` as it is. */
export type Declined =
  | { declined: 'too long' | 'fork' | 'not against the control branch' | 'no default branch' }
  | { declined: 'nothing to undo' | 'learning is off' | 'nothing to learn from' | 'nothing to consolidate' }
  | { declined: 'nothing to update' | 'linear history' | 'settings too long' }
  | { declined: 'not a pull request'; command: string }
  | { declined: 'unusable policy' | 'unusable policy on the head'; trouble: PolicyTrouble }
  | { declined: 'budget above the limit'; askedUsd: number; limitUsd: number }
  | { declined: 'runner not ready'; runner: string; problem: string }
  | { declined: 'closed'; isPullRequest: boolean }
  | { declined: 'control branch'; as: 'head' | 'base' | 'base of a direct task' }
  | { declined: 'no base branch'; isControlBranch: boolean }
  | { declined: 'repository not ready'; blockers: string[] }
  | { declined: 'unreadable'; text: 'comment' | 'instructions' | 'description' }
  | { declined: 'nothing to work on'; lacks: 'instructions' | 'thread' | 'new feedback' | 'failed checks' }
  | { declined: 'too many open proposals' | 'cannot be evaluated'; problem: string };
