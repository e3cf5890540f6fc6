import { describe, expect, test } from 'vitest';
import { result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const CODE = { 'code.js': 'const a = 1;\nconst b = a / 0;\nexport { b };\n' };
const INLINE = {
  severity: 'blocker',
  title: 'Divides by zero',
  detail: 'It is Infinity.',
  path: 'code.js',
  line: 2,
  suggestion: 'const b = a;',
};
const OUTSIDE = { severity: 'minor', title: 'Stale list', detail: 'Add b.', path: 'a.txt', line: 3 };
const GENERAL = { severity: 'major', title: 'No tests', detail: 'Add one.' };

const ownReviews = ({ pull }) => pull.reviews.filter(({ author }) => author.endsWith('[bot]'));

test.each(['ask', 'review'])('%s runs at once, and cannot change the branch', async (command) => {
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const script = `echo edited > a.txt; git commit -qam Edited; ${result({ summary: 'It is in a.txt:2, not b.txt.', findings: [] })}`;
  const request = await pr.carryOut(shell(script, '', command));
  expect(request.check).toMatchObject({ name: `Lathe / ${command}`, conclusion: 'success' });
  expect(command === 'ask' ? request.body : ownReviews(pr)[0].body).toContain(
    `> It is in [\`a.txt:2\`](${pr.repository.htmlUrl}/blob/${head}/a.txt#L2), not b.txt.`,
  );
  expect([await pr.pull.headSha(), request.applyCommand]).toEqual([head, undefined]);
  expect((await request.archive()).files.filter((path) => /^(patches|exported|source)/.test(path))).toEqual(
    [],
  );
});

test('ask on an issue answers from the default branch, and opens nothing', async () => {
  const issue = await stage.issue();
  const request = await issue.carryOut(shell('head -1 a.txt', '', 'ask'));
  expect([request.title, request.body]).toEqual(['Answer', expect.stringContaining('> one')]);
  expect(await issue.repository.head('lathe-issue/1')).toBeUndefined();
});

describe('a review', () => {
  test('does not approve, and is posted once though its answer is lost: inline where it can be, with suggestions and annotations', async () => {
    const pr = await stage.pullRequest({ files: CODE });
    stage.github.failNext({ method: 'POST', path: /reviews$/, status: 502, afterWrite: true });
    const findings = result({ summary: 'Three things.', findings: [GENERAL, OUTSIDE, INLINE] });
    const request = await pr.carryOut(shell(findings, '', 'review'));
    expect([request.title, stage.model.requests.length]).toEqual(['Reviewed', 1]);
    expect(pr.pull.reviews).toMatchObject([{ state: 'commented' }]);
    expect(pr.pull.reviews[0].body).toMatch(/\*\*Major\*\*: No tests[\s\S]*\*\*Minor\*\* at `a.txt:3`/);
    expect(pr.pull.inlineComments).toMatchObject([
      {
        path: 'code.js',
        line: 2,
        body: expect.stringMatching(/Blocker[\s\S]*```suggestion\nconst b = a;\n```/),
      },
    ]);
    expect(request.check.annotations).toMatchObject([
      { path: 'code.js', startLine: 2, level: 'failure' },
      { path: 'a.txt', startLine: 3, level: 'notice' },
    ]);
    expect(request.body).toContain('has 3 new finding');
  });

  test('repeats nothing the second time, though the lines have moved, and a bare process takes its findings up', async () => {
    const pr = await stage.pullRequest({ files: CODE });
    await pr.carryOut(shell(result({ findings: [INLINE, GENERAL] }), '', 'review'));
    await pr.pull.push('writer', { 'code.js': `// New\n${CODE['code.js']}` });
    await pr.carryOut(shell(result({ findings: [{ ...INLINE, line: 3 }, GENERAL, OUTSIDE] }), '', 'review'));
    const [, second] = ownReviews(pr);
    expect(second.body).toMatch(/Stale list[\s\S]*Left out: 2 findings/);
    expect(second.body).not.toContain('No tests');
    expect(pr.pull.inlineComments).toHaveLength(1);

    const { text } = (await pr.ask('/lathe process')).check;
    const feedback = /## Unresolved review feedback([\s\S]*)## The pull request/.exec(text)[1];
    for (const title of ['Divides by zero', 'No tests', 'Stale list']) expect(feedback).toContain(title);
  });
});

describe('fix-ci', () => {
  const stamped = (lines) => lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}`).join('\r\n');

  test("gives the agent the cause from each failed job's log, and nothing of the others", async () => {
    const pr = await stage.pullRequest();
    const sha = await pr.pull.headSha();
    expect(await pr.say('writer', '/lathe fix-ci')).toContain('No check has failed');
    const token = 'ghp\u001b[0m_Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St';
    const noise = Array.from({ length: 5000 }, (_, n) => `installing package ${n}`);
    const failure = [
      `using ${token}`,
      '\u001b[31mFAIL\u001b[0m median.test.js',
      '##[error]Process completed with exit code 1.',
    ];
    const job = (name, conclusion, log) =>
      pr.repository.addJob({
        sha,
        workflow: 'CI',
        name,
        conclusion,
        log,
        failedStep: conclusion === 'failure' ? 'npm test' : undefined,
      });
    await job('test', 'failure', stamped([...noise, ...failure, 'Post job cleanup.', 'tidying up']));
    await job('lint', 'failure', stamped(['a.txt:1 unused word']));
    await job('old', 'failure', undefined);
    await job('build', 'success', stamped(['all is well']));
    pr.repository.addForeignCheck({
      sha,
      name: 'coverage',
      conclusion: 'failure',
      summary: 'Coverage fell. <!-- hidden words -->',
    });

    const request = await pr.ask(shell('echo mended > a.txt', '', 'fix-ci'));
    expect(request.check).toMatchObject({
      name: 'Lathe / fix-ci',
      text: expect.stringContaining('FAIL median.test.js'),
    });
    await pr.carryOut('/lathe approve');
    const [{ text }] = stage.model.requests;
    for (const part of [
      'test\n\nStep "npm test" failed',
      'using [redacted]\nFAIL median.test.js',
      'unused word',
      'its log, which has expired',
      'Coverage fell.',
    ])
      expect(text).toContain(part);
    expect(text).not.toMatch(/package 0\b|tidying up|all is well|2026-01-01|Zq3k|hidden words/);
    expect(await pr.text('a.txt')).toBe('mended\n');
  });
});
