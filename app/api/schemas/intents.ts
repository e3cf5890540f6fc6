import { z } from 'zod';
import type { ControlCommand } from '../../../lib/domain/commands/control.ts';
import { type CallerReport, CHOICES } from '../../../lib/domain/intent/choices.ts';
import { KINDS } from '../../../lib/domain/intent/classification.ts';
import { CALLER_SOURCES } from '../../../lib/domain/intent/payload.ts';
import { STATES } from '../../../lib/domain/intent/states.ts';
import { isBranchName } from '../../../lib/domain/policy/policy-names.ts';
import { MESSAGE_BYTES, MessageRecord } from '../../../lib/domain/steering/message.ts';
import { Actor, OptionalActor, optionalText, Paging, Timestamp, text } from './common.ts';

const State = z.enum(STATES);
const SourceType = z.enum([...CALLER_SOURCES, 'webhook']);
const Level = z.enum(['safe', 'controlled', 'dangerous']);
const Statements = z.array(text(1000)).max(100).nullish();

function hasExactNumbers(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value !== 'object' || Object.values(value ?? {}).every(hasExactNumbers);
}

export const IntentQuery = Paging.extend({
  kind: z.enum(KINDS).optional(),
  state: State.optional(),
  source_type: SourceType.optional(),
});

export const Proposal = z.object({
  kind: z.enum(KINDS),
  source: z.object({ type: z.enum(CALLER_SOURCES), id: Actor }),
  summary: optionalText(1000),
  payload: z
    .record(z.string(), z.unknown())
    .refine(hasExactNumbers, 'has a number too large to keep exactly. Send it as a string')
    .nullish(),
  affected_resources: Statements,
  expected_side_effects: Statements,
  rollback_strategy: optionalText(4000),
});

export const Signed = z.object({ actor: OptionalActor });
const Reasoned = Signed.extend({ reason: optionalText(500) });
const Withdrawal = Reasoned.extend({
  publish_reason: z
    .boolean()
    .nullish()
    .describe(
      'Also show the reason on GitHub, to all who can read the repository. By default it stays in Lathe',
    ),
});
const Completion = Reasoned.extend({ output: z.unknown().optional() });
const Failure = Completion.extend({ error: z.string().nullish().describe('The first 4 kB are kept') });

export const NewMessage = Signed.extend({
  text: text(MESSAGE_BYTES).describe('Up to 8 kB. It is shown on GitHub, and archived with the run'),
});

export const Retry = Signed.extend({
  fresh: z.boolean().nullish().describe('Start over, without the edits, the conversation and the messages'),
  budget_usd: z.number().positive().nullish().describe("Up to the policy's limit. By default, as before"),
});

interface ControlRoute {
  action: ControlCommand | CallerReport;
  summary: string;
  body: z.ZodType<z.infer<typeof Withdrawal> & z.infer<typeof Failure>>;
}

export const CONTROL_ROUTES: ControlRoute[] = [
  { action: 'approve', summary: 'Approve an Intent. A dangerous one needs admin', body: Reasoned },
  { action: 'reject', summary: 'Reject an Intent that awaits approval', body: Withdrawal },
  { action: 'cancel', summary: 'Cancel an unfinished Intent', body: Withdrawal },
  { action: 'start', summary: 'Begin an approved free-form Intent. It succeeds only once', body: Signed },
  { action: 'complete', summary: 'Report that a free-form Intent was carried out', body: Completion },
  { action: 'fail', summary: 'Report that a free-form Intent failed', body: Failure },
];

export const NewTask = Signed.extend({
  repo: text(200).describe('`owner/name`, or its URL'),
  task_kind: text(100).describe('Your own label. Every kind runs as `process`'),
  instructions: text(20_000).regex(/[\p{L}\p{N}]/u, 'has no word in it'),
  base_branch: optionalText(250)
    .refine((name) => !name || isBranchName(name), 'is not a branch name that git accepts')
    .describe('By default, the default branch'),
  pr_title: optionalText(240),
  pr_body: optionalText(10_000),
  summary: optionalText(240),
});

export const TaskReceipt = z.object({
  intent_id: z.string(),
  state: State,
  classification: Level,
  sprite_name: z.string(),
  repo: z.string(),
});

