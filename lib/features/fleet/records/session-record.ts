import { z } from 'zod';

/** What is known when a session is opened. It never changes. */
export const SessionOpening = z.object({
  id: z.string(),
  sprite: z.string(),
  intentId: z.string(),
  command: z.string(),
  /** The name of the token that opened it. */
  token: z.string(),
  startedAt: z.iso.datetime(),
});
export type SessionOpening = z.infer<typeof SessionOpening>;

/** The error is a sentence that says why there is no exit code. */
export const SessionEnding = z.union([z.object({ exitCode: z.int() }), z.object({ error: z.string() })]);
export type SessionEnding = z.infer<typeof SessionEnding>;

export const SessionStatus = z.enum(['connecting', 'running', 'closed']);
export type SessionStatus = z.infer<typeof SessionStatus>;

/** `awaited` until someone who may type attaches, and `unattended` if it was closed because nobody did. */
export const StdinState = z.enum(['awaited', 'open', 'closed', 'unattended']);
export type StdinState = z.infer<typeof StdinState>;

export interface SessionRecord extends SessionOpening {
  status: SessionStatus;
  stdin: StdinState;
  ending?: SessionEnding;
  /** How many chunks of output are kept. */
  chunks: number;
}

export const OutputChunk = z.object({ stream: z.enum(['stdin', 'stdout', 'stderr']), data: z.string() });
export type OutputChunk = z.infer<typeof OutputChunk>;

export const SessionInput = z.discriminatedUnion('type', [
  z.object({ type: z.literal('stdin'), data: z.string() }),
  z.object({ type: z.literal('eof') }),
]);
export type SessionInput = z.infer<typeof SessionInput>;
