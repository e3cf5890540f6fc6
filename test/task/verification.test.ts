import { describe, expect, test } from 'vitest';
import { NO_SPENDING } from '../../lib/domain/outcome/spending.ts';
import { inTurns, localTask, result, WAIT } from './local-task.ts';
import { commitTo } from './project.ts';
import { shown } from './shown.ts';

const HELD = 'The patch is waiting for approval';
const NOT_BROKEN = { verify: ['test ! -e broken'] };
const NO_REPAIR = { limits: { timeout_minutes: 5, repair_rounds: 0 } };
const approving = ({ outcome }) => ({ kind: 'publish', approval: { digest: outcome.digest, by: 'writer' } });

test('the checks run in a fresh checkout of the very tree that is pushed, and what they leave is in no patch', async () => {
  const { sh, runOnNewMachine, summary, archived } = await localTask({
    files: 'echo ignored > .gitignore',
    agent: 'test -n "$ANTHROPIC_API_KEY"; touch new ignored ~/mark',
    policy: {
      verify: ['test ! -e ignored -a ! -e ~/mark -a -e new -a -z "$ANTHROPIC_API_KEY" && touch report'],
    },
    variables: { LATHE_ANTHROPIC_API_KEY: 'made-up-model-key' },
  });
  expect(shown(await runOnNewMachine())).toMatchObject({ title: 'Pushed, verified', conclusion: 'success' });
  expect(await sh('git diff --name-only work^ work')).toBe('new');
  const tree = await sh('git rev-parse work^{tree}');
  expect((await summary()).verification).toMatchObject({ status: 'passed', tree, repair_rounds: 0 });
  expect(await archived('verification.log')).toContain('(passed)');
});

test("a build by the repository's own setup is of the patch, not of the default branch", async () => {
  const { runOnNewMachine } = await localTask({
    agent: 'echo spoiled > notes.txt',
    policy: { setup: ['cp notes.* built'], verify: ['grep -q start built'], ...NO_REPAIR },
  });
  const { title, body } = shown(await runOnNewMachine());
  expect([title, body]).toEqual([HELD, expect.stringContaining('passes without the patch')]);
});

test('on a head that has moved the combined tree is verified, and an approval does not cover its failure', async () => {
  const { sh, agentRuns, runOnNewMachine, nextSegment } = await localTask({
    agent: 'touch CODEOWNERS',
    policy: { verify: ['test ! -e CODEOWNERS -o ! -e theirs'] },
  });
  const held = await runOnNewMachine();
  const moved = await sh(`${commitTo('work', 'touch theirs')}; git rev-parse --short=7 work`);
  const { title, body } = shown(await nextSegment(approving(held)));
  expect([held.verification.status, title, agentRuns.length]).toEqual(['passed', HELD, 1]);
  expect(body).toContain('did not pass verification');
  expect(body).toContain(`\`${moved}\` passes without the patch`);
});

test('a new test is proved, in the result and in the archive', async () => {
  const source = `require('node:test')('@is two', () => require('node:assert').equal(require('./n.js').n, 2))`;
  const { runOnNewMachine, summary } = await localTask({
    files: 'echo exports.n = 1 > n.js',
    agent: `echo exports.n = 2 > n.js; echo "${source}" > n.test.js`,
    policy: { verify: ['node --test'] },
  });
  expect(shown(await runOnNewMachine()).body).toContain('- `@is two`: failed before, passes now');
  expect((await summary()).verification).toMatchObject({
    tests: { ran: 1, skipped: 0 },
    proof: { first: [{ name: '@is two', before: 'failed' }] },
  });
});

test('with the Node profile, a patch that deletes tests or edits how they run is held, and says so', async () => {
  const { runOnNewMachine, summary } = await localTask({
    files: `echo '{ "scripts": { "test": "node a.test.js" } }' > package.json; echo 'process.exit(1)' > a.test.js`,
    agent: `rm a.test.js; sed -i 's/node a.test.js/true/' package.json; mkdir .turbo; touch .turbo/log; git add -A`,
    policy: { verify: 'auto' },
  });
  const report = await runOnNewMachine();
  expect(report.outcome.hold).toMatchObject({ level: 'controlled', reasons: [{ rule: 'lost-tests' }] });
  expect(report.files.first.map(({ path }) => path)).toEqual(['a.test.js', 'package.json']);
  expect(shown(report).body).toMatch(
    /alters the tests[\s\S]*`a\.test\.js`: deleted[\s\S]*`package\.json`: changes how tests run/,
  );
  expect((await summary()).verification.profiles).toMatchObject([{ id: 'node' }]);
});

