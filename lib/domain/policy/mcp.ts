import { type AnyRunnerName, specOf } from '../../util/settings/runner-names.ts';
import type { Mode } from '../commands/spec.ts';
import { COMMAND_SPECS } from '../commands/table.ts';
import type { AbsentServer, McpEntry, McpServer, McpTransport } from './mcp-file.ts';
import type { Policy } from './policy.ts';

export interface McpChoice {
  servers: McpServer[];
  absent: AbsentServer[];
}

/** These do no work on the project's code, so they have no use for its servers. */
const OTHER_WORK: Mode[] = ['undo', 'harness', 'setup', 'check', 'reflect', 'curate', 'eval'];
const VARIABLE = /\$\{([a-z_]\w*)(?::-([^}]{0,1000}))?\}/gi;
/** Also finds one whose default is too long to be filled in. */
const UNFILLED = /\$\{([a-z_]\w*)(?:\}|:-)/gi;

/** Which of the policy's servers a task starts, and why not the others. */
export function mcpFor({
  policy,
  runner,
  mode,
}: {
  policy: Policy;
  runner: AnyRunnerName;
  mode: Mode;
}): McpChoice {
  const entries = OTHER_WORK.includes(mode) ? [] : (policy.mcp_servers ?? []);
  return choiceOf(
    entries.map((entry) => {
      const because = 'transport' in entry && obstacleTo(entry.transport, runner, mode);
      return because ? { name: entry.name, because } : entry;
    }),
  );
}

function obstacleTo({ type }: McpTransport, runner: AnyRunnerName, mode: Mode): string | undefined {
  if (!specOf(runner).mcpTransports?.includes(type)) return `the ${runner} runner takes no ${type} server.`;
  // Its command can run the pull request's code.
  if (type === 'stdio' && isSafe(mode)) return `it runs a command, so it does not start for ${mode}.`;
  return undefined;
}

/** Whether work in this mode can start without an approval. */
function isSafe(mode: Mode): boolean {
  return Object.values(COMMAND_SPECS).some(
    (spec) => spec.mode === mode && spec.classification.level === 'safe',
  );
}

export function choiceOf(entries: McpEntry[]): McpChoice {
  return {
    servers: entries.filter((entry) => 'transport' in entry),
    absent: entries.filter((entry) => 'because' in entry),
  };
}

/** Fills in a server's variables, so that no CLI does so from its own environment. */
export function withVariables({ name, transport }: McpServer, variables: Map<string, string>): McpEntry {
  const unset = new Set<string>();
  function filled(text: string): string {
    const result = text.replace(
      VARIABLE,
      (whole, variable: string, byDefault?: string) =>
        variables.get(variable) || (byDefault ?? variables.get(variable) ?? whole),
    );
    for (const [, variable = ''] of result.matchAll(UNFILLED)) unset.add(variable);
    return result;
  }
  const allFilled = (texts: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, filled(text)]));

  const ready: McpTransport =
    transport.type === 'stdio'
      ? {
          ...transport,
          command: filled(transport.command),
          args: transport.args.map(filled),
          env: allFilled(transport.env),
        }
      : { ...transport, url: filled(transport.url), headers: allFilled(transport.headers) };
  if (unset.size > 0) {
    const names = [...unset].join(', ');
    return {
      name,
      because: `it needs ${names}, which the sandbox does not have. A default is written \${NAME:-value}.`,
    };
  }
  if (ready.type !== 'stdio' && !isWebAddress(ready.url))
    return { name, because: 'its url is no http or https address.' };
  return { name, transport: ready };
}

function isWebAddress(url: string): boolean {
  return /^https?:\/\//i.test(url) && URL.canParse(url);
}
