import type { TestResult } from '../results.ts';
import { type Format, MAX_DEPTH, nodeTest } from './format.ts';

const START = /^(TAP version \d+|1\.\.\d+)/;
const SUBTEST = /^( *)# Subtest: (.*)/;
const POINT = /^( *)(not )?ok \d+(?: -)? ?(.*)/;
const DIRECTIVE = /(?:^| )# (?:(skip|todo)|time=)/i;
const COMMENT = /^# (?!tests |pass |fail |ok$)(.+)/;
const INDENT = 4;

/** The Test Anything Protocol, as Node's runner, tap, tape and bats print it. */
export const tap: Format = (findings) => {
  let hasStarted = false;
  const subtests: string[] = [];
  /** tape heads each test's assertions with a comment. */
  let heading: string[] = [];
  /** A point is known to be a test only once its YAML block has not called it a suite. */
  let last: { test: TestResult; indent: string; isInBlock: boolean } | undefined;

  function settle(): void {
    if (last) findings.add(nodeTest(last.test));
    last = undefined;
  }

  function readBlock(line: string): boolean {
    if (!last) return false;
    const inner = `${last.indent}  `;
    if (line === `${inner}---`) last.isInBlock = true;
    if (!last.isInBlock) return false;
    if (line === `${inner}type: 'suite'`) last = undefined;
    else if (line === `${inner}...`) settle();
    return line.startsWith(inner);
  }

  return (line) => {
    if (readBlock(line)) return;
    settle();
    if (START.test(line)) {
      hasStarted = true;
      heading = [];
      findings.addTotal(0);
    }
    if (!hasStarted) return;
    const [, opening, subtest] = SUBTEST.exec(line) ?? [];
    if (opening !== undefined && subtest !== undefined) {
      subtests.length = Math.min(Math.floor(opening.length / INDENT), MAX_DEPTH);
      subtests.push(unescaped(subtest));
      return;
    }
    heading = COMMENT.exec(line)?.slice(1) ?? heading;
    const [, indent, not, description = ''] = POINT.exec(line) ?? [];
    if (indent === undefined) return;
    const directive = DIRECTIVE.exec(description);
    const test: TestResult = {
      suites: subtests.length > 0 ? subtests.slice(0, indent.length / INDENT).filter(Boolean) : heading,
      name: unescaped(description.slice(0, directive?.index)),
      status: directive?.[1] ? 'skipped' : not ? 'failed' : 'passed',
    };
    last = { test, indent, isInBlock: false };
  };
};

function unescaped(name: string): string {
  return name.replace(/\\([#\\])/g, '$1').trim();
}
