import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Interruption } from '../../lib/task/pipeline/task.ts';
import { localTask, WAIT } from './local-task.ts';

/** Every write that a stop makes. */
const REDIS_IS_AWAY = /"starts":"0"|paused/;
const BEFORE_THE_SAVE = /"work":/;

const runOn = (disk, local, diesAt = undefined, signal = undefined) =>
  local.runOnNewMachine(diesAt, signal, disk);

/** Gives the file `x` as the agent had it. */
async function stopOn(disk, local, diesAt = undefined) {
  const stop = new AbortController();
  const ended = runOn(disk, local, diesAt, stop.signal).catch((fault) => fault);
  const x = await (await local.waitingAgent()).read('x');
  stop.abort(new Interruption('The worker is stopping'));
  expect((await ended).message).toBe(diesAt ? 'died' : 'The worker is stopping');
  return x.trim();
}

const crashOn = (disk, local) => expect(runOn(disk, local, BEFORE_THE_SAVE)).rejects.toThrow('died');

test('edits outlast more stops with no journal than a run may have crashes', async () => {
  const local = await localTask({ agent: `echo x >> x; if [ "$(wc -l < x)" -lt 3 ]; then ${WAIT}; fi` });
  await stopOn('a', local, REDIS_IS_AWAY);
  // It saves what the first left, and loses the journal once its own agent is at work.
  const isAway = { test: (write) => local.agentRuns.length > 1 && REDIS_IS_AWAY.test(write) };
  await stopOn('a', local, isAway);

  expect((await runOn('a', local)).outcome.kind).toBe('pushed');
  expect(await local.sh('git show work:x')).toBe('x\nx\nx');
  expect(local.agentRuns[2].prompt).toContain('You were interrupted');
  expect(await readdir(join(local.dir, 'a', 'unsaved'))).toEqual([]);
});

test('a second crash ends the run, which hands over what both agents did', async () => {
  const local = await localTask({
    agent: 'if [ -e one ]; then echo second > two; else echo first > one; fi',
  });
  await crashOn('a', local);
  await crashOn('a', local);

  const { outcome } = await runOn('a', local);
  expect(outcome).toEqual({ kind: 'error', reason: 'The agent was interrupted twice.' });
  expect(await local.sh("git log --patch lathe -- '*/export.diff'")).toMatch(/\+first[\s\S]*\+second/);
});

test('what was left on one machine is not used once another has saved more', async () => {
  const local = await localTask({ agent: `if [ ! -e x ]; then date +%s%N > x; ${WAIT}; fi` });
  await stopOn('a', local, REDIS_IS_AWAY);
  const saved = await stopOn('b', local);

  expect((await runOn('a', local)).outcome.kind).toBe('pushed');
  expect(await local.sh('git show work:x')).toBe(saved);
});

test('a secret in unsaved edits is found, and is not archived', async () => {
  const secret = 'a-credential-of-the-worker-4711';
  const local = await localTask({
    agent: `echo ${secret} > x; ${WAIT}`,
    credentials: [secret],
  });
  await stopOn('a', local, REDIS_IS_AWAY);

  const { files } = await runOn('a', local, undefined, AbortSignal.abort());
  expect(files.first.map(({ path }) => path)).toEqual(['x']);
  expect(await local.sh('git log --all --patch')).not.toContain(secret);
});

test('an agent whose mirror is damaged under it goes on with its edits', async () => {
  const local = await localTask({ agent: `if [ ! -e x ]; then echo kept > x; ${WAIT}; fi` });
  const ended = runOn('a', local).catch((fault) => fault);
  const agent = await local.waitingAgent();
  const [{ objects }] = local.mirrors;
  for (const name of await readdir(objects)) await rm(join(objects, name), { recursive: true });
  await agent.goOn();
  expect((await ended).name).toBe('GitError');

  expect((await runOn('a', local)).outcome.kind).toBe('pushed');
  expect(await local.sh('git show work:x')).toBe('kept');
});

test('a sandbox that its readers keep dying of ends the run', async () => {
  const local = await localTask({ agent: 'echo x > x' });
  await crashOn('a', local);
  // A fault that a worker outlives is no crash.
  const [faultAtTheSave, deathAtTheSave] = [/paused/, /paused|"readings":"0"/];
  for (const diesAt of [faultAtTheSave, deathAtTheSave, deathAtTheSave])
    await expect(runOn('a', local, diesAt)).rejects.toThrow('died');

  const { outcome } = await runOn('a', local, deathAtTheSave);
  expect(outcome).toEqual({ kind: 'error', reason: 'The agent was interrupted twice.' });
  expect(local.agentRuns).toHaveLength(1);
});
