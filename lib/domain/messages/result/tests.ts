import type { Excerpt } from '../../outcome/excerpt.ts';
import type { NotVerifiedBecause, Proof, TestsRecord, Verification } from '../../outcome/verification.ts';

/** In plain text, for a comment, a terminal or a page. A name is the repository's or the agent's words. */
interface TestList {
  title: string;
  tests: Excerpt<{ name: string; note?: string }>;
}

export const NOT_VERIFIED: Record<NotVerifiedBecause, string> = {
  nothing_to_run: 'Lathe found no checks to run. Name them in `verify`, in `.github/lathe.yml`.',
  no_test_ran:
    'No test ran. Add one, or name the commands that run them in `verify`, in `.github/lathe.yml`.',
  tests_not_counted:
    'Lathe saw no test in what the checks printed. Have the runner print TAP or write JUnit XML, ' +
    'or name the commands in `verify`, in `.github/lathe.yml`, so that their exit code counts.',
  tests_lost: 'The checks pass, but without tests that ran before the patch.',
};

const PROOFS: Record<Proof['before'], string> = {
  failed: 'failed before, passes now',
  did_not_load: 'failed before, passes now (without the change, it does not build or load)',
  passed: 'passes without the change too',
  unknown: 'passes now, and could not be run without the change',
};

/** What Lathe saw of single tests, the weightiest first. */
export function testLists(record: TestsRecord): TestList[] {
  const { failed_tests, lost_tests, changed_tests, proof, changed_scripts } = record;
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
    ...listOf('Proof', proof, ({ name, before }) => ({ name, note: PROOFS[before] })),
  ];
}

export function notVerifiedText(because: NotVerifiedBecause, tests: Verification['tests']): string {
  return tests?.ran ? `${NOT_VERIFIED[because]} ${countText(tests)}` : NOT_VERIFIED[because];
}

export function countText({ ran, skipped }: { ran: number; skipped: number }): string {
  return `${ran} test(s) ran${skipped > 0 ? `, and ${skipped} skipped` : ''}.`;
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
