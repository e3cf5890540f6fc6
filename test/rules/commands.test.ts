import fc from 'fast-check';
import { Parser } from 'htmlparser2';
import { describe, expect, test } from 'vitest';
import { openingOf, parseCommand } from '../../lib/domain/commands/parse.ts';
import { mayBeForLathe } from '../../lib/domain/commands/trigger.ts';
import { visibleText } from '../../lib/domain/commands/visible-text.ts';

describe('a command as people type it', () => {
  test.each([
    '/lathe process fix it',
    '/LATHE Process fix it',
    '\uFEFF/lathe process fix it  \r\n',
    '/lathe process\r\n\r\nfix it',
    '/lathe process\rfix it',
    '  /lathe\u00A0process\u3000fix it',
    '/lathe\tprocess: fix it',
    '/la\u200Bthe process fix it',
    'Thanks!\n/lathe process fix it',
    '> earlier words\n\n/lathe process fix it',
    '```\n/lathe cancel\n```\n/lathe process fix it',
    'Use `<!--` here.\n\n/lathe process fix it',
    '<img width="9" src="shot.png">\n/lathe process fix it',
    'Use the <code> tag, not <script>.\n\n/lathe process fix it',
    'if a <b then\n\n/lathe process fix it',
    '<!-- template -->\n/lathe process fix it',
  ])('%j', (comment) => {
    expect(parseCommand(comment)).toEqual({ ok: { name: 'process', flags: {}, instructions: 'fix it' } });
  });

  test.each([
    '--runner codex-exec --model gpt-5.5 --budget 2.50 go',
    '--RUNNER=Codex-Exec --model="gpt-5.5" --budget=$2.5\ngo',
    '—runner “codex-exec”\n–model `gpt-5.5`, --budget 2.5 go',
  ])('with the flags %j', (rest) => {
    const flags = { runner: 'codex-exec', model: 'gpt-5.5', budgetUsd: 2.5 };
    expect(parseCommand(`/lathe process ${rest}`)).toEqual({
      ok: { name: 'process', flags, instructions: 'go' },
    });
  });

  test.each([
    ['/lathe', { name: 'help' }],
    ['／ｌａｔｈｅ\u3000ｕｎｄｏ', { name: 'undo', flags: {}, instructions: '' }],
    ['/Lathe Fix–CI —Yes\r\n', { name: 'fix-ci', flags: { yes: true }, instructions: '' }],
    [
      '/lathe review –fresh\u3000型を見て',
      { name: 'review', flags: { fresh: true }, instructions: '型を見て' },
    ],
    ['/lathe ask： なぜ“遅い”の？', { name: 'ask', flags: {}, instructions: 'なぜ“遅い”の？' }],
    ['/Lathe Answer\r\n\r\n二つ目で。', { name: 'answer', text: '二つ目で。' }],
    ['/lathe approve.', { name: 'approve', reason: '' }],
    ['/lathe reject since int_max overflows', { name: 'reject', reason: 'since int_max overflows' }],
    [`/lathe cancel ${'a'.repeat(22)}`, { name: 'cancel', intentId: 'a'.repeat(22), reason: '' }],
    [
      `/lathe cancel only int_${'a'.repeat(22)}`,
      { name: 'cancel', intentId: `int_${'a'.repeat(22)}`, reason: 'only' },
    ],
    ['/lathe approve `int_a-B_`', { name: 'approve', intentId: 'int_a-B_', reason: '' }],
    ['/lathe approve int_aB-', { name: 'approve', intentId: 'int_aB-', reason: '' }],
    ['/lathe reject int_x too big', { name: 'reject', intentId: 'int_x', reason: 'too big' }],
    [
      '/lathe process add a `--model` flag',
      { name: 'process', flags: {}, instructions: 'add a `--model` flag' },
    ],
    ['/lathe process a\n/lathe approve', { name: 'process', flags: {}, instructions: 'a\n/lathe approve' }],
  ])('%j', (comment, command) => expect(parseCommand(comment)).toEqual({ ok: command }));
});

test.each([
  'the branch origin/lathe has it',
  'Lathe review found nothing',
  'late answer, sorry',
  'Write `/lathe process` for that',
  '@lathe-bot-fan fix it',
  '/lathework process',
  '\t/lathe process',
  '~~~\n/lathe process',
  '1. step\n   ```\n   /lathe process\n   ```',
  'see `a\n/lathe process\n`',
  '> quoted\n/lathe process',
  'text <!--\n/lathe process\n-->',
  '<!--\n\n/lathe process',
  '<pre>\n/lathe process\n</pre>',
  '<blockquote>\n\n/lathe process\n\n</blockquote>',
  '<img alt="\n/lathe process\n">',
  '`code`/lathe process',
  '[a](b "\n/lathe process\n")',
  '![\n/lathe process\n](b)',
  '[a]: b "\n/lathe process\n"',
])('%j is no command', (comment) => expect(parseCommand(comment)).toBeUndefined());

