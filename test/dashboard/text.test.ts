import { expect, test } from 'vitest';
import { spelledOut } from '../../app/dashboard/text/characters.ts';
import { linesPerFile, parseDiff } from '../../app/dashboard/text/diff.ts';
import { toneOfEnding } from '../../app/dashboard/text/outcome.ts';
import { isWebUrl, localPath } from '../../app/dashboard/text/urls.ts';

test('characters that hide or reorder text are named, and ordinary text is left alone', () => {
  expect(spelledOut('a\u202Eb\u200B\0c\rd\u{E0041}\u3164')).toBe(
    'a[U+202E]b[U+200B U+0000]c[U+000D]d[U+E0041 U+3164]',
  );
  const ordinary = 'naïve 日本語 שלום\t⚠️ 👩🏽‍💻\r\n';
  expect(spelledOut(ordinary)).toBe(ordinary);
});

test('a diff keeps lines that look like headers, and those that no hunk holds', () => {
  const files = parseDiff(`diff --git a/a b.sql b/a b.sql
index 1111111..2222222 100644
--- a/a b.sql
+++ b/a b.sql
@@ -4,2 +4,2 @@
 kept
--- a comment
+++ b/another
\\ No newline at end of file
diff --git a/run b/run
old mode 100644
new mode 100755
`);
  expect(files).toMatchObject([
    {
      name: 'a b.sql',
      lines: [
        { kind: 'note' },
        { kind: 'context', before: 4, after: 4 },
        { kind: 'removed', text: '--- a comment', before: 5 },
        { kind: 'added', text: '+++ b/another', after: 5 },
        { kind: 'note' },
      ],
    },
    { name: 'run', lines: [{ text: 'old mode 100644' }, { text: 'new mode 100755' }] },
  ]);
});

test.each([
  ['100644', []],
  ['100755', ['index 1111111..2222222 100755']],
  ['120000', ['index 1111111..2222222 120000']],
])('an edit to a file of mode %s has the notes %j', (mode, notes) => {
  const [{ lines }] = parseDiff(`diff --git a/a b/a\nindex 1111111..2222222 ${mode}\n--- a/a\n+++ b/a`);
  expect(lines.map(({ text }) => text)).toEqual(notes);
});

test('a rename is headed by both names, and a quoted path by one', () => {
  const files = parseDiff(`diff --git a/a.txt b/b b.txt
similarity index 100%
rename from a.txt
rename to b b.txt
diff --git "a/tab\\t" "b/tab\\t"`);
  expect(files.map(({ name }) => name)).toEqual(['a.txt → b b.txt', '"tab\\t"']);
});

test('a diff is folded only when the whole is too long, and short files do not crowd out a long one', () => {
  const share = (...lengths) =>
    linesPerFile(
      lengths.map((length) => ({ lines: Array(length) })),
      1500,
    );
  const short = Array(60).fill(3);
  expect([share(1320, ...short), share(5000, ...short), share(900, 900)]).toEqual([Infinity, 1320, 750]);
});

test('a run that succeeded gets no tick if its checks failed, or its patch is risky', () => {
  const tone = (verification, holds = []) =>
    toneOfEnding({ status: 'succeeded', outcome: { verification }, holds });
  expect([tone('passed'), tone('failed'), tone('not_verified', [{}])]).toEqual([
    'good',
    'waiting',
    'waiting',
  ]);
});

test('login leads on to local paths alone, and only web addresses are links', () => {
  const after = (next) => localPath(next, 'https://lathe.example');
  expect(after('/runs?status=failed')).toBe('/runs?status=failed');
  const others = [
    null,
    'https://a.example',
    '//a.example',
    '/\\a.example',
    '/\t/a.example',
    '/.//a.example',
    '//',
    '/login',
  ];
  expect(others.map(after)).toEqual(others.map(() => '/'));
  expect(
    ['https://a.example', 'javascript:alert(1)', 'data:text/html,a', '//a.example'].filter(isWebUrl),
  ).toEqual(['https://a.example']);
});
