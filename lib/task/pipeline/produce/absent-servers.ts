import { cut, oneLine } from '../../../domain/messages/text/markdown.ts';
import { mcpFor } from '../../../domain/policy/mcp.ts';
import type { AbsentServer } from '../../../domain/policy/mcp-file.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import type { AgentRun } from '../../runners/agent.ts';
import type { Work } from '../progress.ts';
import type { Task } from '../task.ts';

const REASON_BYTES = 300;

/** The MCP servers that the agent lacked in any turn, each with the latest reason. */
export async function absentServersOf(
  task: Task,
  { absentServers = [] }: AgentRun,
  before: Work | undefined,
  redactor: Redactor,
): Promise<AbsentServer[] | undefined> {
  const reasons = new Map(before?.absentServers?.map(({ name, because }) => [name, because]));
  for (const { name, because } of [...mcpFor(task).absent, ...absentServers])
    reasons.set(name, cut(oneLine(await redactor.redact(because)), REASON_BYTES));
  return reasons.size > 0 ? Array.from(reasons, ([name, because]) => ({ name, because })) : undefined;
}
