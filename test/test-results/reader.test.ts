import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TestReader } from '../../lib/domain/test-results/reader.ts';
import { countRan, fullName } from '../../lib/domain/test-results/results.ts';
import { lineFilter } from '../../lib/task/dependencies/line-filter.ts';

/** What the real runner printed or wrote, less its stack traces. */
const recorded = (name) => readFileSync(`fixtures/test-output/${name}`, 'utf8');

function read(output, ...reports) {
  const reader = new TestReader('/workspace');
  for (const line of output.split('\n')) reader.readLine(line);
  reader.endOutput();
  for (const report of reports) reader.readReport(report);
  return reader.results();
}
const listed = (results) =>
  results.named.map((each) => `${each.status} ${fullName(each)}${each.isFile ? ' (file)' : ''}`);

const MATH = [
  'passed math › adds',
  'passed math › deep › nests',
  'failed math › divides',
  'skipped math › waits',
];
const GO = [
  'passed example.com/calc › TestAdds',
  'failed example.com/calc › TestDivides',
  'passed example.com/calc › TestDivides › by_one',
  'failed example.com/calc › TestDivides › by_zero',
  'skipped example.com/calc › TestWaits',
];

test.each([
  ['mocha.txt', MATH],
  ['node-24.txt', ['failed b.test.js (file)', ...MATH]],
  [
    'bun.txt',
    [
      'passed a.test.ts › math › adds',
      'passed a.test.ts › math › deep › nests',
      'failed a.test.ts › math › divides',
      'skipped a.test.ts › math › later',
      'skipped a.test.ts › math › waits',
      'failed b.test.ts (file)',
    ],
  ],
  ['ava.txt', ['passed adds', 'failed divides', 'skipped waits']],
  ['tape.txt', ['passed math › adds', 'failed math › divides', 'skipped math › waits']],
  ['go.txt', [...GO, 'failed example.com/calc/broken (file)']],
  ['go-json.txt', GO],
  [
    'cargo.txt',
    [
      'passed api › works',
      'passed calc › src/lib.rs › add',
      'passed calc › tests › adds',
      'failed calc › tests › divides',
      'passed calc › tests › panics',
      'skipped calc › tests › waits',
    ],
  ],
])('each test in %s is read with its result, in colour too', (file, tests) => {
  const coloured = recorded(file).replace(/^.+$/gm, '\x1b[32m$&\x1b[0m\r');
  for (const results of [read(recorded(file)), read(coloured)])
    expect([listed(results), results.unnamed]).toEqual([tests, 0]);
});

test.each([
  [
    'pytest.xml',
    [
      'failed test_broken (file)',
      'passed test_calc › test_adds',
      'failed test_calc › test_divides[0]',
      'passed test_calc › test_divides[1]',
      'skipped test_calc › test_waits',
    ],
  ],
  [
    'jest-report.txt',
    [
      'passed a.test.js › math › adds',
      'failed a.test.js › math › divides',
      'skipped a.test.js › math › waits',
      'failed b.test.js (file)',
    ],
  ],
])('each test in the report %s is read with its result', (file, tests) => {
  expect(listed(read('', recorded(file)))).toEqual(tests);
});

test.each([
  [4, recorded('jest-totals.txt')],
  [3, '      Tests  1 failed | 2 passed | 1 skipped (4)'],
  [5, '========= 5 passed, 2 skipped, 1 warning in 0.12s ========='],
  [4, 'Ran 6 tests in 0.002s\n\nOK (skipped=2)'],
  [7, '9 examples, 0 failures, 2 pending'],
  [
    2,
    '1/3 Test #1: a ....   Passed    0.01 sec\n2/3 Test #2: b ....***Failed    0.01 sec\n3/3 Test #3: c ....***Skipped   0.00 sec',
  ],
  [
    4,
    '[  PASSED  ] 3 tests.\n[  SKIPPED ] 2 tests, listed below:\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Math.Adds',
  ],
  [330, '331 Tests 1 Failures 1 Ignored '],
  [5, '# TOTAL: 6\n# PASS:  4\n# SKIP:  1\n# FAIL:  1'],
  [16, 'FAILED: brackets (at line 3)\n\nPASSED: 15\nFAILED: 1'],
  [2, 'Files=1, Tests=2,  0 wallclock secs ( 0.02 usr +  0.00 sys =  0.02 CPU)'],
  [0, 'running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out'],
  [0, '?   \texample.com/calc\t[no test files]'],
  [0, 'TAP version 13\n1..0\n# tests 0'],
  [0, '✔ an empty suite (0.1ms)\nℹ tests 0'],
])('%i tests ran, by the totals alone (%#)', (count, output) => {
  expect(read(output)).toEqual({ named: [], unnamed: count });
});

test.each(['', 'all good', '  ✓ built in 312ms\n✔ No ESLint warnings (3ms)', 'ok 200 from the server'])(
  'no runner is seen in %j',
  (output) => expect(read(output, '<html>', '{"name":"x"}')).toBeUndefined(),
);

test('a Rust example that is only compiled has not run', () => {
  const output = recorded('cargo.txt').replace(/\(line \d+\) \.\.\./, '(line 1) - compile ...');
  expect([countRan(read(recorded('cargo.txt'))), countRan(read(output))]).toEqual([5, 4]);
});

test('past the limit, tests are only counted', () => {
  expect(read(`TAP version 13\n${'ok 1 - a\n'.repeat(60_000)}`)).toEqual({ named: [], unnamed: 60_000 });
});

test('packages whose lines are mixed are read apart', () => {
  const lines = recorded('mocha.txt').split('\n');
  const mixed = lines.flatMap((line) => [`packages/a test: ${line}`, `packages/b test: ${line}`]);
  expect(listed(read(mixed.join('\n')))).toEqual(MATH.flatMap((each) => [each, each]));
});

test('a test that is both printed and reported counts once', () => {
  const report = '<testsuite><testcase classname="test" name="adds"/></testsuite>';
  expect(countRan(read('TAP version 13\nok 1 - adds', report))).toBe(1);
});

test('output is filtered by whole lines, wherever its chunks end', () => {
  const bytes = Buffer.from('é keep\ndrop\nkeep too');
  for (let cut = 0; cut <= bytes.length; cut++) {
    const filter = lineFilter((line) => line !== 'drop');
    const kept = [filter.write(bytes.subarray(0, cut)), filter.write(bytes.subarray(cut)), filter.end()];
    expect(Buffer.concat(kept).toString()).toBe('é keep\nkeep too');
  }
});
