import { z } from 'zod';
import { RUNNER_NAMES } from '../config/runner-names.ts';
import { RunReport } from '../outcome/report.ts';
import { Policy } from '../policy/policy.ts';
import { STATES } from './states.ts';

/** The actor of whatever Lathe does by itself. No GitHub login can have this form. */
export const LATHE = 'system:lathe';

/** A pull request or an issue. */
export const Thread = z.object({
  repository: z.object({ id: z.number(), owner: z.string(), name: z.string(), installationId: z.number() }),
  number: z.number(),
});
export type Thread = z.infer<typeof Thread>;

export const Flags = z.object({
  runner: z.enum(RUNNER_NAMES).optional(),
  model: z.string().optional(),
  budgetUsd: z.number().optional(),
});
export type Flags = z.infer<typeof Flags>;

/** All that an approval covers. Only `headSha` ever changes, and only to a commit of Lathe's own. */
export const TaskPayload = z.object({
  type: z.literal('task'),
  command: z.literal('process'),
  thread: Thread,
  repository: z.object({ htmlUrl: z.string(), cloneUrl: z.string(), isPrivate: z.boolean() }),
  pull: z.object({ url: z.string(), headBranch: z.string(), baseBranch: z.string(), isFork: z.boolean() }),
  headSha: z.string(),
  baseSha: z.string(),
  /** Absent before the control branch exists. */
  harnessSha: z.string().optional(),
  policy: Policy,
  input: z.object({
    instructions: z.string(),
    title: z.string(),
    description: z.string(),
    hadHiddenText: z.boolean(),
  }),
  /** As typed, for `retry`. The three fields below are what they came to. */
  flags: Flags,
  runner: z.enum(RUNNER_NAMES),
  model: z.string().optional(),
  limits: z.object({ budgetUsd: z.number(), timeoutMs: z.number(), patchBytes: z.number() }),
});
export type TaskPayload = z.infer<typeof TaskPayload>;

export const Classification = z.object({
  kind: z.enum(['action', 'inquiry', 'maintenance']),
  level: z.enum(['safe', 'controlled', 'dangerous']),
  reason: z.string(),
});
export type Classification = z.infer<typeof Classification>;

export const Transition = z.object({
  from: z.enum(STATES).nullable(),
  to: z.enum(STATES),
  timestamp: z.iso.datetime(),
  actor: z.string(),
  reason: z.string(),
});
export type Transition = z.infer<typeof Transition>;

export const Intent = z.object({
  id: z.string(),
  /** How often it has been stored. */
  revision: z.number(),
  state: z.enum(STATES),
  requester: z.string(),
  classification: Classification,
  payload: z.discriminatedUnion('type', [TaskPayload]),
  log: z.array(Transition),
  run: z
    .object({
      id: z.string(),
      /** Set just before the push, which a cancel can then no longer stop. */
      isPublishing: z.boolean(),
      report: RunReport.optional(),
    })
    .optional(),
  retriedAs: z.string().optional(),
});
export type Intent = z.infer<typeof Intent>;

export function subjectOf({ payload }: Intent): string {
  return `pr-${payload.thread.number}`;
}

/** Names a thread for good: a repository keeps its id when it is renamed. */
export function threadKey({ repository, number }: Thread): string {
  return `${repository.id}-${number}`;
}
