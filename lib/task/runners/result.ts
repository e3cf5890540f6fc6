import { z } from 'zod';
import { Proposal } from '../../domain/outcome/proposal.ts';
import type { AgentMode, Verdict } from './agent.ts';
import { ReportedFinding, review } from './findings.ts';
import { ReportedPlan } from './plan-result.ts';
import { ReportedReplies } from './replies.ts';
import { ReportedSettings } from './settings-result.ts';

const Result = z.object({
  status: z
    .enum(['done', 'needs_input', 'gave_up'])
    .describe(
      'done: the task is complete. needs_input: a person must answer first. gave_up: it cannot be done.',
    ),
  summary: z.string().describe('What you did and why, in Markdown, for the person who asked.'),
  question: z.string().nullish().describe('With needs_input only: what you need to know.'),
  choices: z.array(z.string()).nullish().describe('With needs_input only: answers to pick from, if any.'),
});

const Reflecting = Result.extend({
  summary: z.string().describe('What you looked for, and why you propose this or nothing.'),
  proposals: z.array(Proposal).nullish().describe('Empty if nothing is worth keeping.'),
});

/** A mistake in one of these must not cost the work. */
function words(description: string): z.ZodCatch<z.ZodOptional<z.ZodNullable<z.ZodString>>> {
  return z.string().nullish().catch(null).describe(description);
}

const WORDING = {
  commit_message: words("For the whole change, in the repository's style: a subject, a blank line, and why."),
  title: words('Of the pull request, if the prompt asks for one.'),
  description: words('Of the pull request, in Markdown, if the prompt asks for one.'),
};

const RESULTS = {
  reflect: Reflecting,
  curate: Reflecting,
  process: Result.extend({
    ...WORDING,
    replies: ReportedReplies,
    // Only a record, so a mistake in it must not cost the work.
    plan: ReportedPlan.nullish()
      .catch(null)
      .describe('The plan that you followed, unless you were given one.'),
    failure_is_old: z
      .boolean()
      .nullish()
      .describe(
        'True only if checks fail that also failed before your change, and mending them is outside the request.',
      ),
  }),
  plan: Result.extend({ plan: ReportedPlan.nullish().describe('With done: the plan.') }),
  harness: Result.extend({
    commit_message: WORDING.commit_message,
    replies: ReportedReplies,
    hypothesis: z
      .string()
      .nullish()
      .describe('What your change should improve, and the runs that suggest so.'),
    rollback: z.string().nullish().describe('What, seen in later runs, means that it should be taken back.'),
  }),
  setup: Result.extend({
    settings: ReportedSettings.nullish().describe(
      'With done: the settings. One that is null stays as it is.',
    ),
    failure_is_old: z
      .boolean()
      .nullish()
      .describe('True only if the settings are right, and tests fail because the code is faulty.'),
  }),
  ask: Result.extend({ summary: z.string().describe('The whole answer to the question, in Markdown.') }),
  review: Result.extend({
    summary: z
      .string()
      .describe('Your view of the change as a whole, in Markdown. Do not repeat the findings.'),
    findings: z
      .array(ReportedFinding)
      .nullish()
      .describe('One entry for each fault. Empty if there is none.'),
  }),
} satisfies Record<AgentMode, z.ZodType>;

type AnyResult = z.infer<typeof RESULTS.process> &
  z.infer<typeof RESULTS.review> &
  z.infer<typeof RESULTS.harness> &
  z.infer<typeof RESULTS.setup> &
  z.infer<typeof Reflecting>;

/** As JSON Schema. OpenAI's strict mode wants every field listed as required, and no defaults. */
export function resultSchema(mode: AgentMode, { strict }: { strict: boolean }): string {
  const { $schema: _, ...schema } = z.toJSONSchema(RESULTS[mode], {
    override({ jsonSchema }): void {
      delete jsonSchema.default;
      if (strict && jsonSchema.properties) jsonSchema.required = Object.keys(jsonSchema.properties);
    },
  });
  return JSON.stringify(schema);
}

export const AGENTS_RESULT = "The agent's result";

/** `source` names the value in the reason for a failure. */
export function parseResult(mode: AgentMode, value: unknown, source: string): Verdict {
  const parsed = RESULTS[mode].safeParse(value);
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
    return failed(`${source} is not valid: ${problems.join('; ')}`);
  }
  const { status, summary, choices, findings, failure_is_old, commit_message, ...rest }: AnyResult =
    parsed.data;
  const optional = {
    ...rest,
    failureIsOld: failure_is_old,
    commitMessage: commit_message,
    choices: choices?.length ? choices : undefined,
  };
  const given = Object.fromEntries(Object.entries(optional).filter(([, field]) => field));
  return {
    kind: 'finished',
    result: { status, summary, ...given, ...(findings && review(summary, findings)) },
  };
}

export function plainResult(text: string): Verdict {
  return { kind: 'finished', result: { status: 'done', summary: text.trim() } };
}

const MAX_REASON_CHARS = 600;

export function failed(reason: string): Verdict {
  const short = reason.length > MAX_REASON_CHARS ? `${reason.slice(0, MAX_REASON_CHARS)}…` : reason;
  return { kind: 'failed', reason: short.trim() };
}
