import type { RunnerName } from '../../util/settings/runner-names.ts';
import type { Policy } from './policy.ts';
import type { PolicyProblem } from './policy-problem.ts';
import { PolicyFile } from './policy-schema.ts';
import { parseYaml } from './policy-yaml.ts';
import { SetupSettings } from './setup-settings.ts';

export const MAX_POLICY_BYTES = 32 * 1024;

const FORMAT = { schema: PolicyFile, maxBytes: MAX_POLICY_BYTES, verbatim: ['tools', 'env'] };

type ParsedPolicy = { policy: Policy } | { problems: PolicyProblem[] };

/** Those of a file's settings that `/lathe setup` may change, if all of it is valid. */
export function settingsIn(file: string): { settings: SetupSettings } | { problems: PolicyProblem[] } {
  const parsed = parseYaml(new TextEncoder().encode(file), FORMAT);
  return 'problems' in parsed ? parsed : { settings: SetupSettings.parse(parsed.data) };
}

/** The whole policy that a file gives, or its problems in the order of their lines. */
export function parsePolicy(bytes: Uint8Array, operatorsRunner: RunnerName): ParsedPolicy {
  const parsed = parseYaml(bytes, FORMAT);
  if ('problems' in parsed) return parsed;
  const { data } = parsed;
  // A name copied on a Mac has its accents as separate characters, where git has them composed.
  const paths = new Set(data.protected_paths.flatMap((path) => [path, path.normalize('NFC')]));
  return { policy: { ...data, runner: data.runner ?? operatorsRunner, protected_paths: [...paths] } };
}
