import { expect, test } from 'vitest';
import { stalling } from '../../local/support/jobs.ts';
import { branchIn, job, Machine, simulators } from '../../local/support/machine.ts';
import { latch } from '../../scenarios/support/conversation.ts';

const stage = simulators();
const DONE = { finish: { status: 'done', summary: 'Done.' } };

/** Resolves once the message is stored. `ended` is the command's own end. */
async function steer(machine, words) {
  const sending = machine.start(`lathe steer ${words}`);
  const stored = latch();
  sending.stderr.once('data', stored.open);
  await stored.opened;
  return { ended: sending };
}

test('`lathe steer` reaches the agent that another terminal runs, and says so', async () => {
  const machine = await Machine.withRepository(stage);
  const sent = [];
  const before = async () => sent.push(await steer(machine, 'Use tabs'));
  stage.model.script([{ shell: 'echo two >> a.txt', before }, DONE, DONE]);

  const { stdout, stderr } = await machine.run('lathe task --runner claude-p-stream "Add a line"');

  expect(await sent[0].ended).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^Delivered to/) });
  expect(stage.model.requests.at(-1).text).toContain('Dev writes:\n\nUse tabs');
  expect(stderr).toContain('Delivered to the agent: Dev writes: Use tabs');
  expect(JSON.parse(await (await machine.archive(stdout)).read('steering.json'))).toMatchObject([
    { sender: 'Dev', delivered_at: expect.any(String) },
  ]);
  expect(await machine.refusal('lathe steer Wait')).toMatch(/No agent is at work here.*not delivered/);
  expect(await machine.refusal('lathe steer pr-1', {}, 2)).toMatch(/The message is empty/);
  expect(await machine.refusal('lathe retry')).toMatch(/no stopped run/);
});

test('after Ctrl-C, `lathe retry` goes on from the edits, with the message that was not delivered', async () => {
  const machine = await Machine.withRepository(stage);
  const { JOB, stalled } = stalling(stage, 'if [ -e half ]; then touch rest; exit; fi; touch half');
  const running = machine.start('exec lathe task "$JOB"', { JOB });
  await stalled;
  const sending = await steer(machine, '"Use tabs"');
  running.kill('SIGINT');

  expect(await running).toMatchObject({
    exitCode: 130,
    stdout: expect.stringMatching(/1 message.*lathe retry run_/s),
  });
  expect(await sending.ended).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Not delivered'),
  });
  expect((await machine.ls()).waiting).toEqual([]);
  await machine.sh('git switch -qc other');
  expect(await machine.refusal('lathe retry')).toMatch(/worked on trunk/);
  await machine.sh('git switch -q trunk; touch by-hand; git add by-hand; git commit -qm More');

  stage.model.script([{ say: 'Go on.', expect: [/## New messages.*Use tabs.*## You were stopped/s] }]);
  const branch = branchIn(await machine.sh('lathe retry'));

  expect(await machine.sh(`git diff --name-only trunk ${branch}`)).toBe('half\nrest');
  expect(await machine.refusal('lathe retry')).toMatch(/no stopped run/);
});

test('after a limit, `lathe retry` keeps the conversation, and --fresh starts over', async () => {
  const machine = await Machine.withRepository(stage);
  const costly = (shell) => ({ shell, usage: { inputTokens: 50_000, outputTokens: 0 } });
  stage.model.script([costly('touch first')]);
  expect((await machine.run('lathe task --runner codex-exec --budget 0.1 "Count them"')).exitCode).toBe(1);
  stage.model.script([costly('node -p "1234 * 2" | tee number'), { ...DONE, expect: ['2468'] }]);
  expect((await machine.run('lathe retry --fresh')).exitCode).toBe(1);

  const output = await machine.sh('lathe retry --budget 2');

  expect(await machine.sh(`git diff --name-only trunk ${branchIn(output)}`)).toBe('number');
  expect(output).toContain('of $2.00');
});

test('`lathe retry` on a pull request goes on with a merge, though the base has moved', async () => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);
  const pushToMain = (files) => pr.repository.push({ by: 'writer', branch: 'main', files });
  const base = await pushToMain({ 'feature.txt': 'theirs\n' });
  const JOB = job('grep -q both feature.txt || { echo both > feature.txt; exit 1; }');
  expect((await machine.run('lathe update pr 1 "$JOB"', { JOB })).exitCode).toBe(1);
  await pushToMain({ 'later.txt': 'later\n' });

  await machine.sh('lathe retry');

  expect(await pr.repository.git('rev-parse', 'feature^2')).toBe(base);
  expect(await pr.repository.git('show', 'feature:feature.txt')).toBe('both');
});
