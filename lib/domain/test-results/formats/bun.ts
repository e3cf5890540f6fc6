import type { TestResult } from '../results.ts';
import { type Format, MAX_DEPTH, MAX_TESTS } from './format.ts';

const FILE = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/;
const REPEATS = /^\d+ tests (skipped|todo|failed):$/;

/** `bun test`. */
export const bun: Format = (findings) => {
  let pending: TestResult[] = [];
  let file = '';
  let isUntouched = false;
  return (line) => {
    if (/^Ran \d+ tests? across \d+ files?\./.test(line)) {
      for (const test of pending) findings.add(test);
      [pending, file] = [[], ''];
    }
    // After the last file, those that did not pass are listed once more.
    if (REPEATS.test(line)) file = '';
    const [, path] = FILE.exec(line) ?? [];
    if (path) [file, isUntouched] = [path, true];
    if (!file || pending.length >= MAX_TESTS) return;
    if (isUntouched && line === '# Unhandled error between tests')
      pending.push({ suites: [], name: file, status: 'failed', isFile: true });
    const [, mark, title = ''] = RESULT.exec(line) ?? [];
    if (!mark) return;
    isUntouched = false;
    const parts = title.split(' > ');
    const status = mark === 'pass' ? 'passed' : mark === 'fail' ? 'failed' : 'skipped';
    pending.push({ name: parts.pop() ?? '', suites: [file, ...parts.slice(0, MAX_DEPTH)], status });
  };
};
