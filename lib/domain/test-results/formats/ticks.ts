import type { TestResult } from '../results.ts';
import { type Format, MAX_DEPTH, MAX_TESTS, nodeTest } from './format.ts';

/** Build tools print ticks too, so a list counts only once its runner's summary has come. */
function pendingTests(): { add(test: TestResult): void; take(): TestResult[] } {
  const tests: TestResult[] = [];
  return {
    add: (test) => void (tests.length < MAX_TESTS && tests.push(test)),
    take: () => tests.splice(0),
  };
}

const NODE_LINE = /^( *)([▶✔✖﹣⚠]) (.*)/;
const NODE_END = / \([\d.]+ms\)( # .*)?$| # (SKIP|TODO)$/;

/** The `spec` reporter of Node's runner. */
export const nodeSpec: Format = (findings) => {
  const pending = pendingTests();
  const open: string[] = [];
  let isRepeat = false;
  return (line) => {
    // The failures are listed once more after the summary, each under its place.
    const wasRepeat = isRepeat;
    isRepeat = line.startsWith('test at ');
    const [, total] = /^ℹ tests (\d+)$/.exec(line) ?? [];
    if (total) {
      findings.addTotal(0);
      // A suite that holds nothing is ticked like a test.
      for (const test of pending.take()) if (total !== '0') findings.add(nodeTest(test));
    }
    const [, indent, mark, text = ''] = NODE_LINE.exec(line) ?? [];
    if (indent === undefined || wasRepeat) return;
    const depth = Math.min(Math.floor(indent.length / 2), MAX_DEPTH);
    const end = NODE_END.exec(text);
    const name = text.slice(0, end?.index);
    const closes = open[depth] === name;
    open.length = depth;
    if (!end && mark === '▶') open.push(name);
    if (!end || closes) return;
    const status = end[1] || end[2] ? 'skipped' : mark === '✖' ? 'failed' : 'passed';
    pending.add({ suites: open.filter(Boolean), name, status });
  };
};

const MOCHA_LINE = /^( {2,})(?:([✔✓]|-|\d+\)) )?(\S.*)/;

/** Mocha's `spec` reporter. */
export const mocha: Format = (findings) => {
  const pending = pendingTests();
  const open: string[] = [];
  return (line) => {
    if (/^ {2}\d+ passing \(/.test(line)) {
      for (const test of pending.take()) findings.add(test);
      return;
    }
    const [, indent, mark, text = ''] = MOCHA_LINE.exec(line) ?? [];
    if (!indent) return;
    open.length = Math.min(Math.floor(indent.length / 2) - 1, MAX_DEPTH);
    const name = text.replace(/ \(\d+ms\)$/, '');
    const status = mark === '-' ? 'skipped' : mark?.endsWith(')') ? 'failed' : 'passed';
    if (!mark) open.push(name);
    // A hook that fails is numbered like a test.
    else if (!/^"(before|after) (all|each)" hook/.test(name))
      pending.add({ suites: open.filter(Boolean), name, status });
  };
};

const AVA_LINE = /^ {2}(✔|✘ \[fail\]:|- \[(?:skip|todo)\]) (.*)/;

/** AVA follows the title of a failed test with the error, and gives it alone further down. */
export const ava: Format = (findings) => {
  const pending = pendingTests();
  let failed: TestResult[] = [];
  return (line) => {
    const [, mark, text] = AVA_LINE.exec(line) ?? [];
    if (mark && text) {
      const title = text.replace(/ \([\d.]+m?s\)$/, '').replace(/^\[expected fail\] /, '');
      const status = mark === '✔' ? 'passed' : mark.startsWith('-') ? 'skipped' : 'failed';
      const test: TestResult = { suites: [], name: title, status };
      if (status === 'failed' && failed.length < 100) failed.push(test);
      pending.add(test);
    } else if (/^ {2}\d+ tests? (passed|failed)$/.test(line)) {
      for (const { name, status } of pending.take()) {
        const suites = name.split(' › ');
        findings.add({ name: suites.pop() ?? '', suites, status });
      }
      failed = [];
    } else if (/^ {2}\S/.test(line)) {
      const test = failed.find(({ name }) => `${name} `.startsWith(`${line.trim()} `));
      if (test) test.name = line.trim();
      failed = failed.filter((each) => each !== test);
    }
  };
};
