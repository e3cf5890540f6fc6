import fc from 'fast-check';
import { expect, test } from 'vitest';
import { logExcerpt } from '../../lib/domain/messages/text/log-excerpt.ts';

const jobLog = (...lines) =>
  `\uFEFF${lines.map((line) => `2026-01-02T03:04:05.1234567Z ${line}\r\n`).join('')}`;
const CLEAN_UP = ['Post job cleanup.', '[command]/usr/bin/git version', 'Cleaning up orphan processes'];

test('a log reads as it did on the screen, and ends with the failure', () => {
  const log = jobLog(
    ...[
      '##[group]Run npm test',
      '\x1b[36;1mnpm test\x1b[0m',
      '##[endgroup]',
      'get 1%\rget 50%\rget 100%\r\x1b[K',
    ],
    ...['', '', '', '  \x1b[31mFAIL\x1b[39m 合計\u200B\u{E0041}\x07', '##[error]Expected 2', 'but got 3'],
    ...['##[error]Process completed with exit code 1.', '##[group]Run upload', 'Uploaded', ...CLEAN_UP],
  );
  expect(logExcerpt(log, 1000).split('\n')).toEqual([
    ...['Run npm test', 'npm test', 'get 100%', '', '  FAIL 合計', '##[error]Expected 2', 'but got 3'],
    '##[error]Process completed with exit code 1.',
  ]);
});

test('the last error keeps the rest of its message, but what follows cannot crowd it out', () => {
  expect(logExcerpt(jobLog('##[error]Bad input:', '  name', ...CLEAN_UP), 1000)).toBe(
    '##[error]Bad input:\n  name',
  );
  expect(logExcerpt(jobLog('##[error]Failed', ...Array(5000).fill('noise')), 1000)).toMatch(
    /^##\[error]Failed/,
  );
});

test('a log with no error marker gives its end', () => {
  expect(logExcerpt(jobLog('##[group]Run make', 'Killed', ...CLEAN_UP), 1000)).toBe('Run make\nKilled');
  expect(logExcerpt('2 problems\n  in a.ts', 1000)).toBe('2 problems\n  in a.ts');
  expect(logExcerpt('', 1000)).toBe('');
});

test('a long log gives its last whole lines, and says so', () => {
  const log = jobLog(...Array.from({ length: 1000 }, (_, index) => `試験 ${index}`));
  expect(logExcerpt(log, 60)).toBe('[Earlier lines were left out.]\n試験 998\n試験 999');
});

test('a very long line is shortened, so that its neighbours stay', () => {
  expect(logExcerpt(jobLog('before', 'x'.repeat(500_000), 'after'), 4000)).toBe(
    `before\n${'x'.repeat(1000)}…\nafter`,
  );
});

test('no log exceeds the limit or is cut inside a character', () => {
  const piece = fc.constantFrom(
    '\n',
    '\r',
    '語',
    '😀',
    'word ',
    '\x1b[31m',
    '\x1b',
    '##[error]',
    '##[group]',
  );
  fc.assert(
    fc.property(fc.string({ unit: piece, size: 'medium' }), fc.nat(200), (log, maxBytes) => {
      const excerpt = logExcerpt(log, maxBytes);
      expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(maxBytes);
      expect(excerpt).not.toMatch(/\uFFFD|\p{Cs}|(?!\n)\p{Cc}/u);
    }),
    { seed: 1, numRuns: 500 },
  );
});
