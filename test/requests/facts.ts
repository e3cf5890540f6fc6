import { move, propose } from '../../lib/domain/intent/lifecycle.ts';
import { proposePublishing } from '../../lib/domain/intent/patch-approval.ts';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';

export const NOW = new Date('2030-01-01T12:00:00Z');
export const minutesFromNow = (minutes) => new Date(NOW.getTime() + minutes * 60_000).toISOString();

export const THREAD = { repository: { id: 1, owner: 'acme', name: 'project', installationId: 1 }, number: 7 };
export const COMMENT = { kind: 'conversation', id: 100 };
export const TARGET = { kind: 'pr', url: '', headBranch: 'topic', baseBranch: 'main', isFork: false };

export const person = (actor = 'writer', role = 'write') => ({ kind: 'person', actor, role });

export function policyWith(approval = {}) {
  const policy = defaultPolicy('command');
  return { ...policy, approval: { ...policy.approval, ...approval } };
}

/** A writer's comment on the pull request. */
export function origin(facts = {}) {
  return {
    by: person(),
    thread: THREAD,
    isPullRequest: true,
    comment: COMMENT,
    key: 'key',
    at: NOW,
    ...facts,
  };
}

export function payload({ approval, target, input, ...facts } = {}) {
  return {
    type: 'task',
    command: 'process',
    thread: THREAD,
    target: { ...TARGET, ...target },
    headSha: 'head',
    isNewBranch: false,
    flags: {},
    input: { instructions: '', subjectDigest: 'digest', wasEdited: false, ...input },
    policy: policyWith(approval),
    ...facts,
  };
}

const PATHS = {
  awaiting_approval: [],
  rejected: ['rejected'],
  canceled: ['canceled'],
  approved: ['approved'],
  running: ['approved', 'running'],
};

/** A task that `requester` asked for, taken to a state by the shortest way. */
export function task(
  state = 'awaiting_approval',
  { id = 'int_task', reason = '', run, retriedAs, ...facts } = {},
) {
  const cause = { actor: 'requester', reason, at: NOW };
  const path = PATHS[state] ?? [...PATHS.running, state];
  const moved = path.reduce((intent, to) => move(intent, to, cause), propose(id, payload(facts), cause));
  const started = path.includes('running') ? { id: 'run_1', leg: 1, isPublishing: false, ...run } : undefined;
  return { ...moved, retriedAs, run: started };
}

/** The request to publish the patch of `int_task`. */
export function heldPatch(hold = {}) {
  const held = { hold: { level: 'controlled', reasons: [], ...hold }, digest: 'patch', onto: 'head' };
  return proposePublishing('int_patch', task('running'), held, NOW);
}

/** A decision in brief: the states that it leads to, the reasons that it audits, and its replies. */
export function outline({ updates = [], denials = [], reports = [] }) {
  return [
    ...updates.map(({ after }) => after.state),
    ...denials.map(({ reason }) => `denied: ${reason}`),
    ...reports.map((report) => report.text ?? report.reaction),
  ];
}