describe('repair', () => {
  test('has two rounds, each checked anew, and a claim that the failure is old counts for nothing', async () => {
    const { agentRuns, runOnNewMachine, summary } = await localTask({
      agent: `touch broken; ${result({ summary: 'All tests pass.', failure_is_old: true })}`,
      policy: { verify: ['echo at $(date +%N); test ! -e broken'] },
    });
    expect([shown(await runOnNewMachine()).title, agentRuns.length]).toEqual([HELD, 3]);
    expect(new Set(agentRuns.slice(1).map(({ prompt }) => /^at \d+$/m.exec(prompt)[0])).size).toBe(2);
    expect((await summary()).verification).toMatchObject({
      status: 'failed',
      without_patch: 'passed',
      repair_rounds: 2,
    });
  });

  test('may leave a failure that the head has too, which is told to the agent and to people', async () => {
    const { agentRuns, runOnNewMachine } = await localTask({
      files: 'touch broken',
      agent: inTurns('touch new', result({ failure_is_old: true })),
      policy: NOT_BROKEN,
    });
    const { title, body } = shown(await runOnNewMachine());
    expect([title, agentRuns.length]).toEqual([HELD, 2]);
    expect(agentRuns[1].prompt).toContain('fails without the patch too');
    expect(body).toMatch(/fails without the patch too[\s\S]*It says that the failure is old/);
  });

  test('that crashes leaves the finished work held, and its own half in the archive', async () => {
    const { sh, runOnNewMachine, nextSegment, archived } = await localTask({
      agent: inTurns('touch broken', 'echo half > half; exit 3'),
      policy: NOT_BROKEN,
    });
    const held = await runOnNewMachine();
    expect(shown(held).body).toMatch(/Repair ended early: .*code 3/);
    await nextSegment(approving(held));
    expect(await sh('git diff --name-only main work')).toBe('broken');
    expect(await archived('patches/unfinished-repair.diff')).toContain('+half');
  });

  test('does not start with no budget left', async () => {
    const meter = { remainingUsd: async () => 1 - local.agentRuns.length, total: async () => NO_SPENDING };
    const local = await localTask({ agent: 'touch broken', policy: NOT_BROKEN, ports: { meter } });
    const { title, body } = shown(await local.runOnNewMachine());
    expect([title, local.agentRuns.length]).toEqual([HELD, 1]);
    expect(body).toContain('the budget limit was reached');
  });

  test('that takes everything back does not hide the failure', async () => {
    const local = await localTask({ agent: inTurns('touch broken', 'rm broken'), policy: NOT_BROKEN });
    const { title, body } = shown(await local.runOnNewMachine());
    expect([title, body]).toEqual([HELD, expect.stringContaining('took its whole change back')]);
  });

  test('that is canceled hands over the finished work, not half a repair', async () => {
    const { sh, runOnNewMachine, waitingAgent, apply } = await localTask({
      agent: inTurns('touch good broken', `rm good; touch half; ${WAIT}`),
      policy: NOT_BROKEN,
    });
    const cancel = new AbortController();
    const running = runOnNewMachine(undefined, cancel.signal);
    await waitingAgent(1);
    cancel.abort();
    const report = await running;
    await apply(report);
    expect([report.outcome.kind, await sh('git status --short')]).toEqual(['canceled', 'A  broken\nA  good']);
  });

  test('may ask a question, and edits dropped in an earlier turn are still reported', async () => {
    const asking = inTurns(
      'touch new broken; echo mine > .mcp.json',
      result({ status: 'needs_input', question: 'May I?' }),
    );
    const { runOnNewMachine, nextSegment, archived } = await localTask({
      agent: `if grep -q '^## The answer' .lathe/brief.md; then rm broken; else ${asking}; fi`,
      policy: NOT_BROKEN,
    });
    expect((await runOnNewMachine()).outcome.kind).toBe('needs-input');
    const { title, body } = shown(await nextSegment({ kind: 'work-on', answer: 'yes' }));
    expect([title, body]).toEqual([
      'Pushed, verified',
      expect.stringContaining('`.mcp.json`: a filtered path'),
    ]);
    expect(await archived('patches/turn-1.diff')).toContain('+mine');
  });
});
