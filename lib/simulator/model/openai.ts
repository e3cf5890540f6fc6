import { z } from 'zod';
import { type Answer, type Dialect, type ScriptedAnswer, textOf } from './dialect.ts';
import type { ModelRequest } from './script.ts';

const Body = z.object({
  input: z.array(z.object({ call_id: z.string().optional(), output: z.unknown().optional() })).catch([]),
});
const Image = z.object({ type: z.literal('input_image'), image_url: z.string() });
const WantsSchema = z.object({
  text: z.object({ format: z.object({ schema: z.object({ required: z.array(z.string()) }) }) }),
});

/** The longest that Codex waits for a command before it hands back a result that is still incomplete. */
const COMMAND_WAIT_MS = 30_000;

export const openai: Dialect = {
  api: 'openai',
  keyOf: (headers) => headers.authorization?.replace(/^Bearer /, ''),
  toolResults(body: unknown): Record<string, string> {
    const results = Body.parse(body).input.filter((item) => item.call_id && item.output !== undefined);
    return Object.fromEntries(results.map((item) => [item.call_id, textOf(item.output)]));
  },
  imageType: (part) => Image.safeParse(part).data?.image_url.match(/^data:([^;,]+)/)?.[1],
  answer,
};

function answer(request: ModelRequest, scripted: ScriptedAnswer): Answer {
  const { inputTokens, outputTokens } = scripted.usage;
  const item = itemOf(request, scripted);
  const response = { id: `resp_${scripted.id}`, object: 'response', model: request.model };
  const usage = {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
  const whole = { ...response, status: 'completed', output: [item], usage };
  return {
    whole,
    events: [
      { type: 'response.created', response: { ...response, status: 'in_progress' } },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: whole },
    ],
  };
}

function itemOf({ body }: ModelRequest, { id, move }: ScriptedAnswer): object {
  if ('shell' in move) return call(id, 'exec_command', { cmd: move.shell, yield_time_ms: COMMAND_WAIT_MS });
  if ('tool' in move) return { ...call(id, move.tool, move.input), ...mcpToolIn(move.tool) };
  if ('say' in move) return message(id, move.say);
  const required = WantsSchema.safeParse(body).data?.text.format.schema.required;
  if (!required) return message(id, move.finish.summary);
  // A strict schema has no optional fields: those that do not apply are null.
  const blanks = Object.fromEntries(required.map((field) => [field, null]));
  return message(id, JSON.stringify({ ...blanks, ...move.finish }));
}

function call(id: string, name: string, input: object): object {
  return { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: JSON.stringify(input) };
}

/** Codex offers each MCP server's tools in a namespace. */
function mcpToolIn(tool: string): object {
  const [, server, name] = /^(mcp__.+)__(.+)$/.exec(tool) ?? [];
  return server ? { namespace: server.replaceAll('-', '_'), name } : {};
}

function message(id: string, text: string): object {
  return { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] };
}
