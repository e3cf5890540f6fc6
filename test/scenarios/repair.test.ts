import { expect, test } from 'vitest';
import { ANSWER, result, shell } from './support/conversation.ts';
import { ownStage, sharedStage } from './support/stage.ts';

const stage = sharedStage();
const HELD = 'The patch is waiting for approval';
const POLICY = 'verify: [test ! -e broken]';

const inTurns = (first, repair) =>
  `if grep -q '^## Your work did not pass' .lathe/brief.md; then ${repair}; else ${first}; fi`;

test('a question in a round of repair is answered, and edits dropped in an earlier turn are still reported', async () => {
  const pr = await stage.pullRequest({ repository: { policy: POLICY } });
  const turns = inTurns(
    'touch new broken; echo mine >> CLAUDE.md',
    result({ status: 'needs_input', question: 'May I?' }),
  );
  const request = await pr.run(
    `if grep -q '^## The answer' .lathe/brief.md; then rm broken; else ${turns}; fi`,
    { more: [ANSWER] },
  );
  await pr.carryOut('/lathe answer yes');
  expect([request.title, request.body]).toEqual([
    'Pushed, verified',
    expect.stringContaining('`CLAUDE.md`: a filtered path'),
  ]);
  expect(await (await request.archive()).read('patches/turn-1.diff')).toContain('+mine');
});

test('a cancel during repair hands over the finished work, not half a repair', async () => {
  const pr = await stage.pullRequest({ repository: { policy: POLICY } });
  const cancel = () => pr.say('writer', '/lathe cancel');
  const request = await pr.run(inTurns('touch good broken', 'rm good; touch half; ask_model; sleep 600'), {
    more: [ANSWER, { ...ANSWER, before: cancel }],
  });
  expect(request.title).toBe('Canceled');
  expect(await (await pr.checkout())(`${request.applyCommand}; git status --short`)).toBe(
    'A  broken\nA  good',
  );
});

test('a repair that takes everything back does not hide the failure', async () => {
  const pr = await stage.pullRequest({ repository: { policy: POLICY } });
  const request = await pr.run(inTurns('touch broken', 'rm broken'), { more: [ANSWER] });
  expect([request.title, request.body]).toEqual([
    HELD,
    expect.stringContaining('took its whole change back'),
  ]);
});

test('the checks run again after each round, even on the same tree', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'verify: ["echo at $(date +%N); false"]' } });
  await pr.run('touch new', { more: [ANSWER, ANSWER] });
  expect(new Set(stage.model.requests.slice(1).map(({ text }) => /^at \d+$/m.exec(text)[0])).size).toBe(2);
});

test("a build by the repository's own setup is of the patch, not of the default branch", async () => {
  const policy = 'setup: [cp a.* built]\nverify: [grep -q one built]\nlimits: { repair_rounds: 0 }';
  const pr = await stage.pullRequest({ repository: { policy } });
  const request = await pr.run('echo spoiled > a.txt');
  expect([request.title, request.body]).toEqual([HELD, expect.stringContaining('passes without the patch')]);
});

test('an undo that conflicts is not called verified', async () => {
  const pr = await stage.pullRequest({ repository: { policy: POLICY } });
  await pr.run('sed -i s/one/ONE/ a.txt');
  await pr.pull.push('writer', { 'a.txt': 'uno\n' });
  expect((await pr.carryOut('/lathe undo --yes', { script: [] })).body).toMatch(
    /conflicts[\s\S]*\| not verified \|/,
  );
});

test('a worker killed during verification verifies again, and runs no second agent', async () => {
  const own = await ownStage({ LATHE_LEASE_SECONDS: '2' }, { spawn: true });
  await own.serve();
  const pr = await own.pullRequest({ repository: { policy: 'verify: [sleep 2; test -e new]' } });
  own.model.script([ANSWER]);
  const request = await pr.ask(shell('touch new', '--yes'));
  await own.reachesStep(request.id, 'verifying');
  await own.kill();
  await own.serve();
  await own.idle();
  expect([request.title, own.model.requests.length]).toEqual(['Pushed, verified', 1]);
});
