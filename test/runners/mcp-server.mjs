// A whole MCP server with one tool. `node mcp-server.mjs <greeting>` serves it on stdio.
import { createInterface } from 'node:readline';

const TOOL = {
  name: 'greet',
  description: 'Greets someone',
  inputSchema: { type: 'object', properties: { who: { type: 'string' } } },
};

/** The answer to one JSON-RPC message, if it wants one. */
export function answer({ id, method, params }, greeting) {
  if (id === undefined) return undefined;
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'greeter', version: '1' },
    },
    'tools/list': { tools: [TOOL] },
    'tools/call': { content: [{ type: 'text', text: `${greeting}, ${params?.arguments?.who}` }] },
  }[method];
  return { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'Unknown' } }) };
}

if (process.argv[1] === import.meta.filename) {
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(JSON.parse(line), process.argv[2]);
    if (reply) console.log(JSON.stringify(reply));
  }
}
