import { POLICY_PATH } from '../../../domain/policy/policy-problem.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { readFiles } from '../../../infra/git/objects.ts';
import { editTree, file } from '../../../infra/git/trees.ts';

/** Empty if there is none. */
export async function policyFileIn(mirror: Mirror, tree: string): Promise<string> {
  const [content = ''] = await readFiles(mirror, [`${tree}:${POLICY_PATH}`]);
  return content.toString();
}

export function withPolicyFile(mirror: Mirror, tree: string, text: string): Promise<string> {
  return editTree(mirror, tree, [file(POLICY_PATH, text)]);
}
