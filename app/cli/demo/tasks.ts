import type { Step } from '../../../lib/simulator/model/index.ts';

/** An issue, a command on it, and what the agent then does. */
export interface DemoTask {
  title: string;
  body: string;
  command: string;
  shellLines: string[];
  result: { status: 'done' | 'gave_up'; summary: string };
}

export const PAST_TASKS: DemoTask[] = [
  {
    title: 'Does median change its argument?',
    body: 'I pass it an array that I use again afterwards.',
    command: '/lathe ask is the array safe?',
    shellLines: ['cat median.js'],
    result: { status: 'done', summary: 'It is safe: line 2 of median.js sorts a copy, with toSorted.' },
  },
  {
    title: 'Make the weekly report faster',
    body: 'It takes a minute.',
    command: '/lathe process --yes',
    shellLines: ['ls'],
    result: { status: 'gave_up', summary: 'This repository has no weekly report. Say where its code is.' },
  },
];

const GUARD = `  if (values.length === 0) throw new RangeError("mean needs at least one value");`;
const TEST = `import assert from "node:assert/strict";
import { test } from "node:test";
import { mean } from "./mean.js";

test("mean of nothing", () => assert.throws(() => mean([]), RangeError));`;

export const WAITING_TASK: DemoTask = {
  title: 'The mean of an empty list is NaN',
  body: 'It spreads through our sums unnoticed. An error would be better.',
  command: '/lathe process throw a RangeError for an empty list, and add a test',
  shellLines: [
    'cat mean.js',
    `{ head -n 1 mean.js; echo '${GUARD}'; tail -n +2 mean.js; } > guarded && mv guarded mean.js`,
    `echo '${TEST}' > mean.test.js`,
    'node --test',
  ],
  result: {
    status: 'done',
    summary: 'mean now throws a RangeError for an empty list, and a new test shows that.',
  },
};

export function modelScriptFor({ shellLines, result }: DemoTask): Step[] {
  return [...shellLines.map((shell) => ({ shell })), { finish: result }];
}

/** The same task as one arm of a shell `case` on the prompt, for the `command` runner. */
export function caseArmFor({ title, shellLines, result }: DemoTask): string {
  return `*'${title}'*) { ${shellLines.join('; ')}; } >&2; echo '${JSON.stringify(result)}' > .lathe/result.json;;`;
}
