import { z } from 'zod';
import { parseJsonObject } from '../../../util/json.ts';
import type { TestResult } from '../results.ts';
import { type Format, MAX_TESTS } from './format.ts';

/** A test's own output may lack a last line break, so the marker need not start the line. */
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const PACKAGE = /^(?:ok {2}|FAIL|\? {3})\t(\S+)/;
const STATUSES: Record<string, TestResult['status']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };

const Event = z.object({ Action: z.string(), Package: z.string(), Test: z.string().optional() });

/** Lines that `go test` prints only because Lathe has asked for every test. */
export const GO_CHATTER: RegExp = /^(=== (RUN|PAUSE|CONT|NAME) | *--- (PASS|SKIP): |PASS$)/;

/** `go test -v`, which names the package after its tests. */
export const goVerbose: Format = (findings) => {
  let pending: [test: string, status: string][] = [];
  return (line) => {
    const [, status, test] = RESULT.exec(line) ?? [];
    if (status && test && pending.length < MAX_TESTS) pending.push([test, status.toLowerCase()]);
    const [, pkg] = PACKAGE.exec(line) ?? [];
    if (!pkg) return;
    const isEmpty = /\[no tests? (files|to run)\]/.test(line);
    if (isEmpty) findings.addTotal(0);
    const overall = line.startsWith('ok') ? 'passed' : 'failed';
    // It did not build, or a script has turned -v off.
    if (!isEmpty && pending.length === 0)
      findings.add({ suites: [], name: pkg, status: overall, isFile: true });
    for (const [test, status] of pending) findings.add(resultOf(pkg, test, status));
    pending = [];
  };
};

/** `go test -json`. */
export const goJson: Format = (findings) => (line) => {
  if (!line.startsWith('{"Time":') || line.includes('"Action":"output"')) return;
  const event = Event.safeParse(parseJsonObject(line)).data;
  if (!event || !Object.hasOwn(STATUSES, event.Action)) return;
  if (event.Test) findings.add(resultOf(event.Package, event.Test, event.Action));
  else findings.addTotal(0);
};

function resultOf(pkg: string, test: string, action: string): TestResult {
  const parts = test.split('/');
  return { name: parts.pop() ?? '', suites: [pkg, ...parts], status: STATUSES[action] ?? 'failed' };
}
