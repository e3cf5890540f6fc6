import { expect, test } from 'vitest';
import { checksLine } from '../../lib/domain/messages/result/checks.ts';
import { setupHint } from '../../lib/domain/messages/result/setup-hint.ts';

test.each([
  ['nothing to run', { notVerifiedBecause: 'nothing_to_run' }, true],
  ['a change that no test covers', { notVerifiedBecause: 'change_not_tested' }, true],
  ['a failed setup', { isSetupBroken: true }, true],
  ['a failure that the head has too', { withoutPatch: 'failed' }, true],
  ['lost tests', { notVerifiedBecause: 'tests_lost' }, false],
  ['a setup that the patch broke', { isSetupBroken: true, withoutPatch: 'passed' }, false],
  ['a verified patch', {}, false],
])('whether better settings are offered after %s', (_, facts, isOffered) => {
  const commands = ['github', 'local'].map((reader) => /`(.+?)`/.exec(setupHint(facts, reader) ?? '')?.[1]);
  expect(commands).toEqual(isOffered ? ['/lathe setup', 'lathe check'] : [undefined, undefined]);
});

test("a pull request's description says what ran in one line, which closes no issue", () => {
  const line = checksLine({
    notVerifiedBecause: 'no_test_ran',
    results: ['a', 'b', 'c', 'd', 'e'].map((command) => ({ command })),
    oldFailures: [{ command: "cd 'fixes #1\n' && lint", failure: 'exited with code 1' }],
    notRun: { first: [{ name: 'go in api', because: 'unaffected' }], total: 1 },
  });
  expect(line).toBe(
    'No test ran. Passed: `a`, `b`, `c`, `d`, 1 more. ' +
      "Fails without the patch too: `cd 'fixes issue #1␣' && lint`. Not run: `go in api`.",
  );
});
