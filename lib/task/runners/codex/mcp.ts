import type { McpTransport } from '../../../domain/policy/mcp-file.ts';
import { type LaunchFacts, MCP_START_SECONDS } from '../runner.ts';

/** Codex would merge a server with the user's own of that name, and so give it that one's credentials. */
export function nameOf(id: string, { usesOwnLogin }: LaunchFacts): string {
  return usesOwnLogin ? `project-${id}` : id;
}

/** The settings that add the servers to a thread. */
export function serverConfig(facts: LaunchFacts): object | undefined {
  const servers = Object.entries(facts.servers).map(([id, transport]) => [
    nameOf(id, facts),
    { ...settingsOf(transport, facts), startup_timeout_sec: MCP_START_SECONDS },
  ]);
  if (servers.length === 0) return undefined;
  return {
    mcp_servers: Object.fromEntries(servers),
    'features.mcp_lazy_stdio_startup': false,
    // By default a server has one second, and then the turn goes on without its tools.
    mcp_optional_startup_grace_ms: MCP_START_SECONDS * 1000,
  };
}

function settingsOf(transport: McpTransport, { workspace, commandVariables }: LaunchFacts): object {
  if (transport.type !== 'stdio') return { url: transport.url, http_headers: transport.headers };
  const { command, args, env } = transport;
  // Codex passes on only the variables that are listed.
  return { command, args, env: { CLAUDE_PROJECT_DIR: workspace, ...env }, env_vars: commandVariables };
}

/** Its errors are wrapped in a long chain of the layers that passed them on. */
export function causeIn(error: string): string {
  return error
    .replace(/^MCP client for \S+ (failed to start: (MCP startup failed: )?)?/, '')
    .replace(/Send message error Transport \[.*?\] error: /g, '')
    .replace(/\s*, when send .*/s, '');
}
