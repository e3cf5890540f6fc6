import { z } from 'zod';
import { type Answer, type Dialect, type ScriptedAnswer, textOf } from './dialect.ts';
import type { ModelRequest } from './script.ts';

const Block = z.object({ tool_use_id: z.string().optional(), content: z.unknown().optional() });
const Body = z.object({
  messages: z.array(z.object({ content: z.array(Block).catch([]) })).catch([]),
  tools: z.array(z.object({ name: z.string() })).catch([]),
});
const Image = z.object({ type: z.literal('image'), source: z.object({ media_type: z.string() }) });

type Content = { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: object };

/** The tool that Claude Code offers when it is given `--json-schema`. */
const RESULT_TOOL = 'StructuredOutput';

export const anthropic: Dialect = {
  api: 'anthropic',
  keyOf: (headers) => headers['x-api-key']?.toString(),
  toolResults(body: unknown): Record<string, string> {
    const blocks = Body.parse(body).messages.flatMap((message) => message.content);
    const results = blocks.filter((block) => block.tool_use_id);
    return Object.fromEntries(results.map((block) => [block.tool_use_id, textOf(block.content)]));
  },
  imageType: (part) => Image.safeParse(part).data?.source.media_type,
  answer,
};

function answer(request: ModelRequest, scripted: ScriptedAnswer): Answer {
  const block = contentOf(request, scripted);
  const stop = { stop_reason: block.type === 'text' ? 'end_turn' : 'tool_use', stop_sequence: null };
  const usage = { input_tokens: scripted.usage.inputTokens, output_tokens: scripted.usage.outputTokens };
  const message = { id: `msg_${scripted.id}`, type: 'message', role: 'assistant', model: request.model };
  const opening = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } };
  const [empty, delta] =
    block.type === 'text'
      ? [
          { ...block, text: '' },
          { type: 'text_delta', text: block.text },
        ]
      : [
          { ...block, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
        ];
  return {
    whole: { ...message, ...stop, content: [block], usage },
    events: [
      { type: 'message_start', message: opening },
      { type: 'content_block_start', index: 0, content_block: empty },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: stop, usage: { output_tokens: usage.output_tokens } },
      { type: 'message_stop' },
    ],
  };
}

function contentOf({ body }: ModelRequest, { id, move }: ScriptedAnswer): Content {
  const call = (name: string, input: object): Content => ({ type: 'tool_use', id, name, input });
  if ('shell' in move) return call('Bash', { command: move.shell });
  if ('tool' in move) return call(move.tool, move.input);
  if ('say' in move) return { type: 'text', text: move.say };
  const structured = Body.parse(body).tools.some((tool) => tool.name === RESULT_TOOL);
  return structured ? call(RESULT_TOOL, move.finish) : { type: 'text', text: move.finish.summary };
}
