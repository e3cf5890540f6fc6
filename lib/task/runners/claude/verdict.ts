import { z } from 'zod';
import type { AgentMode, Verdict } from '../agent.ts';
import { AGENTS_RESULT, failed, parseResult, plainResult } from '../result.ts';

export const ResultLine = z.object({
  type: z.literal('result'),
  session_id: z.string().optional(),
  subtype: z.string().optional(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  structured_output: z.unknown().optional(),
});

/** `earlier` is what the turn before came to. Plain text adds to that, since it cannot replace its other fields. */
export function verdictOf(mode: AgentMode, line: z.infer<typeof ResultLine>, earlier?: Verdict): Verdict {
  // An API error has the subtype `success`, and some errors have no text but their subtype.
  if (line.is_error || line.subtype?.startsWith('error')) {
    const subtype = line.subtype === 'success' ? undefined : line.subtype;
    return failed(line.result || line.errors.join('; ') || subtype || 'Claude Code reported an error.');
  }
  if (line.structured_output)
    return keepingReplies(parseResult(mode, line.structured_output, AGENTS_RESULT), earlier);
  const text = line.result ?? '';
  if (earlier?.kind !== 'finished') return plainResult(text);
  return {
    ...earlier,
    result: { ...earlier.result, summary: `${earlier.result.summary}\n\n${text}`.trim() },
  };
}

/** After a late message, an agent may well not repeat its replies to review threads. */
function keepingReplies(latest: Verdict, earlier: Verdict | undefined): Verdict {
  const before = earlier?.kind === 'finished' && earlier.result.replies;
  if (!before || latest.kind !== 'finished') return latest;
  return { ...latest, result: { ...latest.result, replies: [...before, ...(latest.result.replies ?? [])] } };
}
