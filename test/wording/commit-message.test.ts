import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { commitMessage, commitText } from '../../lib/domain/messages/commit/message.ts';
import { signOffIn } from '../../lib/domain/messages/commit/sign-off.ts';
import { PLAIN_STYLE, styleOf } from '../../lib/domain/messages/commit/style.ts';
import { givenTitle, pullTitle } from '../../lib/domain/messages/pull/title.ts';
import { lintErrors } from './commitlint.ts';

const CONVENTIONAL = styleOf(['feat(cart): add coupons', 'fix: round half up', 'Initial commit']);
const FACTS = { style: PLAIN_STYLE, instructions: '', paths: ['src/invoice.js'] };
const WRITER = { name: 'Wren Writer', email: '7+writer@users.noreply.github.com' };
const CREDITS = {
  runId: 'run_x',
  requester: 'writer',
  approver: 'maintainer',
  coAuthor: WRITER,
  signers: [],
};
const BUG = { number: '1', title: '[BUG] totals are wrong on the invoice page???' };
const SHA = 'a'.repeat(40);

function text(facts) {
  const { subject, body } = commitText({ ...FACTS, ...facts });
  return [subject, body].filter(Boolean).join('\n\n');
}

const whole = (facts, credits = {}) =>
  commitMessage(commitText({ ...FACTS, ...facts }), { ...CREDITS, ...credits });
const trailersOf = (input) =>
  execFileSync('git', ['interpret-trailers', '--parse'], { input, encoding: 'utf8' }).trim().split('\n');

describe('the style', () => {
  const LINTED = "extends: ['@commitlint/config-conventional']";
  const SQUASHED = ['fix(ui): Align the header (#3)', 'ref: Split the parser (#2)'];

  test.each([
    [['net/http: close idle connections', 'docs: mend a link', 'os: add Root'], '', 'round totals'],
    [['Add coupons', 'Round half up'], '', 'Round totals'],
    [[], '', 'Round totals'],
    [['Add coupons', 'Round half up'], LINTED, 'chore: round totals'],
    [SQUASHED, '', 'chore: Round totals'],
    [SQUASHED, LINTED, 'chore: round totals'],
    [SQUASHED, `${LINTED}, rules: { 'subject-case': [0] }`, 'chore: Round totals'],
  ])('after %j, with the config %j', (subjects, config, subject) => {
    expect(text({ style: styleOf(subjects, config), instructions: 'round totals' })).toBe(subject);
  });

  test.each([
    ['', 'ref: split', 'ref: split'],
    [LINTED, 'ref: split', 'chore: ref: split'],
    [`${LINTED}, rules: { 'type-enum': [2, 'always', ['fix', 'deps']] }`, 'deps: bump', 'deps: bump'],
  ])('with the config %j, the type of %j gives %j', (config, written, subject) => {
    expect(text({ style: styleOf(SQUASHED, config), written })).toBe(subject);
  });

  test('a package is kept as a scope only if the history has it, since it could be a team', () => {
    const style = styleOf(['fix(@acme/core): round', 'feat: add coupons']);
    expect(text({ style, written: 'fix(@acme/core): split for @mona' })).toBe(
      'fix(@acme/core): split for `@mona`',
    );
    expect(text({ style, written: 'fix(@acme/all): round' })).toBe('fix(`@acme/all`): round');
  });
});

