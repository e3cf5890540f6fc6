import { z } from 'zod';
import type { Flaw } from './outcome.ts';
import { TreeCheck } from './tree-check.ts';

/** Settings of the agent's, and what came of them. */
export const Attempt = z.object({
  /** As YAML. */
  settings: z.string(),
  /** The commit that they were tried on. */
  commit: z.string(),
  /** What is wrong with a file that is not valid, and so was not run. */
  problems: z.array(z.string()).optional(),
  check: TreeCheck.optional(),
});
export type Attempt = z.infer<typeof Attempt>;

/** What `/lathe setup` has tried on the default branch. Its text is redacted. */
export const Trials = z.object({
  /** Of the settings that the branch has. */
  present: TreeCheck,
  /** Those that an earlier run has proposed, as YAML. */
  pending: z.string().optional(),
  last: Attempt.optional(),
  /** Whether any of these, or an attempt before the last, ran tests that Lathe could count. */
  hasCounted: z.boolean().optional(),
});
export type Trials = z.infer<typeof Trials>;

/** Undefined for a proof. */
export function flawIn(check: TreeCheck | undefined): Flaw | undefined {
  if (!check) return 'invalid';
  if (check.status === 'failed') return check.failedTests?.total ? 'tests-fail' : 'fails';
  if (check.setup.unready) return 'fails';
  if (check.status !== 'passed') return 'no-test';
  return check.passesOnBrokenCode ? 'cannot-fail' : undefined;
}
