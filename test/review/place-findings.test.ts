import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { PlacedFinding } from '../../lib/domain/outcome/finding.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { placeFindings } from '../../lib/task/pipeline/produce/place-findings.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';

const SECRET = 'the-operators-own-secret';
const numbered = (changes = {}, word = 'line') =>
  Array.from({ length: 40 }, (_, index) => `${changes[index + 1] ?? `${word} ${index + 1}`}\n`).join('');

/** A repository whose branch `work` has left `main` with these files. A file that is null is deleted. */
async function pullRequest(before, after) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-review-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const cwd = join(dir, 'project');
  await mkdir(cwd);
  const searchPath = process.env.PATH;
  const sh = async (line) =>
    (await execa('sh', ['-ec', line], { cwd, env: { PATH: searchPath }, extendEnv: false })).stdout;
  async function commit(branch, files) {
    await sh(`git switch -q ${branch} || git switch -qc ${branch}`);
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(cwd, path)), { recursive: true });
      await (content === null ? rm(join(cwd, path)) : writeFile(join(cwd, path), content));
    }
    await sh('git add -A; git -c user.name=writer -c user.email=writer@example.com commit -qm Change');
  }
  await sh('git init -q');
  await commit('main', before);
  await commit('work', after);
  const mirror = await Mirror.open({ path: join(dir, 'mirror'), searchPath }, { url: cwd });

  async function place(...findings) {
    const range = {
      baseSha: await mirror.fetch('refs/heads/main'),
      headSha: await mirror.fetch('refs/heads/work'),
    };
    const whole = findings.map((one) => ({ severity: 'minor', title: 'Title', detail: 'Detail', ...one }));
    const placed = await placeFindings(
      whole,
      { ...range, root: '/workspace' },
      { mirror, redactor: createRedactor([SECRET]) },
    );
    return PlacedFinding.array().parse(JSON.parse(JSON.stringify(placed)));
  }
  async function placements(...places) {
    const placed = await place(...places.map(([path, line, endLine]) => ({ path, line, endLine })));
    return placed.map(({ placement }) => placement);
  }
  return { commit, place, placements };
}

const twoHunks = () => pullRequest({ 'a.ts': numbered() }, { 'a.ts': numbered({ 10: 'ten', 30: 'thirty' }) });

test('lines are in the diff when one hunk holds them, with three lines of context', async () => {
  const { placements } = await twoHunks();
  expect(await placements(['a.ts', 7], ['a.ts', 13], ['a.ts', 27, 33])).toEqual(Array(3).fill('diff'));
  expect(await placements(['a.ts', 6], ['a.ts', 14], ['a.ts', 10, 30], ['a.ts', 40])).toEqual(
    Array(4).fill('file'),
  );
  expect(await placements(['a.ts', 41], ['a.ts'], ['b.ts', 1], [undefined, 10])).toEqual(
    Array(4).fill('nowhere'),
  );
});

test('what the base gained after the branch left it is no part of the diff', async () => {
  const { commit, placements } = await twoHunks();
  await commit('main', { 'a.ts': numbered({ 20: 'twenty' }) });
  expect(await placements(['a.ts', 20], ['a.ts', 10])).toEqual(['file', 'diff']);
});

test('renamed, new, deleted, binary and untouched files are placed as the pull request shows them', async () => {
  const { placements } = await pullRequest(
    { 'old.ts': numbered(), 'gone.ts': 'gone\n', 'same.ts': 'same\n', 'from.ts': numbered({}, 'moved') },
    {
      ...{ 'old.ts': null, 'src/new.ts': numbered({ 10: 'ten' }), 'gone.ts': null, 'logo.png': 'a\0b\n' },
      ...{ 'from.ts': null, 'to.ts': numbered({}, 'moved'), '資料/メモ "1"*.md': '一\r\n二' },
    },
  );
  expect(await placements(['src/new.ts', 10], ['資料/メモ "1"*.md', 1, 2])).toEqual(['diff', 'diff']);
  expect(await placements(['src/new.ts', 1], ['to.ts', 1], ['same.ts', 1])).toEqual(Array(3).fill('file'));
  expect(await placements(['old.ts', 10], ['gone.ts', 1], ['logo.png', 1], ['src', 1])).toEqual(
    Array(4).fill('nowhere'),
  );
});

