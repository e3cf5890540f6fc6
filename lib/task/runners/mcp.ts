import { choiceOf, type McpChoice, withVariables } from '../../domain/policy/mcp.ts';
import type { AbsentServer, McpServer, McpTransport } from '../../domain/policy/mcp-file.ts';
import type { AgentRequest } from './agent.ts';
import { RUNNERS } from './registry.ts';
import type { ServerFailures } from './runner.ts';

/** Claude Code ignores a server with one of these names. */
const RESERVED_IDS = ['workspace', 'computer-use', 'claude-in-chrome'];
const ADDRESS = /https?:\/\/[^\s)]+/g;

/** Fills in the servers' variables from what a command in the sandbox has, and never from Lathe's own. */
export async function readyServers({
  mcpServers = [],
  sandbox,
  dependencyEnv,
  signal,
}: AgentRequest): Promise<McpChoice> {
  if (mcpServers.length === 0) return choiceOf([]);
  const { home, workspace } = sandbox.paths;
  const { stdout } = await sandbox.run({
    argv: ['/bin/sh', '-c', 'printf %s "$PATH"'],
    pathFirst: dependencyEnv?.pathFirst,
    timeoutMs: 60_000,
    maxOutputBytes: 1024 * 1024,
    signal,
  });
  const own = { PATH: stdout.toString(), HOME: home, PWD: workspace, CLAUDE_PROJECT_DIR: workspace };
  const variables = new Map(Object.entries({ ...own, ...dependencyEnv?.env }));
  return choiceOf(mcpServers.map((server) => withVariables(server, variables)));
}

/** By an id that both CLIs take, as part of a tool's name. */
function byId(servers: McpServer[]): Map<string, McpServer> {
  const found = new Map<string, McpServer>();
  for (const server of servers) {
    let id = server.name.replace(/[^\w-]/g, '_');
    while (found.has(id) || RESERVED_IDS.includes(id)) id += '-2';
    found.set(id, server);
  }
  return found;
}

export function transportsById(servers: McpServer[]): Record<string, McpTransport> {
  return Object.fromEntries(Array.from(byId(servers), ([id, { transport }]) => [id, transport]));
}

/** `reported` are the failures that the CLI's output told of. */
export async function failedServers(
  { runner, sandbox }: AgentRequest,
  servers: McpServer[],
  reported: ServerFailures,
): Promise<AbsentServer[]> {
  if (servers.length === 0) return [];
  const known = byId(servers);
  const reading = RUNNERS[runner].readServerFailures?.(sandbox, [...known.keys()]);
  // The agent's work is worth more than this news.
  const failures = (await reading?.catch(() => undefined)) ?? reported;
  return [...known]
    .filter(([id]) => Object.hasOwn(failures, id))
    .map(([id, { name }]) => ({ name, because: `it did not start. ${withHostsOnly(failures[id])}`.trim() }));
}

/** The rest of an address can hold a key. */
function withHostsOnly(text = ''): string {
  return text.replace(ADDRESS, (address) => URL.parse(address)?.origin ?? 'its address');
}
