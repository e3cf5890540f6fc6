import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isListedBot } from '../../lib/domain/context/bots.ts';
import { FailedSteps } from '../../lib/domain/context/failed-steps.ts';
import { digestOf } from '../../lib/domain/context/log-digest.ts';
import { issueLabel, referencesIn } from '../../lib/domain/context/references.ts';
import { listedBytes, partsText } from '../../lib/domain/messages/context.ts';
import { composeInput } from '../../lib/domain/messages/input.ts';
import { PREVIEW_BYTES } from '../../lib/domain/messages/text/preview.ts';
import { parsePolicy } from '../../lib/domain/policy/policy-file.ts';

const said = (...texts) => texts.map((text, at) => ({ id: at + 1, author: 'maintainer', text }));
const numbered = (count, text) => Array.from({ length: count }, (_, n) => text(n + 1));
const THREAD = { thread: 7, place: 'a.ts, line 1', said: said('Rename it.') };
const RED = { name: 'CI / test', reports: [{ title: 'It failed:', text: 'FAIL sum' }] };

const compose = (material, known) =>
  composeInput(
    {
      command: 'process',
      instructions: '',
      subject: { kind: 'pull request', title: 'A feature', description: '' },
      ...{ linked: [], unresolved: [], failures: [], issues: [], discussion: [], files: [] },
      ...material,
    },
    known,
  );

