import { z } from 'zod';
import type { AgentMode } from './agent.ts';
import { ReportedFinding, review } from './findings.ts';
import type { Verdict } from './runner.ts';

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

const RESULTS = {
  process: Result,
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

/** `source` names the value in the reason for a failure. */
export function parseResult(mode: AgentMode, value: unknown, source: string): Verdict {
  const parsed = RESULTS[mode].safeParse(value);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
    return failed(`${source} is not valid: ${faults.join('; ')}`);
  }
  const { status, summary, question, choices, findings }: z.infer<typeof RESULTS.review> = parsed.data;
  const asked = { ...(question ? { question } : {}), ...(choices?.length ? { choices } : {}) };
  return {
    kind: 'finished',
    result: { status, summary, ...asked, ...(findings && review(summary, findings)) },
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

export function parseJsonObject(text: string): unknown {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
