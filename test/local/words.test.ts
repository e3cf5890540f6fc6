import { expect, test } from 'vitest';
import { inFull, parseWords } from '../../app/cli/local/words.ts';

const PR = { type: 'pr', number: 12 };
const URL = 'https://github.com/acme/app/pull/12/files#diff-1';

test.each(
  [
    ...[
      ['pr', '12'],
      ['process', 'pr', '12'],
      ['PR', '#12'],
      ['ｐｒ', '１２'],
      ['pr\u300012'],
      ['pr 12'],
      ['pr-12'],
      ['pr#12\r'],
    ],
  ].map((words) => [words]),
)('%j is pull request 12', (words) => {
  expect(parseWords(words)).toEqual({ mode: 'process', on: PR, instructions: '' });
});

test.each([
  [
    ['plan', 'issue', '7', 'Be brief'],
    { mode: 'plan', on: { type: 'issue', number: 7 }, instructions: 'Be brief' },
  ],
  [['plan pr 12'], { mode: 'plan', on: PR, instructions: '' }],
  [[URL], { mode: 'process', on: { ...PR, url: URL }, instructions: '' }],
  [['plan the migration'], { mode: 'process', instructions: 'plan the migration' }],
  [['plan', 'pr 12 is wrong about Ａ'], { mode: 'plan', instructions: 'pr 12 is wrong about Ａ' }],
  [[`Read ${URL}`], { mode: 'process', instructions: `Read ${URL}` }],
  [['Add a --model flag'], { mode: 'process', instructions: 'Add a --model flag' }],
])('%j', (words, wish) => {
  expect(parseWords(words)).toEqual(wish);
});

test.each([
  [[], /Say what to work on/],
  [['plan', ' '], /Say what to work on/],
  [['12'], /`pr 12` or `issue 12`/],
  [['help'], /one word is too few/],
  [['pr', '12', 'plan'], /one word is too few/],
  [['pr', '0'], /Give its number/],
  [['pr', '12', '13'], /one pull request or issue/],
  [['issues', '12'], /in quotes/],
  [['mend', 'the', 'test'], /in quotes/],
  [['pr', '12', '—fresh'], /Write --fresh with two plain hyphens/],
  [['pr', '12', 'ーーbudget=1'], /Write --budget/],
])('%j is refused', (words, cause) => {
  expect(() => parseWords(words)).toThrow(cause);
});

test('after `plan` or `process`, a bare number is a pull request', () => {
  for (const words of [['12'], ['#12'], ['pr', '12']])
    expect(parseWords(inFull('plan', words))).toEqual({ mode: 'plan', on: PR, instructions: '' });
});
