import type { TestResult } from '../results.ts';

/** What a format's reader has found. */
export interface Findings {
  add(test: TestResult): void;
  /** A runner's own count of the tests that ran. Even 0 shows that there was a runner. */
  addTotal(count: number): void;
}

/** Takes one stream's lines in order, without colours or line ends. */
export type LineReader = (line: string) => void;

export type Format = (findings: Findings) => LineReader;

/** Any test can print anything, so what is kept of it is bounded. */
export const MAX_TESTS = 50_000;
export const MAX_DEPTH = 20;

const SCRIPT_PATH = /^\S+\.[cm]?[jt]sx?$/;

/** Node's runner names a file in place of its tests if it has none, or does not load. */
export function nodeTest(test: TestResult): TestResult {
  return test.suites.length === 0 && SCRIPT_PATH.test(test.name) ? { ...test, isFile: true } : test;
}
