import { z } from 'zod';

/** What an agent did in a run, redacted, with its newest part kept. */
export const Trace = z.object({ text: z.string(), toolCalls: z.number() });
export type Trace = z.infer<typeof Trace>;

export const NO_TRACE: Trace = { text: '', toolCalls: 0 };

/** A run or a conversation that a reflector is given to read. */
export const Episode = z.object({
  id: z.string(),
  subject: z.string(),
  /** Of its archive. */
  url: z.string().optional(),
  endedAt: z.iso.datetime(),
});
export type Episode = z.infer<typeof Episode>;

export const MAX_EPISODES = 10;

/** One entry of an episode. Only Lathe's own label starts a line, so no output can pass for a person's words. */
export function spoken(by: string, text: string): string {
  return `[${by.replace(/[^\w .:-]/g, '')}] ${text.replace(/\r\n?|\n/g, '\n  ')}`;
}

/** Of its text, in the reflector's `.lathe/`. */
export function episodeFile({ id }: Pick<Episode, 'id'>): string {
  return `episodes/${id}.md`;
}
