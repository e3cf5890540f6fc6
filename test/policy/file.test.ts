import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseFlags } from '../../lib/domain/commands/flags.ts';
import { holdFor } from '../../lib/domain/policy/patch-gate.ts';
import { defaultPolicy, Policy } from '../../lib/domain/policy/policy.ts';
import { MAX_POLICY_BYTES, parsePolicy } from '../../lib/domain/policy/policy-file.ts';
import { describeProblem } from '../../lib/domain/policy/policy-problem.ts';

const DEFAULTS = defaultPolicy('codex-exec');
const parse = (content) => parsePolicy(Buffer.from(content), 'codex-exec');
const problemsOf = (content) =>
  parse(content).problems?.map((problem) => `${problem.line}: ${describeProblem(problem)}`);
const holds = (policy, path) =>
  Boolean(holdFor({ paths: [{ path, isDeleted: false, isSubmodule: false }], filesBefore: 9 }, policy));

const FILE = `# 設定
approval:
  two_person: true # 二人で承認
protected_paths:
  - secrets/
  - "*.pem"
labels:
  process: 自動 修正
limits:
  budget_usd: 2.5
`;
const MEANING = {
  ...DEFAULTS,
  approval: { ...DEFAULTS.approval, two_person: true },
  protected_paths: ['secrets/', '*.pem'],
  labels: { process: '自動 修正', plan: 'lathe:plan' },
  limits: { ...DEFAULTS.limits, budget_usd: 2.5 },
};
const edited = (from, to) => FILE.replace(from, () => to);

test.each([
  '',
  '\n\n',
  '\uFEFF',
  '# nothing yet\n',
  '---\n',
  '{}',
  'approval:\n  # two_person: true\nprotected_paths:\n',
])('%j gives the defaults', (text) => expect(parse(text)).toEqual({ policy: DEFAULTS }));

test('every setting can be changed', () => {
  const policy = {
    runner: 'command',
    model: 'some-model[1m]',
    approval: {
      controlled: 'auto',
      publish: 'always',
      by_review: false,
      two_person: true,
      expires_hours: 0.5,
    },
    protected_paths: ['/infra/'],
    labels: { process: 'bot', plan: 'bot plan' },
    limits: { budget_usd: 1, daily_budget_usd: 2, timeout_minutes: 3, repair_rounds: 0 },
    setup: ['npm ci'],
    verify: [],
    network: { allow: ['*.example.com'] },
    context: { bots: ['helper[bot]'] },
    mcp: ['docs'],
    commits: { sign: true, sign_off: true },
    pull_requests: { draft: false, labels: ['bot'], reviewers: ['@mona', 'acme/core'] },
    archive: { branch: 'bots/archive', transcripts: false, snapshots: false },
    skills: { learn: false, harvest: true },
    tools: { node: '22' },
    services: ['redis'],
    env: { TZ: 'UTC' },
  };
  expect(parse(JSON.stringify(policy, null, 2))).toEqual({ policy });
});

describe('a partial file merges over the defaults, and means the same', () => {
  test.each([
    ['as it is', FILE],
    ['with a byte order mark', `\uFEFF${FILE}`],
    ['with CRLF', FILE.replaceAll('\n', '\r\n')],
    ['with CR alone', FILE.replaceAll('\n', '\r')],
    ['with spaces at the ends of lines', FILE.replaceAll('\n', ' \t\n')],
    ['with a tab after a colon', edited(': 2.5', ':\t2.5')],
    ['with True', edited('true', 'True')],
    ['with anything in a comment', `# “a”\u3000–\u00a0b\n${FILE}`],
  ])('%s', (_, text) => expect(parse(text)).toEqual({ policy: MEANING }));
});