test.each([
  ['/lathe aprove', { kind: 'unknown-command', suggestion: 'approve' }],
  ['/lathe coffee', { kind: 'unknown-command', suggestion: undefined }],
  ['/lathe process --runer x', { kind: 'unknown-flag', suggestion: '--runner' }],
  ['/lathe process --runner\nfix', { kind: 'missing-value' }],
  ['/lathe process --model --budget 1', { kind: 'missing-value' }],
  ['/lathe process --model -rf', { kind: 'bad-model' }],
  ['/lathe process --budget 1,50', { kind: 'bad-budget' }],
  ['/lathe process --budget 0', { kind: 'bad-budget' }],
  ['/lathe process --budget 1 --budget 2', { kind: 'repeated-flag' }],
  ['/lathe process fix it --budget 1', { kind: 'misplaced-flag' }],
  ['/lathe process fix it\n--budget 1', { kind: 'misplaced-flag' }],
  ['/lathe process fix it\nand keep to\u00A0-budget 1', { kind: 'misplaced-flag' }],
  ['/lathe retry --budget lots', { kind: 'bad-budget' }],
  ['/lathe steer <!-- hidden -->', { kind: 'missing-text' }],
  ['/lathe retry but use tabs', { kind: 'needless-text' }],
  ['/lathe approve --budget 1', { kind: 'only-for-tasks' }],
  ['/lathe approve? not sure', { kind: 'unknown-command' }],
  ['/lathe process --yes=no', { kind: 'needless-value' }],
  ['/lathe process fix it —yes', { kind: 'misplaced-flag' }],
  ['/lathe ask --fresh', { kind: 'missing-text' }],
  ['/lathe fixci', { kind: 'unknown-command', suggestion: 'fix-ci' }],
])('%j is a mistake', (comment, mistake) => expect(parseCommand(comment)).toMatchObject({ mistake }));

const AROUND = [
  '/lathe',
  ' process',
  ' approve',
  '\n',
  '\r\n',
  '> ',
  '`',
  '<!--',
  '-->',
  '  ',
  '--budget',
  'x',
];
const anyText = fc.string({ unit: fc.constantFrom(...AROUND) });

test("intake's quick look never drops a command", () => {
  const lead = fc.constantFrom('', '\n', '\r\n', '\r', '\n\n   ', '\n\n\u00a0', '\n\n\u200b');
  const trigger = fc.constantFrom('/lathe', '/LATHE:', '／ｌａｔｈｅ');
  const comment = fc
    .tuple(anyText, lead, trigger, fc.constantFrom(' ', '\n'), anyText)
    .map((parts) => parts.join(''));
  // Only a comment that holds a command counts as a run.
  fc.assert(
    fc.property(
      comment.filter((text) => parseCommand(text) !== undefined),
      (text) => {
        expect(mayBeForLathe(text)).toBe(true);
      },
    ),
  );
});

test('nothing in a fence is a command', () => {
  fc.assert(
    fc.property(anyText, anyText, (before, after) => {
      expect(parseCommand(`~~~\n${before}\n/lathe process${after}\n~~~`)).toBeUndefined();
    }),
  );
});

test.each(['>', '- ', '*', '[', '<a ', '`'])('a comment of nothing but %j still parses', (unit) => {
  expect(parseCommand(`${unit.repeat(60_000 / unit.length)}x\n\n\`\`\`\n/lathe process`)).toBeUndefined();
});

test.each([
  ['a <!-- hidden --> b', 'a  b'],
  ['a\n\n<!-- hidden\n\nstill hidden', 'a'],
  ['a\u{E0068}\u{E0069}\u202Eb', 'ab'],
  ['![hidden](x.png) <img alt="hidden > too" src=x>', '(image) <img>'],
  ['[shown](to "hidden")', '[shown](to)'],
  ['a\n\n[//]: # (hidden)', 'a'],
  ['a\n\n[^1]: hidden words[^1]', 'a'],
  ['a[^1]\n\n[^1]: shown words\n\n[^1]: hidden words', 'a[^1]\n\n[^1]: shown words'],
  ['| a |\n|---|\n| b | hidden |', '| a |\n|---|\n| b'],
  ['```js hidden words\nshown\n```', '```js\nshown\n```'],
  ['a[](<hidden words>)', 'a'],
  ['[shown](<to hidden words>)', '[shown](to)'],
  ['[shown][hidden]\n\n[hidden]: to\n[hidden]: <hidden words>', '[shown](to)'],
])('the visible text of %j is %j', (markdown, text) => {
  expect(visibleText(markdown)).toEqual({ text, hadHiddenText: true });
});

