import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { DomUtils, parseDocument } from 'htmlparser2';
import { expect, test } from 'vitest';
import { locateNodes } from '../../lib/domain/commands/markdown-ranges.ts';
import { planPage } from '../../lib/domain/messages/plan/page.ts';
import { planMarkdown, planText } from '../../lib/domain/messages/plan/plan.ts';
import { ABOUT, HOSTILE, ORDINARY, planOf } from './sample-plans.ts';

const elementsOf = (html) => DomUtils.findAll(() => true, parseDocument(html).children);
const textOf = (html, tag) => DomUtils.textContent(elementsOf(html).filter(({ name }) => name === tag));
const hostileText = fc
  .array(fc.constantFrom(...HOSTILE, '`', '``', '\\', ' ', '\n', '(', '@', 'a', '*', '[', ']', '<'), {
    maxLength: 8,
  })
  .map((parts) => parts.join(''));

test('the page shows the metadata, the scope and the criteria', () => {
  const shown = textOf(planPage(ORDINARY, ABOUT), 'main');
  const { workflow, files, headSha, runId, acceptance } = ORDINARY;
  const expected = [
    'Proposed plan for pr-12',
    'bug, version 3',
    workflow.source,
    workflow.reason,
    'node',
    headSha,
    runId,
  ];
  for (const text of [...expected, files[0].path, acceptance[1], '2026-01-02 03:04 UTC'])
    expect(shown).toContain(text);
});

test('the policy allows the page’s own style, and nothing else', () => {
  const html = planPage(ORDINARY, ABOUT);
  const hash = createHash('sha256').update(textOf(html, 'style')).digest('base64');
  expect(elementsOf(html).find(({ attribs }) => attribs['http-equiv']).attribs.content).toBe(
    `default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`,
  );
});

test('no text adds an element that loads, links or runs, and the embedded plan comes back whole', () => {
  const FORM = ['p', 'ul', 'ol', 'li', 'code', 'pre', 'em', 'strong', 'blockquote', 'br'];
  const frameOf = (html) =>
    elementsOf(html)
      .filter(
        ({ name, attribs }) => !FORM.includes(name) || Object.keys(attribs).some((key) => key !== 'start'),
      )
      .filter(({ name }) => !['section', 'h2', 'dt', 'dd'].includes(name))
      .map(({ name, attribs }) => ({ name, attribs }));
  const frame = frameOf(planPage(planOf('harmless'), ABOUT));
  const property = fc.property(hostileText, (text) => {
    const html = planPage(planOf(text), { ...ABOUT, title: text, subject: text });
    expect(frameOf(html)).toEqual(frame);
    expect(textOf(html, 'main')).not.toContain('\u202e');
    expect(JSON.parse(textOf(html, 'script'))).toMatchObject({ plan: planOf(text), title: text });
  });
  fc.assert(property, { examples: HOSTILE.map((text) => [text]) });
});

test('in the comment, no text links, mentions or acts', () => {
  const INERT = [
    'root',
    'paragraph',
    'blockquote',
    'list',
    'listItem',
    'strong',
    'emphasis',
    'code',
    'inlineCode',
  ];
  const property = fc.property(hostileText, (text) => {
    for (const { node } of locateNodes(planMarkdown(planOf(text)))) {
      if (node.type === 'text') expect(node.value).not.toMatch(/[@#]\w|:\/\//);
      else expect(INERT).toContain(node.type);
    }
  });
  fc.assert(property, { examples: HOSTILE.map((text) => [text]) });
});

test('the comment stays within 30 kB, and the prose gives way to the paths', () => {
  const long = '*日'.repeat(5000);
  const files = Array.from({ length: 100 }, (_, n) => ({
    path: `${'deep/'.repeat(40)}${n}.ts`,
    change: long,
  }));
  const many = Array(300).fill(long);
  const markdown = planMarkdown({ ...planOf(long), files, steps: many, acceptance: many, risks: many });
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(30_000);
  for (const { path } of files) expect(markdown).toContain(`- \`${path}\``);
  expect(markdown).toContain('There is no room here for 299 more.');
});

test('an ordinary plan is whole in the comment and in the prompt', () => {
  const { steps, acceptance, risks, workflow } = ORDINARY;
  for (const rendered of [planMarkdown(ORDINARY), planText(ORDINARY)]) {
    for (const text of [
      ...steps,
      ...acceptance,
      ...risks,
      workflow.reason,
      '`src/median.js`: Sort by number',
    ]) {
      expect(rendered).toContain(text);
    }
  }
});

test('a plan with only an approach has no empty sections, and says that it sets no scope', () => {
  const bare = {
    ...ORDINARY,
    workflow: undefined,
    profiles: [],
    steps: [],
    files: [],
    acceptance: [],
    risks: [],
  };
  for (const rendered of [planMarkdown(bare), planText(bare), textOf(planPage(bare, ABOUT), 'main')]) {
    expect(rendered).toContain('it sets no scope');
    expect(rendered).not.toMatch(/Steps|Risks|undefined/);
  }
});

test('a path cannot pass for another by turning its text around', () => {
  const plan = planOf('src/\u202esj.exe');
  for (const rendered of [planMarkdown(plan), planText(plan)])
    expect(rendered).toContain('`src/<U+202E>sj.exe`');
});
