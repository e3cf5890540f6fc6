import { z } from 'zod';
import { RepliesRecord } from '../../../lib/domain/feedback/record.ts';
import { RUN_STATUSES } from '../../../lib/domain/intent/run-status.ts';
import { CheckKind } from '../../../lib/domain/outcome/commands.ts';
import { Download, RunStep } from '../../../lib/domain/outcome/report.ts';
import { ServicesReport } from '../../../lib/domain/outcome/services.ts';
import { TranscriptEvent } from '../../../lib/domain/outcome/transcript.ts';
import { TestEdit, TestsRecord } from '../../../lib/domain/outcome/verification.ts';
import { SANDBOX_NAMES } from '../../../lib/util/settings/sandbox-names.ts';
import { OptionalActor, Paging, Timestamp } from './common.ts';
import { Comparison } from './evals.ts';
import { Holds, Question, Subject } from './intents.ts';
import { Reflection } from './library.ts';

export const RunQuery = Paging.extend({
  intent_id: z.string().optional(),
  sprite_name: z.string().optional(),
  status: z.enum(RUN_STATUSES).optional(),
});

export const Answer = z.object({
  question_id: z.string().trim().nullish().describe('Needed from a run’s second question on'),
  selected_choice: z.string().trim().nullish(),
  free_text: z.string().trim().nullish(),
  answered_by: OptionalActor,
});

export const Receipt = z.object({
  runner: z.string(),
  model: z.string().nullable(),
  cost_usd: z.number().nullable().describe('Null when a model has no price'),
  is_estimated: z.boolean(),
  budget_usd: z.number(),
  requests: z.number(),
  input_tokens: z.number(),
  cached_tokens: z.number(),
  output_tokens: z.number(),
  duration_ms: z.number().nullable(),
  sandbox: z.enum(SANDBOX_NAMES).nullable(),
  requester: z.string(),
  approver: z.string(),
});
export type Receipt = z.infer<typeof Receipt>;

const Verdict = z.enum(['passed', 'failed', 'not_verified']);

export const Run = z
  .object({
    id: z.string(),
    intent_id: z.string(),
    sprite_name: z.string().nullable(),
    command: z.string(),
    mode: z.string(),
    makes_patch: z.boolean().describe('False for a plan, an answer, a review, learning and an eval'),
    status: z.enum(RUN_STATUSES),
    step: RunStep.nullable().describe('While it runs'),
    summary: z.string().describe('What was asked'),
    repo: z.string(),
    subject: Subject,
    outcome: z
      .object({ kind: z.string(), title: z.string(), verification: Verdict })
      .nullable()
      .describe('What Lathe observed'),
    reflection: Reflection.nullable().describe('What came of the proposals of `learn` or `curate`'),
    comparison: Comparison.nullable().describe("The verdict of `eval`. The eval's id is the run's"),
    agent_summary: z.string().nullable().describe("The agent's own words, which Lathe has not checked"),
    ...RepliesRecord.shape,
    artifacts: z.array(
      z.object({
        kind: z.enum(['commit', 'pull_request', 'review', 'archive']),
        label: z.string(),
        url: z.string(),
      }),
    ),
    services: ServicesReport.shape.started.describe('The servers that its commands had'),
    notes: z.array(z.string()).describe('Edits that were left out, and hosts that were blocked'),
    obstacle: z.string().nullable().describe('Why the patch was handed over, and not pushed'),
    holds: Holds.describe('Why the patch gate held it. For a fork or an oversize patch, why it would have'),
    downloads: z
      .array(z.object({ name: Download, path: z.string(), holds: z.string() }))
      .describe('What is on no branch, and stays with the run for 7 days'),
    apply_command: z
      .string()
      .nullable()
      .describe('Applies a patch that was not pushed, at the root of a checkout of the branch'),
    receipt: Receipt,
    error: z.string().nullable(),
    blocked_reason: z.string().nullable(),
    question: Question.nullable(),
    answer: z.string().nullable(),
    started_at: Timestamp,
    finished_at: Timestamp.nullable(),
    inserted_at: Timestamp,
    updated_at: Timestamp,
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

export const RunEvent = z
  .intersection(
    z.object({ id: z.string().describe('Also a cursor: the events after this one'), timestamp: Timestamp }),
    TranscriptEvent,
  )
  .meta({ id: 'RunEvent' });
export type RunEvent = z.infer<typeof RunEvent>;

export const RunDiff = z
  .object({
    diff: z.string().nullable().describe('Redacted. Null if there is none yet, or it has expired'),
    is_cut: z.boolean(),
    files: z.array(
      z.object({
        path: z.string(),
        status: z.enum(['added', 'modified', 'deleted']),
        added: z.int().nullable(),
        removed: z.int().nullable(),
      }),
    ),
    file_count: z.int().describe('`files` lists the first 30'),
  })
  .meta({ id: 'RunDiff' });
export type RunDiff = z.infer<typeof RunDiff>;

const Command = z.object({
  command: z.string(),
  failure: z.string().nullable(),
  output: z.string(),
  duration_ms: z.number(),
});

export const RunVerification = z
  .object({
    status: z.enum([...Verdict.options, 'pending']),
    results: z.array(
      Command.extend({
        kind: CheckKind.nullable(),
        project: z.string().nullable().describe('Such as `node in web`. Null if a person wrote the command'),
      }),
    ),
    without_patch: Verdict.nullable().describe(
      'After a failure: how the same commit fares without the patch',
    ),
    ...TestsRecord.shape,
    failed_setup: Command.nullable(),
    repair_rounds: z.int(),
    test_edits: z.array(TestEdit),
  })
  .meta({ id: 'RunVerification' });
export type RunVerification = z.infer<typeof RunVerification>;