describe('a problem names its line, key and cause', () => {
  test.each([
    ['two_person', 'two_persons', /^3: approval.two_persons: .*Did you mean two_person\?/],
    ['two_person', 'Two-Person', /^3: approval.Two-Person: .*Did you mean two_person\?/],
    ['limits', 'LIMITS', /^9: LIMITS: .*Did you mean limits\?/],
    ['limits', '__proto__', /^9: __proto__: There is no such setting/],
    ['budget_usd', 'money', /^10: limits.money: .*are budget_usd, daily_budget_usd/],
    ['  two_person', 'two_person', /^3: two_person: This belongs under “approval:”/],
    ['protected_paths', '  protected_paths', /^4: approval.protected_paths: .*top level/],
    ['limits:\n  budget_usd: 2.5', 'approval: {}', /^9: approval: This is set twice/],
    ['2.5', '2.5\n  budget_usd: 9', /^11: limits.budget_usd: This is set twice/],
    ['true', 'yes', /^3: approval.two_person: This must be true or false, not "yes"/],
    ['true', '"true"', /^3: .*without quotes/],
    ['true', '', /^3: .*true or false, not empty/],
    ['two_person: true', 'publish: Always', /^3: approval.publish: .*Did you mean always\?/],
    ['two_person: true', 'two_person:true', /^2: approval: .*space after the colon/],
    ['two_person: true', 'expires_hours: 0', /^3: approval.expires_hours: .*hours, above 0/],
    ['2.5', '$5', /^10: limits.budget_usd: .*plain number of US dollars.*not "\$5"/],
    ['2.5', '2,5', /^10: limits.budget_usd: .*plain number/],
    ['2.5', '-1', /^10: limits.budget_usd: .*above 0/],
    ['2.5', '.inf', /^10: limits.budget_usd: .*at most 1000/],
    ['2.5', '５', /^10: limits.budget_usd: .*full-width character/],
    ['budget_usd: 2.5', 'timeout_minutes: 1800', /^10: limits.timeout_minutes: .*at most 1440/],
    ['budget_usd: 2.5', 'repair_rounds: 1.5', /^10: limits.repair_rounds: .*whole number/],
    ['自動 修正', 'Lathe:Plan', /^7: labels: .*names both labels/],
    ['自動 修正', '"lathe "', /^8: labels.process: .*ends with a space/],
    ['自動 修正', '2024', /^8: labels.process: .*Put it in quotes/],
    ['自動 修正', '“lathe”', /^8: labels.process: .*curly quote/],
    ['自動 修正', 'lathe\u3000# ラベル', /^8: labels.process: .*full-width space/],
    ['  two_person', '\ttwo_person', /^3: .*tab/],
    ['  two_person', '\u00a0\u00a0two_person', /^3: .*no-break space/],
    ['  two_person', '\u3000two_person', /^3: .*full-width space/],
    ['two_person: ', 'two_person：', /^3: .*full-width character \(U\+FF1A\)/],
    ['two_person', 'two_\u200bperson', /^3: .*invisible character/],
    ['# 設定\n', '# 設定\u2028', /^1: .*U\+2028/],
    ['# 設定', 'runner: claude–print', /^1: runner: .*not a hyphen/],
    ['# 設定', 'runner: codex', /^1: runner: .*Did you mean codex-exec\?/],
    ['# 設定', 'setup: npm ci', /^1: setup: .*auto, or a list/],
    ['# 設定', '```yaml', /^1: This is a Markdown code fence/],
    ['# 設定', 'runner:\u00a0command', /^1: There is a no-break space/],
    ['limits:', '---\nlimits:', /^9: A second YAML document/],
    ['"*.pem"', '"*.pem', /not valid YAML .*quote/],
    ['- "*.pem"', '– "*.pem"', /^6: .*not a hyphen/],
    ['- "*.pem"', '  - keys', /^5: protected_paths: .*runs on into the next line/],
    ['"*.pem"', '*.pem', /^6: protected_paths: .*starts with \* must be put in quotes/],
    ['"*.pem"', '!keep', /^6: protected_paths: .*starts with ! must be put in quotes/],
  ])('%j as %j', (from, to, problem) => {
    expect(problemsOf(edited(from, to))).toEqual([expect.stringMatching(problem)]);
  });

  test.each([
    ['UTF-16', Buffer.from(`\uFEFF${FILE}`, 'utf16le'), 1],
    ['UTF-16 with no mark', Buffer.from('runner: command', 'utf16le'), 1],
    ['Shift-JIS', Buffer.from('labels:\n  process: \x8e\xa9\x93\xae\n', 'latin1'), 2],
  ])('%s', (_, bytes, line) => {
    expect(parse(bytes).problems).toEqual([
      { line, key: '', message: expect.stringContaining('Save it as UTF-8') },
    ]);
  });

  test('several come in the order of their lines', () => {
    const { problems } = parse('x: 1\nlimits: { budget_usd: 0 }\nrunner: 1\n');
    expect(problems.map(({ line, key }) => `${line} ${key}`)).toEqual([
      '1 x',
      '2 limits.budget_usd',
      '3 runner',
    ]);
  });
});

