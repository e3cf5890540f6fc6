import { z } from 'zod';
import { BlockedHost } from './blocked-host.ts';
import { CheckKind, CommandResult } from './commands.ts';
import { excerpt, excerptOf } from './excerpt.ts';
import { MissingContent } from './missing-content.ts';
import { ServicesReport } from './services.ts';
import { ToolUse } from './tools.ts';

/** A test that ran without the patch, and does not with it. */
export const LostTest = z.object({ name: z.string(), how: z.enum(['gone', 'skipped']) });
export type LostTest = z.infer<typeof LostTest>;

/** How a test that passes now fared without the patch's other changes. */
export const Proof = z.object({
  name: z.string(),
  before: z.enum(['failed', 'did_not_load', 'passed', 'unknown']),
});
export type Proof = z.infer<typeof Proof>;

export const NotVerifiedBecause = z.enum([
  'nothing_to_run',
  'no_test_ran',
  'tests_not_counted',
  'tests_lost',
  'change_not_tested',
  'not_set_up',
]);
export type NotVerifiedBecause = z.infer<typeof NotVerifiedBecause>;

/** A check or a setup command, and how it went with the patch. */
export const JudgedCheck = CommandResult.extend({
  kind: CheckKind.optional(),
  /** Such as `node in web`. Absent if a person wrote the command. */
  project: z.string().optional(),
  /** It is the failure of its project's setup. */
  isSetup: z.boolean().optional(),
  /** So does the baseline: in this check, or in the tests of its project. */
  failsWithoutPatch: z.boolean().optional(),
});
export type JudgedCheck = z.infer<typeof JudgedCheck>;

/** A project, a command or a folder that a patch's run left out. */
export const NotRun = z.object({
  name: z.string(),
  because: z.enum([
    'unaffected',
    'unaffected_and_failing',
    'needs',
    'not_set_up',
    'never_ends',
    'removed',
    'unexamined',
  ]),
  needs: z.string().optional(),
});
export type NotRun = z.infer<typeof NotRun>;

/** What Lathe saw when it ran the checks on one tree. Its text is redacted. */
export const Verification = z.object({
  status: z.enum(['passed', 'failed', 'not_verified']),
  tree: z.string(),
  /** The commit that the patch was applied to. */
  onto: z.string(),
  /** The projects and profiles that the commands came from. With none, they are the policy's. */
  profiles: z.array(z.object({ id: z.string(), version: z.number(), source: z.string() })),
  /** A failure among these fails the verification. */
  results: z.array(JudgedCheck),
  /** The checks that fail without the patch too, and hold nothing. */
  oldFailures: z.array(JudgedCheck).optional(),
  /** The programs that the checks had. */
  tools: z.array(ToolUse).optional(),
  services: ServicesReport.optional(),
  notRun: excerptOf(NotRun).optional(),
  /** The changed projects, and changed files outside any, for which no test ran while others did. */
  untested: excerptOf(z.string()).optional(),
  /** After a failure: how the same commit fares in that without the patch. */
  withoutPatch: z.enum(['passed', 'failed', 'not_verified']).optional(),
  /** After the failure of a merge: the other parent. `isCause` if something fails that failed on neither side. */
  ofMerge: z.object({ base: z.string(), baseFails: z.boolean(), isCause: z.boolean() }).optional(),
  notVerifiedBecause: NotVerifiedBecause.optional(),
  /** Absent if Lathe could not count them. */
  tests: z.object({ ran: z.number(), skipped: z.number() }).optional(),
  /** `isOld` if it fails without the patch too. */
  failedTests: excerptOf(z.object({ name: z.string(), isOld: z.boolean() })).optional(),
  /** The total includes those that the runner only counted. */
  lostTests: excerptOf(LostTest).optional(),
  /** Those that the patch edits, and whose earlier version fails on the new code. */
  changedTests: excerptOf(z.string()).optional(),
  proof: excerptOf(Proof).optional(),
  /** Where tests could not be counted: the changed files that the commands name. */
  changedScripts: excerptOf(z.string()).optional(),
  missingContent: excerptOf(MissingContent).optional(),
  /** The agent's turn that left the tree. */
  turn: z.number().optional(),
  /** The failure is Lathe's, and none of the patch's. */
  couldNotRun: z.boolean().optional(),
  /** For `/lathe setup`: the blocked hosts that the settings failed for, which a person's approval would open. */
  wantedHosts: excerptOf(z.string()).optional(),
  blocked: z.array(BlockedHost),
});
export type Verification = z.infer<typeof Verification>;

