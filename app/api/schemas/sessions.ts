import { z } from 'zod';
import { OptionalActor, Timestamp, text } from './common.ts';

const MAX_COMMAND_LENGTH = 8192;

export const ExecRequest = z.object({
  command: text(MAX_COMMAND_LENGTH)
    .refine((command) => !command.includes('\0'), 'must not hold a NUL character')
    .describe('Run by `sh -c`'),
  stdin: z.string().nullish().describe('All of its input. Without it, input comes over the WebSocket'),
  actor: OptionalActor,
});
export type ExecRequest = z.infer<typeof ExecRequest>;

export const Session = z
  .object({
    session_id: z.string(),
    sprite_id: z.string(),
    intent_id: z.string(),
    command: z.string(),
    status: z.enum(['connecting', 'running', 'closed']),
    stdin: z
      .enum(['awaited', 'open', 'closed', 'unattended'])
      .describe(
        '`awaited` until someone attaches to type, and `unattended` if it was closed because nobody did',
      ),
    started_at: Timestamp,
    exit_code: z.int().nullable(),
    error: z.string().nullable().describe('Why it closed without an exit code'),
    buffer_size: z.int().describe('How many chunks of output are kept'),
    websocket_path: z.string(),
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof Session>;

export const Chunk = z.object({
  stream: z.enum(['stdin', 'stdout', 'stderr']),
  data: z.string(),
  timestamp: Timestamp,
});
export type Chunk = z.infer<typeof Chunk>;

export const SessionWithOutput = Session.extend({ output: z.array(Chunk) });
export type SessionWithOutput = z.infer<typeof SessionWithOutput>;

/** What the WebSocket sends: all output so far, then the rest as it comes, then `exit`. */
export const ServerFrame = z.discriminatedUnion('type', [
  Chunk.extend({ type: z.literal('output') }),
  Session.pick({ exit_code: true, error: true }).extend({ type: z.literal('exit') }),
  z.object({ type: z.literal('error'), error: z.string(), code: z.string() }),
]);
export type ServerFrame = z.infer<typeof ServerFrame>;

export const ClientFrame = z.discriminatedUnion('type', [
  z.object({ type: z.literal('stdin'), data: z.string() }),
  z.object({ type: z.literal('eof') }),
]);
export type ClientFrame = z.infer<typeof ClientFrame>;
