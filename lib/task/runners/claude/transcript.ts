import { z } from 'zod';
import { entriesIn } from '../../../util/json.ts';
import type { AgentEvent } from '../agent.ts';

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    is_error: z.boolean().default(false),
    content: z.union([z.string(), z.array(z.object({ text: z.string().default('') }))]).default(''),
  }),
]);

const Entry = z.object({
  type: z.enum(['user', 'assistant']),
  timestamp: z.iso.datetime().optional(),
  /** Text that the CLI put in the user's turn, such as the body of a skill. */
  isMeta: z.boolean().optional(),
  message: z.object({
    content: z.union([z.string().transform((text) => [{ type: 'text', text }]), z.array(z.unknown())]),
  }),
});

/** Reads a session file of Claude Code's. */
export function readClaudeTranscript(lines: string): { events: AgentEvent[]; endedAt?: string } {
  const entries = entriesIn(lines, Entry).filter(({ isMeta }) => !isMeta);
  const events = entries.flatMap(({ type, message }) =>
    message.content
      .flatMap(eventsOfBlock)
      .map(
        (event): AgentEvent =>
          type === 'user' && event.kind === 'message' ? { ...event, kind: 'person' } : event,
      ),
  );
  return { events, endedAt: entries.at(-1)?.timestamp };
}

export function eventsOfBlock(data: unknown): AgentEvent[] {
  const block = Block.safeParse(data).data;
  if (!block) return [];
  if (block.type === 'text') return [{ kind: 'message', text: block.text }];
  if (block.type === 'tool_use')
    return [{ kind: 'tool-call', id: block.id, tool: block.name, input: block.input }];
  const { tool_use_id: id, is_error: isError, content } = block;
  const output = typeof content === 'string' ? content : content.map(({ text }) => text).join('\n');
  return [{ kind: 'tool-result', id, isError, output }];
}
