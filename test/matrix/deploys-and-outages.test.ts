import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ANSWER, latch, shell } from '../scenarios/support/conversation.ts';
import { logOf } from '../scenarios/support/fleet.ts';
import { expectOneOfEach } from '../scenarios/support/invariant.ts';
import { stageOnSharedRedis } from '../scenarios/support/redis.ts';

const DONE = { finish: { status: 'done', summary: 'Done.' } };

/** A step at which the agent waits for ever. Claude Code writes its session a moment after it asks. */
function stall() {
  const { opened, open } = latch();
  return { step: { hang: true, before: () => sleep(500).then(open) }, reached: opened };
}

async function outage({ sharedRedis }, ms) {
  sharedRedis.cut();
  await sleep(ms);
  sharedRedis.cut(false);
}

test('two outages of Redis, each longer than a lease, leave a healthy agent with its worker', async () => {
  const stage = await stageOnSharedRedis({ LATHE_LEASE_SECONDS: '2' }, { spawn: true });
  await Promise.all([stage.serve(), stage.startWorker('two')]);
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const request = await pr.ask(shell('ask_model; ask_model; echo x >> x'));
  const away = { ...ANSWER, before: () => outage(stage, 2500) };
  // Long enough for a lease that is not renewed to be taken.
  stage.model.script([away, away, { ...ANSWER, before: () => sleep(3000) }]);

  await request.press('approve');
  await request.reaches('Pushed');
  await stage.idle();

  await expectOneOfEach({ pr, head, request });
  expect(logOf(stage).filter(({ msg }) => msg === 'Took up a run')).toHaveLength(1);
});

test('an agent whose time runs out while it waits for Redis goes on with its edits', async () => {
  const stage = await stageOnSharedRedis({}, { spawn: true });
  await stage.serve();
  const pr = await stage.pullRequest({ repository: { policy: 'limits: { timeout_minutes: 0.1 }' } });
  const request = await pr.ask(
    shell('if [ -e x ]; then echo after >> x; else echo before > x; ask_model; fi'),
  );
  const isBack = latch();
  const leave = async () => void outage(stage, 6000).then(isBack.open);
  stage.model.script([ANSWER, { ...ANSWER, before: leave }, ANSWER]);

  await request.press('approve');
  await isBack.opened;
  await stage.idle();

  expect([request.title, await pr.text('x')]).toEqual(['Pushed, not verified', 'before\nafter\n']);
});

test.each(['claude-p-stream', 'codex-exec'])(
  '%s goes on with its edits and its conversation on each next host, in a repair too, and on the same host after a kill',
  async (runner) => {
    const stage = await stageOnSharedRedis(
      { LATHE_AGENT_RUNNER: runner, LATHE_LEASE_SECONDS: '3' },
      { spawn: true },
    );
    const [, first] = await Promise.all([stage.serve(['--no-worker']), stage.startWorker('one')]);
    const policy = 'verify: [test ! -e broken]\nlimits: { repair_rounds: 1 }';
    const pr = await stage.pullRequest({ repository: { policy }, files: { '.gitignore': 'notes\n' } });
    const request = await pr.ask('/lathe process think of a number');
    const [unsaved, atWork, inRepair] = [stall(), stall(), stall()];
    stage.model.script([
      { shell: 'node -p "1234 * 2" | tee log; rm README.md' },
      unsaved.step,
      { shell: 'touch broken; echo resumed > notes', expect: ['You were interrupted'] },
      atWork.step,
      { shell: 'cat notes >> log', expect: ['You were interrupted'] },
      DONE,
      { shell: 'node -p "4321 * 2" | tee -a log', expect: ['Your work did not pass'] },
      inRepair.step,
      { shell: 'rm broken' },
      DONE,
    ]);

    await request.press('approve');
    await unsaved.reached;
    const head = await pr.pull.push('writer', { meanwhile: 'x' });
    await stage.kill('SIGKILL', first);
    const again = await stage.startWorker('one');
    await Promise.race([atWork.reached, stage.idle()]);
    await stage.kill('SIGTERM', again);
    const second = await stage.startWorker('two');
    await Promise.race([inRepair.reached, stage.idle()]);
    await stage.kill('SIGTERM', second);
    await stage.startWorker('three');
    await stage.idle();

    expect([await pr.text('log'), await pr.text('README.md')]).toEqual(['2468\nresumed\n8642\n', undefined]);
    expect((await pr.repository.git('rev-parse', 'feature^')).trim()).toBe(head);
    expect(request.title).toMatch(/^Pushed, verified/);
    expect(stage.model.requests.at(-1).toolResults).toMatchObject({
      call_1: expect.stringContaining('2468'),
      call_7: expect.stringContaining('8642'),
    });
    const takenUp = logOf(stage).filter(({ msg }) => msg === 'Took up a run');
    expect(takenUp.map(({ attempt }) => attempt)).toEqual([1, 1, 1, 1]);
    const { files } = await request.archive();
    expect(files.filter((path) => path.endsWith('/events.jsonl'))).toHaveLength(4);
  },
);
