import type { CheckKind } from '../../domain/outcome/commands.ts';
import type { CheckResult } from '../../domain/test-results/results.ts';

/** One command of a verification. */
export interface Check {
  /** From the repository's root. */
  run: string;
  kind: CheckKind;
  /** The name of the project that it was found in. Without one, a person wrote it, in the policy or a profile. */
  project?: string;
  folder?: string;
  /** Tells it from the project's other checks of its kind, and stays the same when its command changes. */
  name?: string;
  /** Any of these in the output means that no test ran, whatever the exit code. */
  emptyWhen: string[];
}

/** The tests, and the builds that they may need. */
export function isForTests({ kind }: Pick<Check, 'kind'>): boolean {
  return kind === 'build' || kind === 'test';
}

/**
 * One that hangs must leave time for the rest. So each project's tests have the limit, within twice that for all.
 * The other checks share the limit once more, and each may take half of what is left.
 */
export function timeFor(check: Check, earlier: CheckResult[], limitMs: number): number {
  const spentOn = (results: CheckResult[]): number => results.reduce((sum, { ms }) => sum + ms, 0);
  const tests = earlier.filter(({ kind }) => kind === 'test');
  const own = tests.filter(({ project }) => project === check.project);
  const left =
    check.kind === 'test'
      ? Math.min(limitMs - spentOn(own), 2 * limitMs - spentOn(tests))
      : Math.ceil((limitMs - spentOn(earlier) + spentOn(tests)) / 2);
  return Math.max(0, left);
}

/** A duration such as `0.000s` stands for any, since a busy machine takes longer to run nothing. */
export function ranNoTests({ emptyWhen }: Check, output: string): boolean {
  const timeless = (text: string): string => text.replace(/\b\d+\.\d+s\b/g, '0s');
  return emptyWhen.some((sign) => timeless(output).includes(timeless(sign)));
}
