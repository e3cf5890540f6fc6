import { createRedactor } from '../../../lib/util/redact/redactor.ts';
import { type Settings, secretsOf } from '../../../lib/util/settings/settings.ts';
import { checkModelKeys, checkRunner, checkSandbox, checkToolchains } from './agent-checks.ts';
import { type Check, type Finding, failed, messageOf } from './finding.ts';
import { githubChecks } from './github-checks.ts';
import { checkRedis } from './redis-check.ts';
import { repositoryChecks } from './repository-checks.ts';
import { checkStoredSecrets } from './secrets-check.ts';
import { checkChosenSecrets } from './token-check.ts';

const LEVEL_WIDTH = 9;
const NAME_WIDTH = 15;
const ADVICE = [
  'Whoever can push to a repository’s `lathe` branch can change what its agents are told.',
  'Protect that branch with a ruleset, and put the App on the ruleset’s bypass list.',
];

/** Prints each finding as it is made. True if no check failed; warnings do not count. */
export async function runDoctor(
  settings: Settings,
  print: (line: string) => void,
  repository?: string,
): Promise<boolean> {
  const { redactQuickly } = createRedactor(secretsOf(settings));
  const failures = new Set<string>();
  const checks: Check[] = [
    ...githubChecks(settings),
    { name: 'Redis', run: () => checkRedis(settings) },
    { name: 'Sandbox', run: () => checkSandbox(settings) },
    { name: 'Toolchains', run: () => checkToolchains(settings) },
    { name: 'Runner', run: () => checkRunner(settings) },
    { name: 'Model key', run: () => checkModelKeys(settings) },
    { name: 'Secrets', run: () => checkChosenSecrets(settings) },
    { name: 'Secrets', run: async () => (failures.has('Redis') ? [] : checkStoredSecrets(settings)) },
    ...(repository === undefined ? [] : repositoryChecks(settings, repository)),
  ];
  for (const { name, run } of checks) {
    for (const finding of await run().catch((error: unknown) => [failed(messageOf(error))])) {
      if (finding.level === 'failed') failures.add(name);
      for (const line of linesOf(name, finding, redactQuickly)) print(line);
    }
  }
  const verdict = failures.size === 0 ? 'No check failed.' : `Failed: ${[...failures].join(', ')}.`;
  for (const line of ['', verdict, '', ...ADVICE]) print(line);
  return failures.size === 0;
}

function linesOf(name: string, finding: Finding, redact: (text: string) => string): string[] {
  const text = finding.level !== 'ok' && finding.fix ? `${finding.found}\n${finding.fix}` : finding.found;
  const label = finding.level.padEnd(LEVEL_WIDTH) + name.padEnd(NAME_WIDTH);
  return redact(text)
    .split('\n')
    .map((line, index) => (index === 0 ? label : ' '.repeat(label.length)) + line);
}
