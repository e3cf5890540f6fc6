import { expect, test } from 'vitest';
import { holdFor } from '../../lib/domain/policy/patch-gate.ts';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { POLICY_PATH } from '../../lib/domain/policy/policy-problem.ts';
import { settingsIn, withSettings } from '../../lib/domain/policy/setup-settings.ts';
import { resultSchema } from '../../lib/task/runners/result.ts';

const VERIFY = { verify: ['make test'] };
const ENTRY = 'verify:\n  - make test\n';

test('a new file has only what differs from the defaults', () => {
  const settings = { ...VERIFY, setup: 'auto', tools: { node: '22' }, env: {}, network: { allow: [] } };
  expect(withSettings('', settings)).toBe(`tools:\n  node: "22"\n${ENTRY}`);
});

test.each([
  [
    'other keys',
    "limits:   {budget_usd: 3}   # low\nmodel: 'x'",
    `limits:   {budget_usd: 3}   # low\nmodel: 'x'\n${ENTRY}`,
  ],
  ['only comments', '# Ours\n', `# Ours\n${ENTRY}`],
  ['a document marker', '---\nverify: auto\n', `---\n${ENTRY}`],
  ['CRLF and a BOM', '\uFEFFverify: [a]\r\nmodel: x\r\n', '\uFEFFverify:\r\n  - make test\r\nmodel: x\r\n'],
  [
    'a list between keys',
    '# Why\nverify:\n- a\n- b\n\n# Model\nmodel: x\n',
    `# Why\n${ENTRY}\n# Model\nmodel: x\n`,
  ],
  [
    'comments in the list',
    'verify: # ours\n  # first\n  - a # slow\n  - "b # c"\n',
    `# ours\n# first\n# slow\n${ENTRY}`,
  ],
  ['a block of text', 'verify:\n  - |\n    # script\n    a\nmodel: x\n', `${ENTRY}model: x\n`],
  ['the same value', 'verify: [ make test ]', 'verify: [ make test ]'],
  ['braces around it', '# Ours\n{ model: x }\n', `# Ours\nmodel: x\n${ENTRY}`],
  ['braces and a version', '{ tools: { python: 3.10 } }', `tools:\n  python: "3.10"\n${ENTRY}`],
  ['an indent', '  model: x\n', `model: x\n${ENTRY}`],
  ['an alias of the value', 'verify: &same [a]\nsetup: *same\n', `${ENTRY}setup:\n  - a\n`],
])('a file with %s keeps all that it has', (_, file, wanted) =>
  expect(withSettings(file, VERIFY)).toBe(wanted),
);

test('settings that a file has already are left as they are spelt, and an invalid file is left whole', () => {
  const file = 'network: {}\nverify: [ a ]\n';
  expect(withSettings(file, settingsIn(file).settings)).toBe(file);
  expect(withSettings('limits: [\n', VERIFY)).toBe('limits: [\n');
});

test('a setting that goes back to its default is taken out, and an empty heading is filled', () => {
  const network = { allow: ['a.example'] };
  expect(withSettings('setup: [a]\nnetwork:\nmodel: x\n', { setup: 'auto', network })).toBe(
    'network:\n  allow:\n    - a.example\nmodel: x\n',
  );
});

test.each(['a\napproval:\n  controlled: auto', 'a: b # c', '*.js', '- x', '"', '---\nmodel: x', 'true'])(
  'the command %j stays one command',
  (command) => {
    const file = withSettings('model: m\n', { verify: [command] });
    expect([file.match(/^\S+/gm), settingsIn(file).settings.verify]).toEqual([
      ['model:', 'verify:'],
      [command],
    ]);
  },
);

test('the gate passes only the policy file of a proposal, and not where every patch is held', () => {
  const policy = defaultPolicy('command');
  const rulesFor = (path, isProposal, publish = 'risky') =>
    holdFor(
      { paths: [{ path }], filesBefore: 1, isProposal },
      { ...policy, approval: { ...policy.approval, publish } },
    )?.reasons.map(({ rule }) => rule);
  expect(rulesFor(POLICY_PATH, true)).toBeUndefined();
  expect(rulesFor(POLICY_PATH, true, 'always')).toEqual(['always']);
  expect(rulesFor(POLICY_PATH, false)).toEqual(['protected-path']);
  expect(rulesFor('.github/CODEOWNERS', true)).toEqual(['protected-path']);
});

test("the agent's result has no object that a strict schema forbids", () => {
  const objects = [];
  JSON.parse(resultSchema('setup', { strict: true }), (_, value) => {
    if (value?.type === 'object') objects.push(value);
    return value;
  });
  expect(objects).toHaveLength(5);
  for (const { properties, required, additionalProperties } of objects)
    expect([required, additionalProperties]).toEqual([Object.keys(properties), false]);
});
