import { expect, test } from 'vitest';
import { timeLeftMs } from '../../lib/task/pipeline/produce/agent-session.ts';
import { Interruption } from '../../lib/task/pipeline/task.ts';
import { localTask, WAIT } from './local-task.ts';

/** Runs on a new machine, which is stopped once its agent waits. */
async function deploy({ runOnNewMachine, waitingAgent }) {
  const stop = new AbortController();
  const ended = runOnNewMachine(undefined, stop.signal).catch((fault) => fault);
  await waitingAgent();
  stop.abort(new Interruption('The worker is stopping'));
  expect(await ended).toBe(stop.signal.reason);
}

test('a merge that is half resolved outlasts more stops than a run may have crashes', async () => {
  const local = await localTask({
    history: `git checkout -q work; echo ours > notes.txt; git commit -qam Ours
      git checkout -q main; echo theirs > notes.txt; git commit -qam Theirs`,
    agent: `if [ ! -e one ]; then git merge main || touch one; ${WAIT}; fi
      if [ ! -e two ]; then touch two; ${WAIT}; fi
      grep -q '^<<<<<<<' notes.txt; echo both > notes.txt`,
  });
  const parents = await local.sh('git rev-parse work main');
  await deploy(local);
  await deploy(local);

  expect((await local.runOnNewMachine()).outcome.kind).toBe('pushed');
  expect(await local.sh('git rev-parse work^@; git show work:notes.txt')).toBe(`${parents}\nboth`);
  const [first, second, third] = local.agentRuns.map(({ timeoutMs }) => timeoutMs);
  expect([second < first, third < second]).toEqual([true, true]);
});

test('a run that is canceled between two workers hands over what its agent had done', async () => {
  const local = await localTask({ agent: `echo half > x; ${WAIT}` });
  await deploy(local);

  const { outcome } = await local.runOnNewMachine(undefined, AbortSignal.abort());
  expect([outcome.kind, local.agentRuns.length]).toEqual(['canceled', 1]);
  expect(await local.sh("git log --patch lathe -- '*/export.diff'")).toContain('+half');
});

const task = { limits: { timeoutMs: 100 } };
const before = { agentMs: 30 };
const paused = { work: { agentMs: 50 } };

test.each([
  ['a first turn', {}, 100],
  ['a first turn that was paused', { paused }, 50],
  ['a repair', { before, failed: {} }, 70],
  ['a repair that was paused', { before, failed: {}, paused }, 50],
  ['the turn after an answer', { before }, 100],
  ['the turn after an answer, once paused', { before, paused }, 80],
])('the time that is left for %s', (_, turn, ms) => {
  expect(timeLeftMs(task, turn)).toBe(ms);
});