export const Subject = z.object({ name: z.string().describe('Such as `pr-7`'), url: z.string() });

export const Question = z.object({
  id: z.string().describe("Names it among its run's questions. An answer gives it as `question_id`"),
  prompt: z.string(),
  choices: z.array(z.string()),
  default: z.null(),
});

export const Holds = z.array(
  z.object({
    reason: z.string(),
    paths: z.array(z.string()),
    path_count: z.int().describe('`paths` lists the first 30'),
  }),
);
export type Holds = z.infer<typeof Holds>;

export const IntentBrief = z
  .object({
    id: z.string(),
    type: z.enum(['task', 'publish', 'fleet', 'free-form']),
    kind: z.enum(KINDS),
    state: State,
    source: z.object({ type: SourceType, id: z.string() }),
    summary: z.string(),
    classification: Level,
    warnings: z.array(z.string()),
    repo: z.string().nullable(),
    subject: Subject.nullable(),
    run_id: z.string().nullable(),
    has_plan: z.boolean(),
    plan_summary: z.object({ title: z.string(), step_count: z.int(), version: z.int() }).optional(),
    expires_at: Timestamp.nullable(),
    inserted_at: Timestamp,
    updated_at: Timestamp,
  })
  .meta({ id: 'IntentBrief' });
export type IntentBrief = z.infer<typeof IntentBrief>;

export const LogEntry = z.object({
  from: State.nullable(),
  to: State,
  timestamp: Timestamp,
  actor: z.string().describe('With a `token`, this is what its holder said'),
  token: z.string().nullable(),
  reason: z.string(),
});
export type LogEntry = z.infer<typeof LogEntry>;

export const IntentDetail = IntentBrief.extend({
  classification_reason: z.string(),
  actions: z.array(z.enum(CHOICES)).describe('What this caller may do now'),
  messages: z.array(MessageRecord).describe("For a task's agent, oldest first"),
  covers: z.string().describe('What an approval covers, in words'),
  payload: z
    .record(z.string(), z.unknown())
    .describe(
      "A free-form Intent's is its caller's. For the others, flat facts such as the commit and the budget",
    ),
  input: z
    .object({
      text: z.string(),
      left_out: z.array(z.string()),
      images: z.array(z.string()),
      parts: z.array(z.object({ source: z.string(), bytes: z.number(), path: z.string().nullable() })),
    })
    .nullable()
    .describe(
      "A task's frozen input, if an agent is to get it. Each image is a path of this API, and so is the `path` of a part that the text does not hold whole",
    ),
  diff: z.string().nullable().describe('The whole patch of a request to publish, while it waits'),
  commit_message: z.string().nullable().describe("Of a request to publish, without Lathe's trailers"),
  holds: Holds.describe('Why the patch gate held it'),
  plan: z
    .object({
      title: z.string(),
      version: z.int(),
      steps: z.array(z.object({ id: z.string(), description: z.string() })),
      rendered_markdown: z.string(),
    })
    .nullable(),
  result: z
    .object({
      status: z.enum(['success', 'failure']),
      output: z.unknown(),
      error: z.string().nullable(),
      duration_ms: z.number().nullable(),
      started_at: Timestamp.nullable(),
      completed_at: Timestamp,
    })
    .nullable(),
  metadata: z.object({
    task_id: z.string().nullable().describe('The task whose patch this would publish'),
    publish_intent_id: z.string().nullable().describe("The request to publish this task's patch"),
    earlier_run_id: z.string().nullable().describe('The run whose work this retry takes over'),
    retried_as: z.string().nullable(),
  }),
  affected_resources: z.array(z.string()),
  expected_side_effects: z.array(z.string()),
  rollback_strategy: z.string().nullable(),
  transition_log: z.array(LogEntry),
  blocked_reason: z.string().nullable(),
  pending_question: Question.nullable(),
  classified_at: Timestamp.nullable(),
  approved_at: Timestamp.nullable(),
  started_at: Timestamp.nullable(),
  blocked_at: Timestamp.nullable(),
  resumed_at: Timestamp.nullable(),
  completed_at: Timestamp.nullable(),
}).meta({ id: 'Intent' });
export type IntentDetail = z.infer<typeof IntentDetail>;
