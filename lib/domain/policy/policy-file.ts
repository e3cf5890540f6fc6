import type { z } from 'zod';
import type { RunnerName } from '../../util/settings/runner-names.ts';
import type { Policy } from './policy.ts';
import type { PolicyProblem } from './policy-problem.ts';
import { PolicyFile } from './policy-schema.ts';
import { parseYaml, type YamlFormat } from './policy-yaml.ts';

export const MAX_POLICY_BYTES = 32 * 1024;

export const POLICY_FORMAT: YamlFormat<z.output<typeof PolicyFile>> = {
  schema: PolicyFile,
  maxBytes: MAX_POLICY_BYTES,
  verbatim: ['tools', 'env'],
};

type ParsedPolicy = { policy: Policy } | { problems: PolicyProblem[] };

/** The whole policy that a file gives, or its problems in the order of their lines. */
export function parsePolicy(bytes: Uint8Array, operatorsRunner: RunnerName): ParsedPolicy {
  const parsed = parseYaml(bytes, POLICY_FORMAT);
  if ('problems' in parsed) return parsed;
  const { data } = parsed;
  // A name copied on a Mac has its accents as separate characters, where git has them composed.
  const paths = new Set(data.protected_paths.flatMap((path) => [path, path.normalize('NFC')]));
  return { policy: { ...data, runner: data.runner ?? operatorsRunner, protected_paths: [...paths] } };
}