/** What `summary.json` and the API say of single tests and checks. */
export const TestsRecord = z.object({
  not_verified_because: NotVerifiedBecause.nullable(),
  tests: Verification.shape.tests.unwrap().nullable().describe('Null if Lathe could not count them'),
  failed_tests: excerptOf(z.object({ name: z.string(), is_old: z.boolean() })),
  lost_tests: excerptOf(LostTest).describe('They ran without the patch, and do not with it'),
  changed_tests: excerptOf(z.string()).describe('Their earlier version fails on the new code'),
  proof: excerptOf(Proof).describe('How tests that pass now fared without the rest of the patch'),
  changed_scripts: excerptOf(z.string()).describe(
    'Changed files that the commands name, if no test was counted',
  ),
  old_failures: excerptOf(z.object({ command: z.string(), failure: z.string() })).describe(
    'Checks that fail without the patch too, and hold nothing',
  ),
  not_run: excerptOf(NotRun).describe('The projects, commands and folders that were left out'),
  untested: excerptOf(z.string()).describe(
    'Changed projects and files for which no test ran, while others did',
  ),
});
export type TestsRecord = z.infer<typeof TestsRecord>;

export function testsRecord(verification: Partial<Verification> = {}): TestsRecord {
  const none = excerpt([]);
  const { first, total } = verification.failedTests ?? none;
  return {
    not_verified_because: verification.notVerifiedBecause ?? null,
    tests: verification.tests ?? null,
    failed_tests: { first: first.map(({ name, isOld }) => ({ name, is_old: isOld })), total },
    lost_tests: verification.lostTests ?? none,
    changed_tests: verification.changedTests ?? none,
    proof: verification.proof ?? none,
    changed_scripts: verification.changedScripts ?? none,
    old_failures: excerpt(
      verification.oldFailures?.map(({ command, failure = '' }) => ({ command, failure })) ?? [],
    ),
    not_run: verification.notRun ?? none,
    untested: verification.untested ?? none,
  };
}

export const TestEdit = z.object({
  path: z.string(),
  edit: z.enum(['deleted', 'fewer', 'config', 'checks']),
});
export type TestEdit = z.infer<typeof TestEdit>;

/** What came of sending failures back to the agent. */
export const Repairs = z.object({
  rounds: z.number(),
  /** The agent holds the failure to be older than its work, and outside the request. */
  saysFailureIsOld: z.boolean(),
  /** Why there was no further round, though the policy allowed one. */
  stoppedBy: z.string().optional(),
});

/** Whether the checks also fail on the commit that the patch goes on, or on the base that it merges. */
export function failedBefore(verification: Verification | undefined): boolean {
  return verification?.withoutPatch === 'failed' || verification?.ofMerge?.baseFails === true;
}

/** The weightiest first: one that the baseline does not have. */
export function failuresIn(verification: Pick<Verification, 'results'> | undefined): JudgedCheck[] {
  return (verification?.results ?? [])
    .filter(({ failure }) => failure)
    .sort((a, b) => Number(a.failsWithoutPatch ?? false) - Number(b.failsWithoutPatch ?? false));
}

export function failureIn(verification: Pick<Verification, 'results'> | undefined): JudgedCheck | undefined {
  return failuresIn(verification)[0];
}
