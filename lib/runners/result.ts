import { z } from 'zod';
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

const { $schema: _, ...schema } = z.toJSONSchema(Result);

export const RESULT_SCHEMA = JSON.stringify(schema);

/** OpenAI's strict mode wants every field listed as required. */
export const STRICT_RESULT_SCHEMA = JSON.stringify({ ...schema, required: Object.keys(Result.shape) });

/** `source` names the value in the reason for a failure. */
export function parseResult(value: unknown, source: string): Verdict {
  const parsed = Result.safeParse(value);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
    return failed(`${source} is not valid: ${faults.join('; ')}`);
  }
  const { status, summary, question, choices } = parsed.data;
  const asked = { ...(question ? { question } : {}), ...(choices?.length ? { choices } : {}) };
  return { kind: 'finished', result: { status, summary, ...asked } };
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
