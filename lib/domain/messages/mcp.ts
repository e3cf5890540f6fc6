import { destinationOf, entryOf, matches, parseHostRule } from '../../util/hosts.ts';
import { COMMAND_SPECS } from '../commands/table.ts';
import type { TaskPayload } from '../intent/payload.ts';
import { type McpChoice, mcpFor } from '../policy/mcp.ts';
import type { AbsentServer, McpServer } from '../policy/mcp-file.ts';
import { shellWord } from './text/format.ts';
import { bullets, code, cut, paragraphs, plain } from './text/markdown.ts';

const LINE_BYTES = 300;
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

/** For an approval: each server that the policy names, and what starting it means. */
export function mcpFacts(payload: TaskPayload): string[] {
  const { policy } = payload;
  const { servers, absent } = serversOf(payload);
  return [
    ...servers.map(
      (server) => `**MCP server** ${code(server.name)} ${startOf(server, policy.network.allow)}`,
    ),
    ...absent.map(({ name, because }) => `**MCP server** ${code(name)} will not start: ${reason(because)}`),
  ];
}

/** The same as plain text, for the API. */
export function mcpEffects(payload: TaskPayload): string[] {
  return serversOf(payload).servers.map(
    (server) => `The MCP server ${server.name} ${startOf(server, payload.policy.network.allow, String)}`,
  );
}

function serversOf({ policy, runner, command, inherits }: TaskPayload): McpChoice {
  if (inherits?.isFinished) return { servers: [], absent: [] };
  return mcpFor({ policy, runner, mode: COMMAND_SPECS[command].mode });
}

function startOf({ transport }: McpServer, allow: string[], quote = code): string {
  if (transport.type === 'stdio') {
    const line = [transport.command, ...transport.args].map(shellWord).join(' ');
    return `starts in the sandbox, on this commit’s code: ${quote(cut(line, LINE_BYTES))}`;
  }
  // The rest of an address can hold a key.
  const { url } = transport;
  const destination = URL.canParse(url) ? destinationOf(new URL(url)) : undefined;
  if (!destination) return 'is remote, at an address that depends on a variable.';
  const where = `is at ${quote(entryOf(destination))}`;
  if (LOOPBACK.includes(destination.host)) return `${where}, which is the sandbox itself.`;
  const isAllowed = allow.map(parseHostRule).some((rule) => rule && matches(rule, destination));
  return isAllowed ? `${where}.` : `${where}, which is not in ${quote('network.allow')}.`;
}

export function absentServersText(absent: AbsentServer[] = [], isBrief = false): string | undefined {
  if (absent.length === 0) return undefined;
  return paragraphs(
    `**The agent worked without ${absent.length === 1 ? 'an MCP server' : `${absent.length} MCP servers`}.**`,
    bullets(
      { first: absent.slice(0, isBrief ? 3 : undefined), total: absent.length },
      ({ name, because }) => `${code(name)}: ${reason(because)}`,
    ),
  );
}

export function absentServerNotes(absent: AbsentServer[] = []): string[] {
  return absent.map(({ name, because }) => `The agent worked without the MCP server ${name}: ${because}`);
}

function reason(because: string): string {
  return plain(cut(because, LINE_BYTES));
}