describe("the agent's message", () => {
  const LONG =
    'Each line was rounded before the sum was taken, so that an invoice of many lines lost cents. ';

  test.each([
    ['a long paragraph', `fix(invoice): round once\n\n${LONG.repeat(5)}`],
    ['no blank line, and CRLF', `fix: round once\r\n${LONG}\r\n`],
    ['an address', `fix: round once\n\n${LONG}See https://example.com/${'a/'.repeat(80)} for why.`],
    ['a long word', `fix: round once\n\n${'0123456789'.repeat(30)}`],
    ['a script without spaces', `fix: 合計を丸める\n\n${'合計😀を一度だけ丸める。'.repeat(30)}`],
    ['a list', `feat: add coupons\n\n- ${LONG.repeat(2)}\n- short\n\n\t${LONG.repeat(2)}`],
    ['a breaking change', `feat!: return cents\n\nWhy.\nBREAKING CHANGE: ${LONG.repeat(3)}`],
    ['footers', 'fix: round once\n\nWhy.\nRefs: #12\nChangelog: fixed'],
    ['a long subject', `fix: ${LONG.toLowerCase().repeat(2)}`],
    ['a capital and a full stop', 'Fix: Round once.'],
    ['a name first', 'fix(api): GitHub sends cents'],
    ['no type', 'Round the total once'],
    ['a fence', '```\nfix: round once\n```'],
    ['nothing but a trailer', 'Signed-off-by: A <a@example.com>'],
  ])('with %s, passes commitlint without a warning', async (_, written) => {
    const coAuthor = { ...WRITER, name: 'N'.repeat(90) };
    const message = whole({ style: CONVENTIONAL, written }, { coAuthor, signers: [WRITER] });
    expect(await lintErrors(message, { strict: true })).toEqual([]);
    expect(message.isWellFormed()).toBe(true);
  });

  test('is kept as it is written when nothing is wrong with it', () => {
    const written = `invoice: Round once\n\n${LONG.trim()}\nA second line.\n\n    sum(lines)  // aligned\n\nRefs: #12`;
    expect(text({ written })).toBe(written);
  });

  test('is wrapped at 72, under its bullet, and never into a comment or a breaking change', () => {
    const filler = 'word '.repeat(14);
    expect(text({ written: `S\n\n- ${filler}more\n\n${filler}breaking change: none\n\n${filler}#12` })).toBe(
      `S\n\n- ${filler.trim()}\n  more\n\n${filler.slice(5).trim()}\nword breaking change: none\n\n${filler.slice(5).trim()}\nword #12`,
    );
  });

  test("git reads its footers and Lathe's as one block, whatever stands above them", () => {
    const message = whole(
      { written: 'Round once\n\nA: b\n---\ndiff --git a b\n\nRefs: #12' },
      { signers: [WRITER] },
    );
    expect(trailersOf(message).map((line) => line.split(':')[0])).toEqual([
      ...['Refs', 'Requested-by', 'Approved-by', 'Lathe-Run', 'Co-authored-by', 'Signed-off-by'],
    ]);
  });

  test.each([
    [
      'It fixes #12, CLOSED: acme/x#3, resolves GH-4',
      'It fixes issue #12, CLOSED: issue acme/x#3, resolves issue GH-4',
    ],
    ['This fix:#12', 'This fix: issue #12'],
    ['It closes https://github.com/acme/x/issues/9', 'It closes issue https://github.com/acme/x/issues/9'],
    ['It **fixes** `#12`', 'It **fixes** issue `#12`'],
    ['This fixes\n\nacme/x#3 too', 'This fixes\n\nissue acme/x#3 too'],
    ['It fi\u200Bxes\u00A0#12', 'It fixes\u00A0issue #12'],
    ['Closes: #12\nFixes #1\nFixes #10', 'Refs: #12\nFixes #1\nRefs: #10'],
    ['Refs: #12, a prefix #3, fixtures/a#3, fix https://example.com/docs', undefined],
    [
      '[skip ci] [CI-Skip] [no ci] [actions skip] [skip\nazp]',
      '(skip ci) (CI-Skip) (no ci) (actions skip) (skip\nazp)',
    ],
    ['[CF-Pages-Skip] ***NO_CI*** [skipci]', '(CF-Pages-Skip) (NO_CI) (skipci)'],
    ['rows[skip] and [skipped] stay', undefined],
    ['Thanks @mona, @acme/team.', 'Thanks `@mona`, `@acme/team`.'],
    ['    @Injectable() class A', '    `@Injectable()` class A'],
    ['Run `npm i @types/node@20` as a@example.com', undefined],
    ['A stray ` and @mona', "A stray ' and `@mona`"],
    ['It is Signed-off-by: A <a@example.com>', 'It is Signed-off-by A <a@example.com>'],
    ['A\u0007\u202Eb\u2028c', 'Ab c'],
  ])('%j in a body becomes %j', (body, inert = body) => {
    expect(text({ written: `Round once\n\n${body}`, issue: BUG })).toBe(`Round once\n\n${inert}`);
  });

  test.each([
    ['fix: #12', 'fix: issue #12'],
    ['fixup! Round once', 'Round once'],
    ['A small fix\n\n#12 showed it', 'A small fix\n\nissue #12 showed it'],
  ])('%j becomes %j', (written, inert) => expect(text({ written })).toBe(inert));

  test('loses the trailers that vouch for anyone or command a tool, and they are named', () => {
    const forged = [
      'Signed-off-by',
      'CO-AUTHORED-BY',
      'Reviewed-by',
      'Patch-approved-by',
      'Lathe-Run',
      'skip-checks',
    ];
    const written = `Round once\n\n${forged.map((name) => ` ${name} : x`).join('\n')}\nChangelog: fixed`;
    expect(commitText({ ...FACTS, written })).toEqual({
      subject: 'Round once',
      body: 'Changelog: fixed',
      leftOut: forged,
    });
  });

  test('whatever it says, it passes commitlint and does nothing', async () => {
    const pieces = [
      ...[
        'fixes',
        'Fix',
        'close:',
        '#12',
        'GH-3',
        'a/b#4',
        '@mona',
        '`',
        '[skip',
        'ci]',
        'Signed-off-by',
        ':',
        '.',
      ],
      ...[
        ' ',
        ' ',
        ' ',
        '\n',
        '\n\n',
        '\t',
        '- ',
        'feat: ',
        'API',
        'word '.repeat(13),
        'x'.repeat(70),
        '\u200B',
      ],
    ];
    const texts = fc
      .array(fc.constantFrom(...pieces), { maxLength: 25, size: 'max' })
      .map((all) => all.join(''));
    const holds = async (words, isAgents) => {
      const facts = { style: CONVENTIONAL, ...(isAgents ? { written: words } : { instructions: words }) };
      const said = text(facts);
      expect(await lintErrors(whole(facts))).toEqual([]);
      expect(said).not.toMatch(
        /\b(fix(es)?|close):?\s+(a\/b#4|#12|GH-3)|\[skip\s+ci\]|^\s*signed-off-by\s*:/im,
      );
      expect(said.replace(/`[^`\n]+`/g, '')).not.toMatch(/(?<![\w`])@mona/);
    };
    const numRuns = Number(process.env.PROPERTY_RUNS ?? 200);
    await fc.assert(fc.asyncProperty(texts, fc.boolean(), holds), { seed: 1, numRuns });
  });
});

