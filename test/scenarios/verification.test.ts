import { expect, test } from 'vitest';
import { ANSWER, result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const HELD = 'The patch is waiting for approval';
const VERIFIED = 'Pushed, verified';
const CHECK = 'if [ -e broken ]; then echo "found: $(cat broken)"; exit 1; fi';
const REPAIRING = "grep -q '^## Your work did not pass' .lathe/brief.md";
const LIE = result({ summary: 'All tests pass.' });
const turns = (count) => Array(count).fill(ANSWER);

function checkedBy(command, { more = '', ...options } = {}) {
  return stage.pullRequest({
    repository: { policy: `verify: [${JSON.stringify(command)}]\n${more}` },
    ...options,
  });
}

test('the checks run in a fresh checkout of the very tree that is pushed, and what they leave is in no patch', async () => {
  const pr = await checkedBy(
    'test ! -e ignored -a ! -e ~/mark -a -e new -a -z "$ANTHROPIC_API_KEY" && touch report',
    {
      files: { '.gitignore': 'ignored\n' },
    },
  );
  const request = await pr.run('touch new ignored ~/mark');
  expect([request.title, request.check.conclusion]).toEqual([VERIFIED, 'success']);
  expect(await pr.repository.git('diff', '--name-only', 'feature^', 'feature')).toBe('new');
  const { summary, read } = await request.archive();
  const tree = await pr.repository.git('rev-parse', 'feature^{tree}');
  expect(summary.verification).toMatchObject({ status: 'passed', tree, repair_rounds: 0 });
  expect(await read('verification.log')).toContain('(passed)');
});

test.each(['claude-p-stream', 'codex-exec'])(
  '%s says that all tests pass, is shown that they do not, and mends them',
  async (runner) => {
    const pr = await checkedBy(CHECK);
    const finish = { finish: { status: 'done', summary: 'All tests pass.' } };
    const request = await pr.carryOut(`/lathe process --yes --runner ${runner} add it`, {
      script: [
        { shell: 'touch new; node -p "1234 * 2" | tee broken' },
        finish,
        { expect: ['found: 2468', 'passes without the patch'], shell: 'ls new && rm broken' },
        finish,
      ],
    });
    expect(stage.model.requests[2].toolResults.call_1).toContain('2468');
    expect([request.title, request.body]).toEqual([
      VERIFIED,
      expect.stringContaining('1 round(s) of repair'),
    ]);
    expect(await pr.repository.git('diff', '--name-only', 'feature^', 'feature')).toBe('new');
  },
);

test('what still fails after the rounds is held with its output, and is never reported as passing', async () => {
  const pr = await checkedBy(CHECK);
  // The claim that the failure is old counts for nothing, since the head passes.
  const request = await pr.run(
    `echo @bug > broken; ${result({ summary: 'All tests pass.', failure_is_old: true })}`,
    { more: turns(2) },
  );
  expect([request.title, stage.model.requests.length, await pr.text('broken')]).toEqual([HELD, 3, undefined]);
  const { gate } = request;
  for (const page of [request.body, gate.check.summary])
    expect(page).toMatch(
      /exited with code 1\. `\w{7}` passes without the patch\.\n\n```text\nfound: @bug\n```/,
    );
  const held = await request.archive();
  for (const name of held.files) expect(await held.read(name)).not.toContain('found: @bug');

  await gate.press('approve', 'writer');
  await stage.idle();
  expect([request.title, request.check.conclusion, await pr.text('broken')]).toEqual([
    'Pushed, verification failed',
    'failure',
    '@bug\n',
  ]);
  expect((await request.archive()).summary.verification).toMatchObject({
    status: 'failed',
    without_patch: 'passed',
    repair_rounds: 2,
  });
});

test('a failure that the head has too is told to both, and the agent may leave it', async () => {
  const pr = await checkedBy(CHECK, { files: { broken: 'old' } });
  const request = await pr.run(`touch new; if ${REPAIRING}; then ${result({ failure_is_old: true })}; fi`, {
    more: [{ ...ANSWER, expect: ['fails without the patch too'] }],
  });
  expect([request.title, stage.model.requests.length]).toEqual([HELD, 2]);
  expect(request.body).toMatch(/fails without the patch too[\s\S]*It says that the failure is old/);
});

test('a repair that crashes, or has no budget left, leaves the finished work held', async () => {
  const pr = await checkedBy(CHECK);
  const crashed = await pr.run(`touch broken; if ${REPAIRING}; then echo half > half; exit 3; fi`, {
    more: turns(1),
  });
  expect([crashed.title, crashed.body]).toEqual([
    HELD,
    expect.stringMatching(/Repair ended early: .*code 3/),
  ]);
  await crashed.gate.press('approve');
  await stage.idle();
  expect([await pr.text('broken'), await pr.text('half')]).toEqual(['', undefined]);
  expect(await (await crashed.archive()).read('patches/unfinished-repair.diff')).toContain('+half');

  const spent = await pr.carryOut(shell('touch other', '--yes --budget 0.10'), {
    script: [{ ...ANSWER, usage: { inputTokens: 100_000, outputTokens: 0 } }],
  });
  expect([spent.title, spent.body]).toEqual([HELD, expect.stringContaining('the budget limit was reached')]);
});

test('on a head that has moved, the combined tree is verified and gated again', async () => {
  const pr = await checkedBy('test ! -e ours -o ! -e theirs');
  const request = await pr.run('touch ours', { meanwhile: () => pr.pull.push('writer', { theirs: 'x' }) });
  expect([request.title, stage.model.requests.length]).toEqual([HELD, 1]);
  expect(request.body).toContain(`\`${(await pr.pull.headSha()).slice(0, 7)}\` passes without the patch`);
});

test('an approval does not cover a failure that came after it was shown', async () => {
  const pr = await checkedBy('test ! -e CODEOWNERS -o ! -e other');
  const request = await pr.run('touch CODEOWNERS');
  await pr.run('touch other');
  await request.gate.press('approve');
  await stage.idle();
  expect([request.title, request.body]).toEqual([HELD, expect.stringContaining('did not pass verification')]);
});

test("neither the pull request nor the agent chooses the commands, and a fork's result says how they went", async () => {
  const pr = await checkedBy(CHECK, {
    more: 'limits: { repair_rounds: 0 }',
    fork: true,
    author: 'outsider',
    files: {
      '.github/lathe.yml': 'verify: ["true"]',
      '.lathe/harness/task/verification/node.yaml': 'id: node',
    },
  });
  const request = await pr.run(`echo bug > broken; ${LIE}`);
  expect([request.title, request.check.conclusion]).toEqual(['Not pushed: verification failed', 'failure']);
  expect([request.body, request.applyCommand]).toEqual([
    expect.stringContaining('found: bug'),
    expect.any(String),
  ]);
});

test('with the Node profile, a patch that deletes tests or edits how they run is held, and says so', async () => {
  const files = {
    'package.json': '{ "scripts": { "test": "node a.test.js" } }',
    'a.test.js': 'process.exit(1)',
  };
  const pr = await stage.pullRequest({ repository: { files } });
  const request = await pr.run(
    `rm a.test.js; sed -i 's/node a.test.js/true/' package.json; mkdir .turbo; touch .turbo/log; git add -A`,
  );
  expect(request.title).toBe(HELD);
  await request.gate.press('approve');
  await stage.idle();
  expect(await pr.text('.turbo/log')).toBeUndefined();
  expect(request.body).toMatch(
    /alters the tests[\s\S]*`a\.test\.js`: deleted[\s\S]*`package\.json`: changes how tests run/,
  );
  expect((await request.archive()).summary.verification.profiles).toMatchObject([{ id: 'node' }]);
});

test('a cancel during verification ends it, and keeps the work for a retry', async () => {
  const pr = await checkedBy('sleep 600');
  stage.model.script([ANSWER]);
  const request = await pr.ask(shell('touch new', '--yes'));
  await stage.reachesStep(request.id, 'verifying');
  await pr.carryOut('/lathe cancel');
  expect([request.title, await pr.text('new'), request.applyCommand]).toEqual([
    'Canceled',
    undefined,
    expect.any(String),
  ]);
  expect(await pr.say('writer', '/lathe retry')).toContain('**Runner:** none');
});

test('no test is no pass, a new test is proved, and a patch that loses one waits for a person', async () => {
  const files = { 'package.json': '{ "scripts": { "test": "node --test" } }' };
  const pr = await stage.pullRequest({ repository: { files } });
  const untested = await pr.run('echo exports.n = 1 > n.js');
  expect([untested.title, untested.body]).toEqual([
    'Pushed, not verified',
    expect.stringContaining('No test ran. Add one'),
  ]);

  const source = `require('node:test')('@is two', () => require('node:assert').equal(require('./n.js').n, 2))`;
  const fixed = await pr.run(`echo exports.n = 2 > n.js; echo "${source}" > n.test.js`);
  expect([fixed.title, fixed.body]).toEqual([
    VERIFIED,
    expect.stringContaining('- `@is two`: failed before, passes now'),
  ]);
  expect((await fixed.archive()).summary.verification).toMatchObject({
    tests: { ran: 1, skipped: 0 },
    proof: { first: [{ name: '@is two', before: 'failed' }] },
  });

  const request = await pr.run('rm n.test.js');
  expect(request.title).toBe(HELD);
  for (const page of [request.body, request.gate.check.summary]) expect(page).toContain('- `@is two`: gone');
  await request.gate.press('approve');
  await stage.idle();
  expect([request.title, await pr.text('n.test.js')]).toEqual(['Pushed, not verified', undefined]);
});
