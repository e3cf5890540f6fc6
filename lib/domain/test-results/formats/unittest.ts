import type { TestResult } from '../results.ts';
import { type Format, MAX_TESTS } from './format.ts';

const START = /^(\w+) \(([\w.]+)\)(?: \.\.\. |$)/;
const FAILURE = /^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)/;
const SKIPPED = /(^| \.\.\. )(skipped ['"]|expected failure$)/;
const FIXTURE = /^(setUp|tearDown)(Class|Module)$/;

/** Python's `unittest -v`. A test's output comes between its name and its result, so failures are taken from the list at the end. */
export const unittest: Format = (findings) => {
  const pending = new Map<string, TestResult>();
  let current: TestResult | undefined;
  return (line) => {
    const [, name, place] = START.exec(line) ?? [];
    if (name && place) {
      const isFile = /^unittest\.loader\./.test(place);
      const suites = isFile ? [] : place.split('.').filter((part) => part !== name);
      current = { suites, name, status: 'passed', ...(isFile && { isFile }) };
      if (!FIXTURE.test(name) && pending.size < MAX_TESTS) pending.set(`${name} ${place}`, current);
    }
    if (current && SKIPPED.test(line) && !line.startsWith(' ')) current.status = 'skipped';
    const failed = pending.get(FAILURE.exec(line)?.slice(1).join(' ') ?? '');
    if (failed) failed.status = 'failed';
    if (!/^Ran \d+ tests? in /.test(line)) return;
    for (const test of pending.values()) findings.add(test);
    pending.clear();
    current = undefined;
  };
};
