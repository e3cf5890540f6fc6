import { expect, test } from 'vitest';
import { patternsIn } from '../../lib/domain/policy/latheignore.ts';
import { transferFilter } from '../../lib/domain/policy/transfer-filter.ts';

const CLEAN = '# Kept from the agent\nprivate/\n*.env\n!keep.env\n資料（旧）/ガイド.md\ncafé/\nmy notes/\n';
const FILTERED = [
  'private/a',
  'a/prod.env',
  '資料（旧）/ガイド.md',
  'café/a',
  'café/b'.normalize('NFD'),
  'my notes/a',
];

test.each([
  ['clean', CLEAN],
  ['with a byte order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with CR', CLEAN.replaceAll('\n', '\r')],
  ['indented', CLEAN.replace(/^/gm, '  ')],
  ['with spaces of any kind at the ends', CLEAN.replaceAll('\n', ' \t\u00A0\u3000\n')],
  ['with accents as macOS stores them', CLEAN.normalize('NFD')],
  ['with a comment in Latin-1', Buffer.concat([Buffer.from('# café\n', 'latin1'), Buffer.from(CLEAN)])],
])('a .latheignore %s filters the same paths', (_, file) => {
  const filter = transferFilter(patternsIn(Buffer.from(file)));
  expect([...FILTERED, 'keep.env', 'Private/a', 'src/a.ts'].filter(filter)).toEqual(FILTERED);
});

test("gitignore's escapes work, and a ? stands for a sign that is refused", () => {
  const filter = transferFilter(patternsIn(Buffer.from('\\#a\nb\\ \napp/\\[id\\]/\nbob?s/\n')));
  expect(['#a', 'b ', 'app/[id]/x', 'bob’s/x', 'b'].filter(filter)).toEqual([
    '#a',
    'b ',
    'app/[id]/x',
    'bob’s/x',
  ]);
});

test.each([
  [Buffer.from('café/', 'latin1'), 'is not UTF-8'],
  [Buffer.from('# a\nb/', 'utf16le'), 'is not UTF-8'],
  ['my\u00A0notes/', 'has a tab, a special space'],
  ['private\u200B/', 'has a tab, a special space'],
  ['資料／', 'has a full-width sign'],
  ['＊.env', 'has a full-width sign'],
  ['"my notes/"', 'has quotes'],
  ['“my notes/”', 'has quotes'],
  ['build–out/', 'has quotes or a long dash'],
  ['docs\\drafts', 'has a backslash'],
  ['./private', 'starts with ./'],
  ['private/ # ours', 'has a comment'],
])('the line %s, which would match nothing, is refused with its cause', (line, cause) => {
  const file = Buffer.concat([Buffer.from('*.env\n'), Buffer.from(line)]);
  expect(() => patternsIn(file)).toThrow(`Line 2 of .latheignore on the base branch ${cause}`);
});
