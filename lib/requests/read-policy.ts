import { type PolicyTrouble, policyProblem } from '../domain/messages/policy.ts';
import { MCP_PATH, mcpEntriesIn } from '../domain/policy/mcp-file.ts';
import { defaultPolicy, type Policy } from '../domain/policy/policy.ts';
import { parsePolicy } from '../domain/policy/policy-file.ts';
import { MISNAMED_POLICY_PATH, POLICY_PATH } from '../domain/policy/policy-problem.ts';
import { GitHubError, type RepositoryClient } from '../infra/github/github.ts';
import type { Settings } from '../util/settings/settings.ts';

/** The default branch's policy, or the reply that says why there is none. It never falls back. */
export async function readPolicy(
  client: RepositoryClient,
  settings: Settings,
): Promise<{ policy: Policy } | { problem: string }> {
  const found = await findPolicy(client, settings);
  return 'trouble' in found ? { problem: policyProblem(found.trouble) } : { policy: found.policy };
}

/** At a commit, or else on the default branch. Throws when trying again may help. */
export async function findPolicy(
  client: Pick<RepositoryClient, 'readFile'>,
  { agent }: Settings,
  commit?: string,
): Promise<{ policy: Policy; hasFile: boolean } | { trouble: PolicyTrouble }> {
  try {
    const bytes = await client.readFile(POLICY_PATH, commit);
    if (bytes) {
      const parsed = parsePolicy(bytes, agent.defaultRunner);
      return 'problems' in parsed
        ? { trouble: { kind: 'invalid', ...parsed } }
        : { policy: await withMcpServers(parsed.policy, client, commit), hasFile: true };
    }
    if (await client.readFile(MISNAMED_POLICY_PATH, commit)) return { trouble: { kind: 'misnamed' } };
    return { policy: defaultPolicy(agent.defaultRunner), hasFile: false };
  } catch (error) {
    if (!isLasting(error)) throw error;
    return { trouble: { kind: 'unreadable', reason: error.message } };
  }
}

/** A fault in their file costs only the servers, so that Lathe can still be asked to mend it. */
async function withMcpServers(
  policy: Policy,
  client: Pick<RepositoryClient, 'readFile'>,
  commit?: string,
): Promise<Policy> {
  if (policy.mcp.length === 0) return policy;
  try {
    return { ...policy, mcp_servers: mcpEntriesIn(await client.readFile(MCP_PATH, commit), policy.mcp) };
  } catch (error) {
    if (!isLasting(error)) throw error;
    return { ...policy, mcp_servers: policy.mcp.map((name) => ({ name, because: error.message })) };
  }
}

/** Whether trying again would not help. */
export function isLasting(error: unknown): error is GitHubError {
  return error instanceof GitHubError && error.retryAfterMs === undefined;
}
