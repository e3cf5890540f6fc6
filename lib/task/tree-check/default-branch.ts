import type { Policy } from '../../domain/policy/policy.ts';
import { parsePolicy } from '../../domain/policy/policy-file.ts';
import type { Codebase } from '../dependencies/codebase.ts';
import { policyFileIn } from '../pipeline/setup/policy-file.ts';

/** The default branch under its own policy, if that is valid. */
export async function defaultBranchIn(
  { mirror, refs }: Pick<Codebase, 'mirror' | 'refs'>,
  { runner }: Policy,
): Promise<Codebase['defaultBranch']> {
  const sha = refs?.trunk?.sha;
  if (!sha) return undefined;
  const parsed = parsePolicy(Buffer.from(await policyFileIn(mirror, sha)), runner);
  return 'policy' in parsed ? { sha, policy: parsed.policy } : undefined;
}
