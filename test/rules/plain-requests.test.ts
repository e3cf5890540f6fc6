import { expect, test } from 'vitest';
import { parseCommand } from '../../lib/domain/commands/parse.ts';
import { mayBeForLathe } from '../../lib/domain/commands/trigger.ts';

/** As a comment is read: by a web process, which does not know the App's slug, and then by a worker. */
function read(comment) {
  const isKept = mayBeForLathe(comment) && mayBeForLathe(comment, 'lathe-acme');
  return isKept ? parseCommand(comment, 'lathe-acme') : undefined;
}

test.each([
  'fix the typo',
  'Add a test',
  'clean up the imports',
  'improve the message',
  'mask emails in the log',
  'preview images are blurred',
  'update the README',
  'update the PR description',
  'update this branch’s changelog',
  'check why the parser fails',
  'check this:\n- the parser',
  'checks fail on main',
  'help me fix the build',
  'status codes are wrong here',
  'タイポを直して',
])('%j is a request, after either trigger', (instructions) => {
  const request = { ok: { name: 'process', flags: {}, instructions, isPlain: true } };
  for (const trigger of ['/lathe ', '/Lathe:\r\n', '@lathe-acme ', '@Lathe-Acme, ', '@lathe-acme[bot] '])
    expect(read(trigger + instructions)).toEqual(request);
});

test.each([
  [
    '/lathe --budget 2 fix the typo',
    { name: 'process', flags: { budgetUsd: 2 }, instructions: 'fix the typo' },
  ],
  ['@lathe-acmeタイポを直して', { name: 'process', instructions: 'タイポを直して' }],
  ['Thanks!\n@lathe-acme review', { name: 'review' }],
  ['@lathe-acme ask why?', { name: 'ask', instructions: 'why?' }],
  ['@lathe-acme approve', { name: 'approve' }],
  ['@lathe-acme', { name: 'help' }],
  ['/lathe cancel the run, please', { name: 'cancel' }],
  ['/lathe reject the tests are wrong', { name: 'reject' }],
  ['/lathe help process', { name: 'help' }],
  ['/lathe Check this PR, please\r\nThanks', { name: 'check' }],
  ['/lathe check --yes the policy', { name: 'check' }],
  ['/lathe check `.github/lathe.yml`', { name: 'check' }],
  ['/lathe status please', { name: 'status' }],
  ['/lathe update this branch', { name: 'update' }],
  ['/lathe update --budget 2\r\nKeep our README', { name: 'update', instructions: 'Keep our README' }],
  ['/lathe update this branch with the latest main', { name: 'update' }],
  ['/lathe undo the last commit, please', { name: 'undo' }],
  ['@lathe-acme got this wrong.\n/lathe cancel', { name: 'cancel' }],
  ['@lathe-acme /lathe cancel wrong idea', { name: 'cancel' }],
])('%j is taken', (comment, command) => expect(read(comment)).toMatchObject({ ok: command }));

test.each([
  ['/lathe proces the review', { kind: 'unknown-command', suggestion: 'process' }],
  ['/lathe reveiw the tests', { kind: 'unknown-command', suggestion: 'review' }],
  ['@lathe-acme aprove it', { kind: 'unknown-command', suggestion: 'approve' }],
  ['/lathe chekc', { kind: 'unknown-command', suggestion: 'check' }],
  ['/lathe fix', { kind: 'unknown-command', suggestion: 'fix-ci' }],
  ['@lathe-acme thanks! 🎉', { kind: 'unknown-command' }],
  ['@lathe-acme cancel button does nothing', { kind: 'ambiguous', typed: 'cancel' }],
  ['/lathe undo the rename', { kind: 'ambiguous', typed: 'undo' }],
  ['@lathe-acme can you review this?', { kind: 'unknown-command', suggestion: 'review' }],
  ['/lathe\napprove', { kind: 'unknown-command', suggestion: 'approve' }],
  ['/lathe cancel the timer on unmount', { kind: 'ambiguous', typed: 'cancel' }],
  ['/lathe approve an order with no items', { kind: 'ambiguous', typed: 'approve' }],
  ['/lathe --budget 2', { kind: 'missing-text' }],
  ['/lathe fix the typo --budget 2', { kind: 'misplaced-flag' }],
])('%j starts nothing', (comment, mistake) => expect(read(comment)).toMatchObject({ mistake }));

test.each([
  ['Looks good. /lathe process fix the typo', 'not-at-line-start'],
  ['- /lathe process', 'not-at-line-start'],
  ['**/lathe fix the typo**', 'not-at-line-start'],
  ['いいですね。/lathe process', 'not-at-line-start'],
  ['text\u2028/lathe process', 'not-at-line-start'],
  ['Hey @lathe-acme, can you fix it?', 'not-at-line-start'],
  ['lathe process fix it', 'misspelt-trigger'],
  ['\\lathe approve', 'misspelt-trigger'],
  ['lathe check', 'misspelt-trigger'],
  ['/ lathe review', 'misspelt-trigger'],
  ['/lath process', 'misspelt-trigger'],
  ['/lathe-fix-ci', 'misspelt-trigger'],
  ['@lathe process', 'misspelt-trigger'],
  ['`/lathe process`\r\n', 'in-code'],
  ['```\n/lathe process fix it\n```', 'in-code'],
])('%j is a near miss', (comment, miss) => {
  expect(read(comment)).toEqual({ mistake: { kind: 'near-miss', miss } });
});

test.each([
  '@alice fix the typo',
  '@lathe-acme-two fix the typo',
  '@lathe-acme/team fix the typo',
  'me@lathe-acme fix the typo',
  'Thanks, @lathe-acme!',
  'lathe check passes here',
  '@lathe-acme’s patch looks right',
  "@lathe-acme[bot]'s patch looks right",
  '> @lathe-acme fix the typo\n\nI agree',
  '`@lathe-acme fix it` does that',
])('%j is not for Lathe', (comment) => expect(read(comment)).toBeUndefined());
