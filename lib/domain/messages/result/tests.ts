import type { Excerpt } from '../../outcome/excerpt.ts';
import type {
  NotRun,
  NotVerifiedBecause,
  Proof,
  TestEdit,
  TestsRecord,
  Verification,
} from '../../outcome/verification.ts';
import { count } from '../text/format.ts';

/** In plain text, for a comment, a terminal or a page. A name is the repository's or the agent's words. */
interface TestList {
  title: string;
  tests: Excerpt<{ name: string; note?: string }>;
}

export const WHY_NOT_VERIFIED: Record<NotVerifiedBecause, string> = {
  nothing_to_run: 'Lathe found no checks to run.',
  no_test_ran: 'No test ran.',
  tests_not_counted: 'Lathe saw no test in what the checks printed.',
  tests_lost: 'The checks pass, but without tests that ran before the patch.',
  change_not_tested: 'Lathe saw tests run only in other projects than those that the patch changes.',
  not_set_up: 'A project could not be set up, so its checks did not run.',
};

const REMEDIES: Partial<Record<NotVerifiedBecause, string>> = {
  nothing_to_run: 'Name them in `verify`, in `.github/lathe.yml`.',
  no_test_ran: 'Add one, or name the commands that run them in `verify`, in `.github/lathe.yml`.',
  tests_not_counted:
    'Have the runner print TAP or write JUnit XML, ' +
    'or name the commands in `verify`, in `.github/lathe.yml`, so that their exit code counts.',
  change_not_tested:
    'Add a test there, or name the commands that run its tests in `verify`, in `.github/lathe.yml`.',
};

const NOT_RUN: Record<NotRun['because'], string> = {
  unaffected: 'the patch cannot affect it',
  unaffected_and_failing: 'the patch cannot affect it, and its tests fail without the patch',
  needs: 'needs',
  not_set_up: 'its setup fails',
  never_ends: 'reaches a limit without the patch',
  removed: 'the patch removes its project',
  unexamined: 'past the limit of projects',
};

const PROOFS: Record<Proof['before'], string> = {
  failed: 'failed before, passes now',
  did_not_load: 'failed before, passes now (without the change, it does not build or load)',
  passed: 'passes without the change too',
  unknown: 'passes now, and could not be run without the change',
};

/** What Lathe saw of single tests and checks, the weightiest first. */
export function testLists(record: TestsRecord, { hasPatch = true } = {}): TestList[] {
  const { failed_tests, lost_tests, changed_tests, proof, changed_scripts, untested, old_failures, not_run } =
    record;
  const oldTitle = hasPatch
    ? 'Checks that fail without the patch too'
    : 'Failures that alone would hold no patch';
  return [
    ...listOf('Failed tests', failed_tests, ({ name, is_old }) => ({
      name,
      note: is_old ? 'fails without the patch too' : undefined,
    })),
    ...listOf('Tests that no longer run', lost_tests, ({ name, how }) => ({ name, note: how })),
    ...listOf('Changed tests, whose earlier version fails on the new code', changed_tests, (name) => ({
      name,
    })),
    ...listOf('The patch changes files that the checks name', changed_scripts, (name) => ({ name })),
    ...listOf('The patch changes these, and Lathe saw no test run for them', untested, (name) => ({ name })),
    ...listOf(oldTitle, old_failures, ({ command, failure }) => ({
      name: command,
      note: failure,
    })),
    ...listOf('Not run', not_run, ({ name, because, needs }) => ({
      name,
      note: [NOT_RUN[because], needs].filter(Boolean).join(' '),
    })),
    ...listOf('Proof', proof, ({ name, before }) => ({ name, note: PROOFS[before] })),
  ];
}

export function notVerifiedText(because: NotVerifiedBecause, tests?: Verification['tests']): string {
  return [WHY_NOT_VERIFIED[because], REMEDIES[because], tests?.ran && countText(tests)]
    .filter(Boolean)
    .join(' ');
}

/** What a patch's edits alter. */
export function alteredBy(edits: TestEdit[]): string {
  return edits.some(({ edit }) => edit === 'checks') ? 'the checks' : 'the tests';
}

export function countText({ ran, skipped }: { ran: number; skipped: number }): string {
  return `${count(ran, 'test')} ran${skipped > 0 ? `, and ${skipped} skipped` : ''}.`;
}

function listOf<T>(
  title: string,
  items: Excerpt<T>,
  entryOf: (item: T) => { name: string; note?: string },
): TestList[] {
  if (items.total === 0) return [];
  const first =
    items.first.length > 0
      ? items.first.map(entryOf)
      : [{ name: `${items.total} that the runner does not name` }];
  return [{ title, tests: { first, total: items.first.length > 0 ? items.total : 1 } }];
}
