import fc from 'fast-check';
import { expect, test } from 'vitest';
import { proseHtml } from '../../lib/domain/messages/plan/html.ts';
import { quoted } from '../../lib/domain/messages/text/quoted.ts';
import { patternsIn } from '../../lib/domain/policy/latheignore.ts';
import { parsePolicy } from '../../lib/domain/policy/policy-file.ts';
import { aboutSkill } from '../../lib/task/harness/skills.ts';
import { READERS } from './on-the-loop.ts';
import { filled, LONGEST, repetitive, SLOW } from './texts.ts';

test.each(Object.keys(READERS))('%s comes out in good form, whatever the text', (name) => {
  const { read, check } = READERS[name];
  fc.assert(
    fc.property(repetitive(LONGEST), (text) => void check(read(text))),
    { seed: 1, numRuns: 20, examples: Object.values(SLOW).map((text) => [text]) },
  );
});

test('words that are nested too deeply to be parsed are shown as they were typed', () => {
  const deep = `${'- '.repeat(30)}@someone`;
  expect(quoted(deep)).toBe(`> \`\`\`text\n> ${deep}\n> \`\`\``);
  expect(proseHtml(deep)).toBe(`<pre><code>${deep}</code></pre>`);
});

test.each([
  ['nested', `setup:\n  ${filled('- ', 30_000)}`],
  ['too many aliases', `setup: &a []\nverify: [${filled('*a,', 30_000)}]`],
  ['too many lines and values', `setup: [${filled(',', 30_000)}]`],
  ['too many lines and values', `model: "${filled('\\q', 30_000)}"`],
])('YAML that would exhaust its parser is refused as a whole: %s', (reason, yaml) => {
  expect(parsePolicy(Buffer.from(yaml), 'codex')).toEqual({
    problems: [{ line: yaml.split('\n').length, key: '', message: expect.stringContaining(reason) }],
  });
  // A skill's fields are then taken as plain words.
  const skill = aboutSkill(`---\ndescription: Mends\nmetadata: { category: parsed }\n${yaml}\n---\n`);
  expect(skill).toMatchObject({ description: 'Mends', category: 'general' });
});

test('a policy may still fill its file with paths', () => {
  const paths = Array.from({ length: 1900 }, (_, index) => `src/p${index}/**`);
  const { policy } = parsePolicy(Buffer.from(`protected_paths:\n- ${paths.join('\n- ')}`), 'codex');
  expect(policy.protected_paths).toEqual(paths);
});

test('a path pattern that is too slow to match is refused', () => {
  const pattern = 'a/**/a/**/a/**/a/**/b';
  const { problems } = parsePolicy(Buffer.from(`protected_paths: [${pattern}]`), 'codex');
  expect(problems[0].message).toContain('too slow');
  expect(() => patternsIn(Buffer.from(pattern))).toThrow('too slow');
});
