import { expect, test } from 'vitest';
import { parsePolicy } from '../../lib/domain/policy/policy-file.ts';
import { describeProblem } from '../../lib/domain/policy/policy-problem.ts';

const parse = (text) => parsePolicy(Buffer.from(text), 'codex-exec');

test('a version in the policy stays as it was typed', () => {
  const { policy } = parse('tools:\r\n  node: 22\r\n  python: 3.10\r\n  go: ">=1.20"\r\n');
  expect(policy.tools).toEqual({ node: '22', python: '3.10', go: '>=1.20' });
  expect(parse('tools:\n').policy.tools).toEqual({});
});

test.each([
  ['tools: { "other::node": 22 }', /is not a program’s name/],
  ['tools: { --file: x }', /is not a program’s name/],
  ['tools: { node: "22 --channel https://example.com" }', /must be a version or a range/],
  ['tools:\n  node:\n', /must be a version or a range/],
  ['tools: [node]', /name: version/],
])('refuses %j', (text, message) => {
  expect(parse(text).problems.map(describeProblem)).toEqual([expect.stringMatching(message)]);
});