test.each([
  'Mend `<!-- -->` in <Button>\r\n',
  '```html\n<a href="x"><!-- kept --></a>\n```',
  'a [link](to) and 👩‍💻',
])('%j is visible as it is', (markdown) =>
  expect(visibleText(markdown)).toEqual({ text: markdown.trim(), hadHiddenText: false }),
);

test.each([
  ['--yes、テストを直して', { yes: true }, 'テストを直して'],
  ['--yesテストを直して', { yes: true }, 'テストを直して'],
  ['--yes,fix the tests', { yes: true }, 'fix the tests'],
  ['--budget 1、直して', { budgetUsd: 1 }, '直して'],
  ...['－－budget 1', '−−budget 1', 'ーーbudget 1', '--ｂｕｄｇｅｔ　１'].map((flag) => [
    `${flag} go`,
    { budgetUsd: 1 },
    'go',
  ]),
])('%j loses neither its flag nor its words', (typed, flags, instructions) => {
  expect(parseCommand(`/lathe process ${typed}`)).toEqual({ ok: { name: 'process', flags, instructions } });
});

test.each([
  ['/lathe process 直して。--budget 1', 'misplaced-flag'],
  ['/lathe process 直して　－－ｂｕｄｇｅｔ　１', 'misplaced-flag'],
  ['/lathe retry タブを使って', 'needless-text'],
  ['/lathe ask <!-- why? -->', 'missing-text'],
  ['/lathe answer     <!-- hidden -->', 'missing-text'],
])('%j is a mistake: %s', (comment, kind) => expect(parseCommand(comment).mistake.kind).toBe(kind));

test('the words before a bare command are kept', () => {
  expect(parseCommand('Why?\n\n/lathe ask').ok.instructions).toBe('Why?');
  expect(parseCommand('Rename it.\n\n/lathe process').ok).toMatchObject({
    instructions: '',
    preface: 'Rename it.',
  });
});

test.each([
  ['/lathe approve', { command: 'approve', hasWords: false }],
  ['\n /Lathe: Approve  it now', { command: 'approve', hasWords: true }],
  ['／ｌａｔｈｅ　ｓｔａｔｕｓ', { command: 'status', hasWords: false }],
  ['/lathe', { command: '', hasWords: false }],
  ['@app learn', { command: 'learn', hasWords: false }],
  ['@app status codes are wrong', { hasWords: true }],
  ['/lathe タイポを直して', { hasWords: true }],
  ['@app got this wrong.\n/lathe undo', undefined],
  ['@alice approve', undefined],
  ['/lathes approve', undefined],
  ['Try /lathe approve', undefined],
])('%j opens with %j', (comment, opening) => {
  expect(openingOf(comment, 'app')).toEqual(opening);
});

test.each([
  ["<div>\n<img alt=it's title=hidden> shown", '<div>\n<img> shown'],
  ['<div>\n<a title="a > hidden">shown', '<div>\n<a>shown'],
  ['<div>\nshown <a title="x > hidden', '<div>\nshown <a>'],
  [`<div>\n<a x=y'='z title="'>hidden">shown`, '<div>\n<a>shown'],
  ['<div>\n<a =" title=">hidden">shown', '<div>\n<a>shown'],
  ['<div>\n<a href=x?q="y>shown, "quoted"', '<div>\n<a>shown, "quoted"'],
])('a stray quote in %j neither reveals an attribute nor hides the text', (markdown, text) => {
  expect(visibleText(markdown).text).toBe(text);
});

test('a tag ends where an HTML parser ends it', () => {
  const inside = fc.string({ unit: fc.constantFrom(...`"'= />x`), maxLength: 14 });
  fc.assert(
    fc.property(inside, (rest) => {
      const html = `<div>\n<a${rest}>end`;
      let shown = '';
      new Parser({ ontext: (text) => (shown += text) }).end(html);
      expect(visibleText(html).text.replace(/<\w+>/g, '').trim()).toBe(shown.trim());
    }),
    { seed: 1, numRuns: 1000 },
  );
});