describe('the text', () => {
  test.each([
    ['process', 'fix the typo', /# Background.*Rename it.*FAIL sum/s],
    ['process', '', /Rename it.*# Background.*FAIL sum/s],
    ['fix-ci', '', /FAIL sum.*# Background.*Rename it/s],
    ['ask', 'why?', /# Background.*Rename it.*FAIL sum/s],
  ])(
    'of %s "%s" has the threads and the logs, and sets the background apart',
    (command, instructions, order) => {
      const input = compose({ command, instructions, unresolved: [THREAD], failures: [RED] });
      expect(input).toMatchObject({ text: expect.stringMatching(order), leftOut: [], threads: [{ id: 7 }] });
      expect(input.contextFiles).toEqual({});
    },
  );

  test("keeps a long thread's first and newest comments, and its file has all of them", () => {
    const replies = numbered(80, (n) => `Reply ${n}. ${'word '.repeat(700)}`);
    const { text, leftOut, parts, contextFiles } = compose({
      here: { ...THREAD, said: said('The start.', ...replies) },
    });
    expect(text).toMatch(/The start\..*Reply 80\..*The rest is in `.lathe\/context\/thread.md`/s);
    expect(text).not.toContain('Reply 1.');
    const file = contextFiles['context/thread.md'];
    for (const reply of replies) expect(file).toContain(reply);
    expect([parts[0], leftOut]).toMatchObject([{ path: 'context/thread.md', bytes: file.length }, []]);
  });

  test('names what not even the files have room for', () => {
    const { leftOut, contextFiles } = compose({
      discussion: said(...numbered(50, () => 'x'.repeat(60_000))),
    });
    expect(contextFiles['context/discussion.md'].length).toBeLessThanOrEqual(2_000_000);
    expect(leftOut).toEqual([expect.stringMatching(/^some of 50 comment.*for lack of room/)]);
  });

  test('gives way to a long list of omissions, so that the approver is shown both', () => {
    const leftOut = numbered(50, () => '_'.repeat(200));
    const input = compose({ discussion: said(...numbered(90, () => 'x'.repeat(2000))) }, { leftOut });
    expect(Buffer.byteLength(input.text) + listedBytes(input)).toBeLessThan(56_000);
    expect(input.leftOut).toEqual(leftOut);
  });

  test('fits a check run, and each comment is whole in it or in a file', () => {
    const words = fc
      .tuple(fc.constantFrom('語', '`', 'a\n', '😀 '), fc.nat(5000))
      .map(([unit, n]) => `<${unit.repeat(n)}>`);
    const comments = fc.array(words, { minLength: 1, maxLength: 8 }).map((texts) => said(...texts));
    const issues = fc.array(fc.record({ discussion: comments, isNamed: fc.boolean() }), { maxLength: 10 });
    fc.assert(
      fc.property(fc.nat(20_000), comments, issues, (length, discussion, linked) => {
        const input = compose({
          instructions: 'x'.repeat(length),
          discussion,
          issues: linked.map((issue, at) => ({ ...issue, label: `#${at}`, kind: 'issue', isOpen: true })),
          failures: numbered(50, () => RED),
        });
        expect(Buffer.byteLength(input.text)).toBeLessThanOrEqual(PREVIEW_BYTES);
        expect(Buffer.byteLength(partsText(input))).toBeLessThan(4000);
        const given = [input.text, ...Object.values(input.contextFiles)].join('');
        for (const { text } of [discussion, ...linked.map((issue) => issue.discussion)].flat())
          expect(text.includes('`') || given.includes(text)).toBe(true);
      }),
      { seed: 1, numRuns: 15 },
    );
  });
});

describe('a reference', () => {
  const home = { owner: 'acme', name: 'widgets', htmlUrl: 'https://github.com/acme/widgets' };
  const found = (text) =>
    referencesIn(text, home).map(({ closes, remark, ...issue }) =>
      [closes && 'closes', issueLabel(issue, home), remark?.kind, remark?.id].filter(Boolean).join(' '),
    );

  test.each([
    ['see #12, (#13) and GH-14.', ['#12', '#13', '#14']],
    ['ACME/Widgets#3 and up/stream.js#4', ['#3', 'up/stream.js#4']],
    [
      'Fixes #1, **closes:** up/s#2\r\nRESOLVED GH-3, not #4',
      ['closes #1', 'closes up/s#2', 'closes #3', '#4'],
    ],
    [`fixes ${home.htmlUrl}/issues/5. Fixes [it](${home.htmlUrl}/issues/6)`, ['closes #5', 'closes #6']],
    [`<${home.htmlUrl}/issues/5#issuecomment-6000000000>`, ['#5 conversation 6000000000']],
    [
      `${home.htmlUrl}/pull/5#discussion_r8, ${home.htmlUrl}/pull/5/files?w=1#r9`,
      ['#5 inline 8', '#5 inline 9'],
    ],
    ['https://www.github.com/acme/widgets/pull/5#pullrequestreview-8', ['#5 review 8']],
    ['`#12`\n\n```\n#13\n```\n\n    #14', []],
    ['a#1 #2b #0 prefixes#3 https://elsewhere.test/a/b/issues/4#5 [#6](https://tracker.test/6)', []],
  ])('in %j', (text, expected) => expect(found(text)).toEqual(expected));
});

describe('context.bots', () => {
  const read = (text) => parsePolicy(Buffer.from(`context:\n  bots: ${text}`), 'codex');

  test.each([
    ['[coderabbitai]', 'coderabbitai[bot]'],
    ['\n    - CodeRabbitAI[bot]', 'coderabbitai[bot]'],
    ['[app/coderabbitai]', 'coderabbitai[bot]'],
    ['["@Copilot"]', 'Copilot'],
    ['[" @Copilot "]', 'copilot-pull-request-reviewer[bot]'],
    ['[copilot-pull-request-reviewer]', 'Copilot'],
  ])('%j lists %s', (text, login) => {
    const { bots } = read(text).policy.context;
    expect([isListedBot(login, bots), isListedBot(`not-${login}`, bots)]).toEqual([true, false]);
  });

  test.each([
    ['[@Copilot]', /starts with @ must be put in quotes/],
    ['\n    - @Copilot', /starts with @ must be put in quotes/],
    ['[coderabbitai[bot]]', /ends in \[bot\] must be put in quotes/],
    ['[Code Rabbit]', /a bot’s name, such as/],
  ])('%j is refused with its cause', (text, cause) => expect(read(text).problems[0].message).toMatch(cause));
});

describe("a job's log", () => {
  const noise = (word) => numbered(4000, (n) => `${word} line ${n} of a great many`);
  function stepsOf(...lines) {
    const reader = new FailedSteps();
    for (const line of lines) reader.add(`2026-01-02T03:04:05.1234567Z ${line}\r`);
    return reader.finish();
  }

  test('gives each failed step, with an error that stands far from its end', () => {
    const { steps } = stepsOf(
      ...['##[group]Run npm ci', ...noise('install')],
      ...[
        '##[group]Run npm test',
        ...noise('test'),
        '\x1b[31mFAIL\x1b[0m sum',
        '  expected 2',
        ...noise('coverage'),
      ],
      ...['##[error]Process completed with exit code 1.', '##[group]Run npm run lint', '##[error]unused'],
      ...['##[group]Run upload', ...noise('upload'), 'Post job cleanup.', 'tidying'],
    );
    expect(steps).toEqual([
      expect.stringMatching(
        /^##\[group\]Run npm test\n.*left out.*sum\n {2}expected 2\n.*left out.*exit code 1\.$/s,
      ),
      '##[group]Run npm run lint\n##[error]unused',
    ]);
    expect(digestOf(steps[0], 2000)).toMatch(/Run npm test.*expected 2.*exit code 1\.$/s);
  });

  test('with no error marked gives the last step before the clean-up', () => {
    const log = ['##[group]Run a', 'fine', '##[group]Run make', 'Killed', 'Post job cleanup.', 'tidying'];
    expect(stepsOf(...log).steps).toEqual(['##[group]Run make\nKilled']);
  });

  test('counts the failed steps past the limit', () => {
    const log = numbered(12, (n) => [`##[group]Run ${n}`, '##[error]no']).flat();
    expect(stepsOf(...log)).toMatchObject({ steps: { length: 10 }, surplus: 2 });
  });

  test('is never shortened to more than the limit, or inside a character', () => {
    const unit = fc.constantFrom('\n', '\n\n', '語', '😀', 'word ', 'FAIL ', '##[error]');
    fc.assert(
      fc.property(fc.string({ unit, size: 'large' }), fc.integer({ min: 100, max: 600 }), (log, maxBytes) => {
        const digest = digestOf(log, maxBytes);
        expect(Buffer.byteLength(digest)).toBeLessThanOrEqual(maxBytes);
        expect(digest).not.toMatch(/\uFFFD|\p{Cs}/u);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
