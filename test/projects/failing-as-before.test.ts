import { expect, test } from 'vitest';
import { failingAsBefore } from '../../lib/task/checks/failing-as-before.ts';

const ROOT = { command: 'npm test', kind: 'test', project: 'node' };
const TOOL = { command: 'cd tool && npm test', kind: 'test', project: 'node in tool', folder: 'tool' };
const runWith = (tests) => ({
  setup: { status: 'none' },
  results: [ROOT, { ...TOOL, failure: 'exited with code 1', tests }],
});

test.each([
  ['named', { named: [{ suites: [], name: 'a', status: 'failed' }], unnamed: 0 }, ['node in tool']],
  ['only counted', { named: [], unnamed: 3 }, []],
])("a side project's old failures hold nothing only if they are named: %s", (_, tests, excused) => {
  expect(failingAsBefore(runWith(tests), [runWith(tests)], ['a.js'])).toEqual(excused);
});
