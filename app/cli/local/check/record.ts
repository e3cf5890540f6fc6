import type { PolicyTrouble } from '../../../../lib/domain/messages/policy.ts';
import type { Choices, TreeCheck } from '../../../../lib/domain/outcome/tree-check.ts';
import { troubleLines } from './print.ts';

/** What `--json` prints. Scripts depend on it, and docs/using/check.md explains it. */
export function checkRecord({ leftOut, allowedHosts, ...choices }: Choices, check?: TreeCheck): object {
  const tools = choices.tools.map(({ isStandIn = false, ...tool }) => ({ ...tool, is_stand_in: isStandIn }));
  const explained = { ...choices, tools, left_out: leftOut, allowed_hosts: allowedHosts };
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
    setup: { status: setup.status, failed: setup.status === 'failed' ? setup.failed : null },
    services: { started: setup.services?.started ?? [], left_out: setup.services?.leftOut ?? [] },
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
