import type { Policy } from '../../domain/policy/policy.ts';
import { parsePolicy } from '../../domain/policy/policy-file.ts';
import type { Codebase } from '../dependencies/codebase.ts';
import { policyFileIn } from '../pipeline/setup/policy-file.ts';

/** The default branch under its own policy, if that is valid. */
export async function lenderFor(
  { mirror, refs }: Pick<Codebase, 'mirror' | 'refs'>,
  { runner }: Policy,
): Promise<Codebase['lender']> {
  const trunkSha = refs?.trunk?.sha;
  if (!trunkSha) return undefined;
  const parsed = parsePolicy(Buffer.from(await policyFileIn(mirror, trunkSha)), runner);
  return 'policy' in parsed ? { trunkSha, policy: parsed.policy } : undefined;
}