describe('protected paths', () => {
  test.each([
    ['“secrets/”', 'curly quote'],
    ['"‘secrets/’"', 'curly quote'],
    ['"my–keys/"', 'not a hyphen'],
    ['" secrets/"', 'space'],
    ['secrets /', 'space'],
    ['"secrets/\u200b"', 'invisible'],
    ['secrets/"', 'stray quote'],
    ['a,b', 'comma'],
    ['秘密、鍵', 'full-width'],
    ['./secrets', 'from the root'],
    ['src\\keys', 'backslash'],
    ['src/*.{pem,key}', 'braces'],
    ['app/[id]/page.ts', 'brackets'],
    ['^secrets/.*', 'regular expression'],
    ['"#notes"', 'comment'],
    ['/', 'no path'],
    ['', 'not empty'],
  ])('%j would match nothing, and is refused', (path, cause) => {
    expect(problemsOf(edited('secrets/', path))).toEqual([
      expect.stringMatching(`^5: protected_paths: .*${cause}`),
    ]);
  });

  test.each([
    ['My?Keys/', 'My Keys/a'],
    ['app/\\[id\\]/', 'app/[id]/page.ts'],
    ['src/*.[ch]', 'src/a.c'],
    ['\\#notes', '#notes'],
    ['データ/', 'データ/a'],
    ['データ/'.normalize('NFD'), 'データ/a'],
  ])('%j protects %j', (pattern, path) => {
    const { policy } = parse(edited('secrets/', pattern));
    expect([holds(policy, path), holds(policy, 'other')]).toEqual([true, false]);
  });
});

test('an archive branch is one that git accepts, and that is out of the way of Lathe’s others', () => {
  const accepts = (branch) => 'policy' in parse(JSON.stringify({ archive: { branch } }));
  const names =
    'a|a/b|a.b|記録|a@b|lathe||-a|HEAD|a b|a..b|a/|/a|a//b|.a|a/.b|a.|a.lock|a.lock/b|a@{b|a~|a^|a:|a?|a*|a[|a\\';
  for (const name of names.split('|')) {
    const byGit = spawnSync('git', ['check-ref-format', '--branch', name]).status === 0;
    expect([name, accepts(name)]).toEqual([name, byGit]);
  }
  expect(['lathe/x', 'lathe-issue', 'lathe-issue/1', 'refs/heads/a'].filter(accepts)).toEqual([]);
});

test.each(['opus', 'A.b/c:d@e[1m]', '-x', 'a;b', 'モデル', 'a'.repeat(100), 'a'.repeat(101)])(
  'the model %j is taken as --model takes it',
  (model) =>
    expect('policy' in parse(JSON.stringify({ model }))).toBe('ok' in parseFlags(`--model ${model}`)),
);

test('aliases work, and size, depth and aliases are bounded', () => {
  expect(parse('setup: &both [make]\nverify: *both').policy.verify).toEqual(['make']);
  const laughs = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &a${i + 1} [${`*a${i}, `.repeat(9)}]`);
  expect(problemsOf(['k0: &a0 [x]', ...laughs].join('\n'))).toEqual([
    expect.stringContaining('too many aliases'),
  ]);
  expect(problemsOf('setup: &self [*self]')).toEqual([expect.stringContaining('setup')]);
  expect(problemsOf('['.repeat(MAX_POLICY_BYTES))).toEqual([expect.stringContaining('nested')]);
  expect(problemsOf('#'.repeat(MAX_POLICY_BYTES + 1))).toEqual([
    expect.stringContaining('larger than 32 KB'),
  ]);
});

test('a damaged file gives a whole policy, or printable problems on lines that it has', () => {
  const slip = fc.tuple(
    fc.nat(FILE.length),
    fc.nat(3),
    fc.constantFrom(...'\n\t :-#"\'[]{}*&!?|>%,\\“\u3000\x1b', ''),
  );
  const property = fc.property(fc.array(slip, { maxLength: 4 }), (slips) => {
    const text = slips.reduce(
      (all, [at, gone, typed]) => all.slice(0, at) + typed + all.slice(at + gone),
      FILE,
    );
    const { policy, problems } = parse(text);
    if (policy) return void Policy.parse(policy);
    expect(problems).not.toEqual([]);
    for (const problem of problems) {
      expect(text.split('\n')[problem.line - 1]).toBeDefined();
      expect(describeProblem(problem)).toMatch(/^\P{C}{10,400}$/u);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test.each([
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
])('a protected path in %s holds a file named in %s', (ofPattern, ofFile) => {
  const policy = { ...DEFAULTS, protected_paths: ['データ/'.normalize(ofPattern)] };
  expect(holds(policy, 'データ/a.csv'.normalize(ofFile))).toBe(true);
});
