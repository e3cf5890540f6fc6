import type { Format } from './format.ts';

/** Summaries in which the numbers before "passed" and "failed" add up to the tests that ran. */
const PASSED_AND_FAILED = [
  /^Tests: +\d.* total$/, // Jest
  /^ +Tests {2}(\d.*\(\d+\)|no tests)$/, // Vitest
  /^(=+ )?(\d+ \w+(, \d+ \w+)*|no tests ran) in [\d.]+s\b/, // pytest
  /^test result: \w+\. \d+ passed/, // cargo
  /^ {2}\d+ (passing \(|failing$)/, // Mocha
  /^ {2}\d+ tests? (passed|failed)$/, // AVA
  /^ {2}\d+ (passed \(|failed$)/, // Playwright
  /^ \d+ (pass|fail)$/, // Bun
  /^(ok|FAILED) \| \d+ passed/, // Deno
];

/** Summaries that give all the tests, and then those of them that did not run. */
const ALL_AND_SKIPPED = [
  /^(\d+) (?:examples?|specs?), \d+ failures?(?:, (\d+) pending)?/, // RSpec, Jasmine
  /^(\d+) runs, \d+ assertions, \d+ failures, \d+ errors, (\d+) skips/, // Minitest
  /^(?:\d+ doctests?, )?(\d+) tests?, \d+ failures?(?:, (\d+) (?:skipped|excluded))?/, // ExUnit, bats
  /^OK \((\d+) tests?, \d+ assertions?\)/, // PHPUnit
  /^Tests: (\d+), Assertions: \d+(?:.*Skipped: (\d+))?/, // PHPUnit
  /^(\d+) Tests \d+ Failures (\d+) Ignored$/, // Unity
  /^Files=\d+, Tests=(\d+),/, // prove
];

/** Lines that each give one part of the tests that ran. */
const PARTS = [
  /^\[ {2}(?:PASSED|FAILED) {2}\] (\d+) test/, // GoogleTest, cmocka
  /^(?:# (?:PASS|FAIL)|PASSED|FAILED): +(\d+)$/, // Automake, and a C project's own runner
];

/** CTest's own total includes the tests that it skipped. */
const CTEST = /^ *\d+\/\d+ Test +#\d+: .*(?:Passed|\*{3}(?:Failed|Timeout|Exception)).* sec$/;

/** Each runner's last line. With it, tests are counted even where they are not named. */
export const totals: Format = (findings) => {
  let unittestCount: number | undefined;
  return (line) => {
    if (PASSED_AND_FAILED.some((summary) => summary.test(line))) {
      findings.addTotal(sumOf(line, /\b(\d+) (?:tests? )?(?:pass|fail)/g));
    }
    const [, all, skipped = 0] = ALL_AND_SKIPPED.map((summary) => summary.exec(line)).find(Boolean) ?? [];
    if (all) findings.addTotal(Number(all) - Number(skipped));
    const [, part] = PARTS.map((summary) => summary.exec(line)).find(Boolean) ?? [];
    if (part) findings.addTotal(Number(part));
    if (CTEST.test(line)) findings.addTotal(1);

    if (unittestCount !== undefined && /^(OK|FAILED|NO TESTS RAN)\b/.test(line)) {
      findings.addTotal(unittestCount - sumOf(line, /(?:skipped|expected failures)=(\d+)/g));
    }
    const [, count] = /^Ran (\d+) tests? in /.exec(line) ?? [];
    if (line) unittestCount = count ? Number(count) : undefined;
  };
};

function sumOf(line: string, numbers: RegExp): number {
  return [...line.matchAll(numbers)].reduce((sum, [, number]) => sum + Number(number), 0);
}
