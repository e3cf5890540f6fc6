import { z } from 'zod';
import type { AgentEvent } from '../agent.ts';

const ToolItem = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('commandExecution'),
    id: z.string(),
    command: z.string(),
    aggregatedOutput: z.string().nullish(),
    exitCode: z.number().nullish(),
  }),
  z.object({
    type: z.literal('fileChange'),
    id: z.string(),
    changes: z.array(
      z.object({ path: z.string(), kind: z.object({ type: z.string() }).transform(({ type }) => type) }),
    ),
    status: z.string(),
  }),
  z.object({
    type: z.literal('mcpToolCall'),
    id: z.string(),
    server: z.string(),
    tool: z.string(),
    arguments: z.unknown(),
    status: z.string(),
    result: z.object({ content: z.array(z.object({ text: z.string().default('') })) }).nullish(),
    error: z.object({ message: z.string() }).nullish(),
  }),
]);
type ToolItem = z.infer<typeof ToolItem>;

/** The parts of a Codex conversation that Lathe reads. */
export const Item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('userMessage'), clientId: z.string().nullish() }),
  z.object({ type: z.literal('reasoning') }),
  z.object({ type: z.literal('agentMessage'), text: z.string() }),
  ToolItem,
]);
export type Item = z.infer<typeof Item>;

export function toolEventsOf(item: ToolItem): Record<'call' | 'result', AgentEvent> {
  const { id } = item;
  const { tool, input, isError, output } = useOf(item);
  return {
    call: { kind: 'tool-call', id, tool, input },
    result: { kind: 'tool-result', id, isError, output },
  };
}

function useOf(item: ToolItem): { tool: string; input: unknown; isError: boolean; output: string } {
  switch (item.type) {
    case 'commandExecution': {
      const { command, exitCode, aggregatedOutput } = item;
      const output = aggregatedOutput ?? '';
      return { tool: 'command_execution', input: { command }, isError: exitCode !== 0, output };
    }
    case 'fileChange': {
      const { changes, status } = item;
      return { tool: 'file_change', input: { changes }, isError: status !== 'completed', output: '' };
    }
    case 'mcpToolCall': {
      const { server, tool, arguments: input, status, result, error } = item;
      const output = error?.message ?? result?.content.map(({ text }) => text).join('\n') ?? '';
      return { tool: `mcp__${server}__${tool}`, input, isError: status !== 'completed', output };
    }
  }
}
