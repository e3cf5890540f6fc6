import { z } from 'zod';
import { entriesIn } from '../../../util/json.ts';
import type { AgentEvent } from '../agent.ts';

/** The brief itself could be too long for an argument, and would show in `ps`. */
export const FIRST_PROMPT = 'Do what @.lathe/brief.md says. If that file is not attached, read it first.';

/** A prompt that was typed while a turn was ending is noted before that turn's Stop, so tools count too. */
const TURN_EVENTS = ['UserPromptSubmit', 'PreToolUse', 'Stop', 'StopFailure'];

const Hook = z.object({
  ts: z.string(),
  event: z.string(),
  session_id: z.string(),
  payload: z.object({
    tool_use_id: z.string().default(''),
    tool_name: z.string().default(''),
    tool_input: z.unknown().optional(),
    tool_response: z.unknown().optional(),
    prompt: z.string().default(''),
    error: z.string().optional(),
    last_assistant_message: z.string().default(''),
  }),
});
type Hook = z.infer<typeof Hook>;

const ClosingWords = z.object({
  type: z.literal('assistant'),
  timestamp: z.string(),
  isSidechain: z.literal(false),
  isApiErrorMessage: z.literal(false).optional(),
  message: z.object({
    stop_reason: z.literal('end_turn'),
    content: z.array(z.object({ text: z.string().default('') })),
  }),
});

/** Where the agent was when the person left. */
export type LastTurn = { kind: 'ended' | 'failed'; said: string } | { kind: 'cut-short' } | { kind: 'none' };

/** Reads what the recorder has collected, by file name. */
export function readRecord(files: Record<string, string>): { events: AgentEvent[]; lastTurn: LastTurn } {
  const hooks = entriesIn(files['hooks.jsonl'] ?? '', Hook);
  const transcript = Object.entries(files).findLast(([name]) => name.startsWith('transcript'))?.[1] ?? '';
  const sessionId = hooks.at(-1)?.session_id;
  const started: AgentEvent[] = sessionId ? [{ kind: 'started', sessionId }] : [];
  return { events: [...started, ...hooks.flatMap(eventsOf)], lastTurn: lastTurnIn(hooks, transcript) };
}

function lastTurnIn(hooks: Hook[], transcript: string): LastTurn {
  const last = hooks.findLast(({ event }) => TURN_EVENTS.includes(event));
  if (!last) return { kind: 'none' };
  // Whoever leaves as soon as the answer is there takes the Stop hook with them.
  const closing = entriesIn(transcript, ClosingWords).findLast(({ timestamp }) => timestamp > last.ts);
  if (closing) return { kind: 'ended', said: closing.message.content.map(({ text }) => text).join('\n') };
  if (!last.event.startsWith('Stop')) return { kind: 'cut-short' };
  const { last_assistant_message: message, error = '' } = last.payload;
  return { kind: last.event === 'Stop' ? 'ended' : 'failed', said: message || error };
}

function eventsOf({ event, payload }: Hook): AgentEvent[] {
  const { tool_use_id: id, tool_name: tool, tool_input: input, error } = payload;
  if (event === 'PreToolUse') return [{ kind: 'tool-call', id, tool, input }];
  if (event === 'UserPromptSubmit')
    return payload.prompt === FIRST_PROMPT ? [] : [{ kind: 'person', text: payload.prompt }];
  if (event === 'Stop') return [{ kind: 'message', text: payload.last_assistant_message }];
  if (!event.startsWith('PostToolUse')) return [];
  const output = error ?? JSON.stringify(payload.tool_response ?? '');
  return [{ kind: 'tool-result', id, isError: event === 'PostToolUseFailure', output }];
}
