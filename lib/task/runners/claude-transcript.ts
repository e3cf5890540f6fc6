import { z } from 'zod';
import { entriesIn } from '../../util/json.ts';
import type { AgentEvent } from './agent.ts';
import { eventsOfBlock } from './claude.ts';

const Entry = z.object({
  type: z.enum(['user', 'assistant']),
  timestamp: z.iso.datetime().optional(),
  /** Text that the CLI put in the user's turn, such as the body of a skill. */
  isMeta: z.boolean().optional(),
  message: z.object({
    content: z.union([z.string().transform((text) => [{ type: 'text', text }]), z.array(z.unknown())]),
  }),
});

export interface ClaudeTranscript {
  events: AgentEvent[];
  endedAt?: string;
}

/** Reads a session file of Claude Code's. */
export function readClaudeTranscript(lines: string): ClaudeTranscript {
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