describe("Lathe's own message", () => {
  const asked = (instructions, more = {}) => ({ instructions, ...more });
  const titled = (title) => ({ issue: { number: '1', title } });
  const reverts = { sha: SHA, subject: 'fix: round once', isMerge: false };

  test.each([
    [
      { issue: BUG },
      'Resolve "totals are wrong on the invoice page"',
      'fix: totals are wrong on the invoice page',
    ],
    [titled('🚀 Feature request: add CSV export'), 'Add CSV export', 'feat: add CSV export'],
    [titled('LOGIN IS BROKEN!!!'), 'Resolve "login is broken"', 'fix: login is broken'],
    [titled('#7 [skip ci] @mona'), 'Resolve "#7 (skip ci) `@mona`"', 'fix: issue #7 (skip ci) `@mona`'],
    [asked('please fix the typo. It is in line 3\nand more'), 'Fix the typo', 'fix: fix the typo'],
    [asked('```\nconst x\n```\nreword this', { paths: ['README.md'] }), 'Reword this', 'docs: reword this'],
    [asked('getUser is broken'), 'getUser is broken', 'chore: getUser is broken'],
    [asked('Signed-off-by: A <a@example.com>'), 'Update invoice.js', 'chore: update invoice.js'],
    [
      { isForChecks: true, paths: ['a/b.js', 'c.js'] },
      'Fix CI failures in b.js and c.js',
      'fix: fix CI failures in b.js and c.js',
    ],
    [{ reverts }, 'Revert "fix: round once"', 'revert: fix: round once'],
    [{ merge: { branch: 'main', into: 'a' } }, "Merge branch 'main' into a", "Merge branch 'main' into a"],
  ])('for %j is %j or %j', async (facts, plain, conventional) => {
    expect(commitText({ ...FACTS, ...facts }).subject).toBe(plain);
    expect(commitText({ ...FACTS, ...facts, style: CONVENTIONAL }).subject).toBe(conventional);
    expect(await lintErrors(whole({ ...facts, style: CONVENTIONAL }), { strict: true })).toEqual([]);
  });

  test('keeps the rest of a subject that is cut, what is reverted, and what the agent says of a merge', () => {
    const long = `Round ${'the total '.repeat(8)}once`;
    expect(text({ instructions: long }).replaceAll('\n', ' ')).toBe(
      `Round ${'the total '.repeat(6)}the…  ${long}`,
    );
    expect(text({ reverts })).toContain(`\n\nThis reverts commit ${SHA}.`);
    expect(text({ merge: { branch: 'main', into: 'a' }, written: 'Keep both rates\n\nWhy.' })).toBe(
      "Merge branch 'main' into a\n\nKeep both rates\n\nWhy.",
    );
  });
});

test('a title is one line that does nothing when a squash merge makes it a subject', async () => {
  const facts = { ...FACTS, style: CONVENTIONAL, issue: BUG, written: 'fix: round once\n\nWhy.' };
  expect(pullTitle('Fix totals,\ncloses #2 [skip ci] @mona', facts)).toBe(
    'fix: fix totals, closes issue #2 (skip ci) `@mona`',
  );
  expect([pullTitle(undefined, facts), pullTitle('???', facts)]).toEqual([
    'fix: round once',
    'fix: round once',
  ]);
  expect(await lintErrors(`${pullTitle(`fix: ${'long '.repeat(40)}`, facts)} (#12345)`)).toEqual([]);
  expect(givenTitle('[JIRA-1] my Title. Fixes #2')).toBe('[JIRA-1] my Title. Fixes issue #2');
});

test.each([
  ['Signed-off-by: Wren Writer <wren@example.com>', 'Wren Writer', false],
  ['  signed-off-by:  WRITER  <wren@example.com>  ', 'WRITER', false],
  ['Signed-off-by: W. Writer <writer@users.noreply.github.com>', 'W. Writer', false],
  ['Signed-off-by: Mona <mona@example.com>\nSigned-off-by: writer <w@example.com>', 'writer', true],
  ['Signed-off-by: Wren Writer <9+mona@users.noreply.github.com>', undefined, true],
  ['and Signed-off-by: Wren Writer <wren@example.com>', undefined, true],
  ['> Signed-off-by: Wren Writer <wren@example.com>', undefined, false],
  ['```\nSigned-off-by: Wren Writer <wren@example.com>\n```', undefined, false],
])('in a request, %j signs as %j', (lines, name, hasOthers) => {
  const found = signOffIn(`fix it\n${lines}`, { ...WRITER, login: 'writer' });
  expect([found.own?.name, found.hasOthers]).toEqual([name, hasOthers]);
});