test('a line that reads like a hunk header makes no hunk', async () => {
  const forged = numbered({ 10: '@@ -1,40 +1,40 @@\r@@ -1,40 +1,40 @@' });
  const { placements } = await pullRequest({ 'a.ts': numbered() }, { 'a.ts': forged });
  expect(await placements(['a.ts', 30])).toEqual(['file']);
});

test('paths are read as agents write them', async () => {
  const { place } = await pullRequest({ 'x.md': 'x' }, { 'src/a.ts': 'a', 'b/c.ts': 'b', 'c.ts': 'c' });
  const spellings = ['./src/a.ts', '/workspace/src/a.ts', 'b/src/a.ts', '/src/a.ts', ' src//a.ts '];
  const placed = await place(...[...spellings, 'b/c.ts', '../c.ts'].map((path) => ({ path, line: 1 })));
  expect(placed.map(({ path, placement }) => `${path} ${placement}`)).toEqual([
    ...spellings.map(() => 'src/a.ts diff'),
    'b/c.ts diff',
    '../c.ts nowhere',
  ]);
});

test('a suggestion can be applied only if its lines and its text are exactly what the agent meant', async () => {
  const { place } = await pullRequest({ 'a.ts': numbered() }, { 'a.ts': numbered({ 40: 'last' }) });
  const cases = [
    [{ suggestion: '\tone\r\ntwo\n' }, { text: '\tone\ntwo', canApply: true }],
    [{ suggestion: '' }, { text: '', canApply: true }],
    [{ suggestion: '\n' }, { text: '', canApply: false }],
    [{ line: 5 }, { text: 'new', canApply: false }],
    [{ endLine: 41 }, { text: 'new', canApply: false }],
    [{ endLine: 39 }, { text: 'new', canApply: false }],
    [{ suggestion: 'a\u202Eb' }, { text: 'ab', canApply: false }],
    [{ suggestion: 'x'.repeat(9000) }, { text: `${'x'.repeat(8000)}…`, canApply: false }],
    [{ suggestion: `key = "${SECRET}"` }, undefined],
    [{ suggestion: 'last\n' }, undefined],
  ];
  const placed = await place(
    ...cases.map(([one]) => ({ path: 'a.ts', line: 40, suggestion: 'new', ...one })),
  );
  expect(placed.map(({ suggestion }) => suggestion)).toEqual(cases.map(([, expected]) => expected));
  expect([placed[4].lines, placed[5].lines]).toEqual([
    { start: 40, end: 40 },
    { start: 39, end: 40 },
  ]);
});

test('texts are redacted before they are cut, and the most severe finding comes first', async () => {
  const { place } = await twoHunks();
  const [first, second] = await place(
    { severity: 'nit', path: `${SECRET}.ts`, detail: '語'.repeat(9000) },
    { severity: 'blocker', title: `${'x'.repeat(185)}\n${SECRET}`, detail: SECRET.replace('-', '-\u200B') },
  );
  expect(first).toMatchObject({ title: `${'x'.repeat(185)} [redacted]`, detail: '[redacted]' });
  expect(second).toMatchObject({ path: '[redacted].ts', detail: `${'語'.repeat(1333)}…` });
});

test('a fingerprint survives new wording, line numbers and indentation, but not new code', async () => {
  const { commit, place } = await twoHunks();
  const before = await place({ path: 'a.ts', line: 10 }, { title: 'No tests!' }, { path: 'a.ts', line: 30 });
  await commit('work', { 'a.ts': `import x;\n${numbered({ 10: '  ten', 30: 'mended' })}` });
  const after = await place(
    { path: './a.ts', line: 11, title: 'Other words', detail: 'And more' },
    { title: 'no  tests' },
    { path: 'a.ts', line: 31 },
  );
  expect(after.map(({ fingerprint }, at) => fingerprint === before[at].fingerprint)).toEqual([
    true,
    true,
    false,
  ]);
});

test('findings on one line, or on lines that read the same, stay apart', async () => {
  const { place } = await pullRequest({ 'x.md': 'x' }, { 'a.ts': 'return;\nreturn;\n', 'b.ts': 'return;\n' });
  const first = await place({ path: 'a.ts', line: 1 }, { path: 'a.ts', line: 1 }, { title: '試験がない' });
  const second = await place({ path: 'a.ts', line: 2 }, { path: 'b.ts', line: 1 }, { title: '説明がない' });
  expect(new Set([...first, ...second].map(({ fingerprint }) => fingerprint)).size).toBe(6);
});
