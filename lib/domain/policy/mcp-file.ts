import { z } from 'zod';

export const MCP_PATH = '.mcp.json';
const MAX_FILE_KB = 100;

const texts = z.record(z.string(), z.string());

/** How a server is started or reached. Its texts may hold `${NAME}` and `${NAME:-default}`. */
export const McpTransport = z.discriminatedUnion('type', [
  z.object({ type: z.literal('stdio'), command: z.string(), args: z.array(z.string()), env: texts }),
  z.object({ type: z.enum(['http', 'sse']), url: z.string(), headers: texts }),
]);
export type McpTransport = z.infer<typeof McpTransport>;

export const McpServer = z.object({ name: z.string(), transport: McpTransport });
export type McpServer = z.infer<typeof McpServer>;

/** One that the policy names, and the agent does not have. `because` follows its name and a colon. */
export const AbsentServer = z.object({ name: z.string(), because: z.string() });
export type AbsentServer = z.infer<typeof AbsentServer>;

export const McpEntry = z.union([McpServer, AbsentServer]);
export type McpEntry = z.infer<typeof McpEntry>;

/** People write a port or a switch without quotes. */
const word = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const words = z.record(z.string(), word, 'must be an object').default({});
const required = z.string('is missing, or is not text').regex(/\S/, 'is empty');

const Written = z.preprocess(
  withType,
  z.discriminatedUnion(
    'type',
    [
      z.object({
        type: z.literal('stdio'),
        command: required,
        args: z.array(word, 'must be a list').default([]),
        env: words,
      }),
      z.object({ type: z.enum(['http', 'sse']), url: required, headers: words }),
    ],
    'must be stdio, http or sse',
  ),
);

const File = z.object({ mcpServers: z.record(z.string(), z.unknown()) });

/** What the file says of each of these names. A problem in another server's entry does not matter. */
export function mcpEntriesIn(bytes: Uint8Array | undefined, names: string[]): McpEntry[] {
  const servers = serversIn(bytes);
  return [...new Set(names)].map((name) =>
    typeof servers === 'string' ? { name, because: `${MCP_PATH} ${servers}` } : entryOf(name, servers),
  );
}

/** Or else what is wrong with the file. */
function serversIn(bytes: Uint8Array | undefined): Record<string, unknown> | string {
  if (!bytes) return 'is not on the default branch.';
  if (bytes.length > MAX_FILE_KB * 1024) return `is larger than ${MAX_FILE_KB} kB.`;
  try {
    // TextDecoder drops a byte order mark.
    const file = File.safeParse(JSON.parse(new TextDecoder().decode(bytes))).data;
    return file?.mcpServers ?? 'has no object named mcpServers.';
  } catch (error) {
    // Node's own message quotes the file, which can hold a key.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    const where = position ? ` at character ${Number(position) + 1}` : '';
    return `is not valid JSON${where}. It must be UTF-8, with no comments or trailing commas.`;
  }
}

function entryOf(name: string, servers: Record<string, unknown>): McpEntry {
  if (!Object.hasOwn(servers, name)) {
    const others = Object.keys(servers).slice(0, 10).join(', ') || 'none';
    return { name, because: `the default branch’s ${MCP_PATH} has no such server. It has: ${others}.` };
  }
  const { data: transport, error } = Written.safeParse(servers[name]);
  if (transport) return { name, transport };
  const [{ path, message } = { path: [], message: '' }] = error.issues;
  const problem = path.length > 0 ? `${path.join('.')} ${message}` : 'entry must be an object';
  return { name, because: `in ${MCP_PATH}, its ${problem}.` };
}

function withType(entry: unknown): unknown {
  if (typeof entry !== 'object' || entry === null) return entry;
  if (!('type' in entry)) return { ...entry, type: 'url' in entry ? 'http' : 'stdio' };
  return /^streamable.?http$/i.test(String(entry.type)) ? { ...entry, type: 'http' } : entry;
}
