import type { PolicyTrouble } from '../../../../lib/domain/messages/policy.ts';
import type { Choices, TreeCheck } from '../../../../lib/domain/outcome/tree-check.ts';
import { troubleLines } from './print.ts';

/** What `--json` prints. Scripts depend on it, and docs/using/check.md explains it. */
export function checkRecord({ leftOut, allowedHosts, ...choices }: Choices, check?: TreeCheck): object {
  const explained = { ...choices, left_out: leftOut, allowed_hosts: allowedHosts };
  if (!check) return { choices: explained };
  const {
    status,
    notVerifiedBecause,
    obstacle,
    setup,
    results,
    tests,
    failedTests,
    missingContent,
    blocked,
  } = check;
  return {
    status,
    not_verified_because: notVerifiedBecause ?? null,
    obstacle: obstacle ?? null,
    choices: explained,
    setup,
    results: results.map(({ holdsNothing = false, failure = null, ...result }) => ({
      ...result,
      failure,
      holds_nothing: holdsNothing,
    })),
    tests: tests ?? null,
    failed_tests: failedTests?.first.map(({ name }) => name) ?? [],
    missing_content: missingContent?.first ?? [],
    blocked,
  };
}

export function troubleRecord(trouble: PolicyTrouble): object {
  return { status: 'invalid_policy', problems: troubleLines(trouble) };
}
