import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';
import { type Launch, type LaunchFacts, MCP_START_SECONDS, type ServerFailures } from '../runner.ts';

/** In the home folder. */
const CONFIG = 'lathe/mcp.json';
const LOG = 'lathe/debug.log';
const NEWS = 'Successfully connected|Connection failed|Server stderr: ';
const LOG_LINE = new RegExp(`MCP server "([\\w-]+)":? (${NEWS})(.*)`, 'g');

/** Adds the servers that Lathe was given, beside `--strict-mcp-config`. */
export function withServers<Start extends Omit<Launch, 'stdin'>>(
  launch: Start,
  { servers, home }: LaunchFacts,
): Start {
  if (Object.keys(servers).length === 0) return launch;
  return {
    ...launch,
    argv: [...launch.argv, `--debug-file=${home}/${LOG}`, `--mcp-config=${home}/${CONFIG}`],
    env: { ...launch.env, MCP_TIMEOUT: String(MCP_START_SECONDS * 1000) },
    files: { ...launch.files, [CONFIG]: JSON.stringify({ mcpServers: servers }) },
  };
}

/** Only its debug log says why a server failed, and does so for every form of output. */
export async function readServerFailures(sandbox: Sandbox, ids: string[]): Promise<ServerFailures> {
  const { stdout } = await sandbox.run({
    argv: ['grep', '-aE', `MCP server "[^"]+":? (${NEWS})`, `${sandbox.paths.home}/${LOG}`],
    timeoutMs: 20_000,
    maxOutputBytes: 1024 * 1024,
  });
  const lines = [...stdout.toString().matchAll(LOG_LINE)];
  return Object.fromEntries(
    ids.flatMap((id) => {
      const last = (news: string): string | undefined =>
        lines.findLast((line) => line[1] === id && line[2] === news)?.[3];
      if (last('Successfully connected') !== undefined) return [];
      return [[id, last('Server stderr: ') ?? causeIn(last('Connection failed'))]];
    }),
  );
}

/** The log notes no failure for a status of 401 or 403, and names the wrong program for one that is missing. */
function causeIn(failure: string | undefined): string {
  if (failure === undefined) return 'It was blocked, wants a login, or had no time to connect.';
  return failure.includes('(ENOENT)') ? 'Its command was not found.' : failure.replace(/^[^:]*: /, '');
}
