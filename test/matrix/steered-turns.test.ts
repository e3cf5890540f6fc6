import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { NO_SPENDING } from '../../lib/domain/outcome/spending.ts';
import { FileInbox } from '../../lib/local/ports/inbox.ts';
import { Interruption } from '../../lib/task/pipeline/task.ts';
import { localTask, result, WAIT } from '../task/local-task.ts';

const TURN = 'echo turn >> notes.txt';
const NEW = /## New messages[^#]*Use tabs/;
const KNOWN = /## Earlier messages[^#]*Use tabs/;

async function openInbox() {
  const folder = await mkdtemp(join(tmpdir(), 'lathe-inbox-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const inbox = new FileInbox(folder, 1);
  const say = (text) => inbox.add({ id: text, actor: 'writer', text, sentAt: new Date().toISOString() });
  return { folder, inbox, say };
}

/** A pipeline whose inbox gets a message at the last moment: just as it is first to be closed. */
async function steeredLate({ ports = {}, ...options }) {
  const { inbox, say } = await openInbox();
  const close = inbox.close.bind(inbox);
  inbox.close = async (count, delivered) => {
    if (count === 0) await say('Use tabs.');
    return close(count, delivered);
  };
  return { ...(await localTask({ agent: TURN, ...options, ports: { ...ports, inbox } })), inbox, say };
}

test('a message that comes as the verified work is about to be pushed gets its turn, and the next is refused', async () => {
  const local = await steeredLate({ policy: { verify: ['true'] } });

  const { outcome, verification, repairs } = await local.runOnNewMachine();

  expect([outcome.kind, verification.turn, repairs.rounds]).toEqual(['pushed', 2, 0]);
  expect(await local.sh('git log --format=%p main..work | wc -l; git show work:notes.txt')).toBe(
    '1\nstart\nturn\nturn',
  );
  expect(local.agentRuns[1].prompt).toMatch(NEW);
  expect(local.agentRuns[1].timeoutMs).toBeLessThan(local.agentRuns[0].timeoutMs);
  expect(await local.say('Too late.')).toBeUndefined();
});

test('with no budget left for that turn, nothing is pushed, and the work and the message are archived', async () => {
  const dollars = [1, 0];
  const meter = { remainingUsd: async () => dollars.shift(), record() {}, total: async () => NO_SPENDING };
  const local = await steeredLate({ ports: { meter } });

  expect((await local.runOnNewMachine()).outcome).toEqual({ kind: 'limit-hit', limit: 'budget' });
  expect(await local.sh('git show work:notes.txt')).toBe('start');
  expect(await local.archived('patches/export.diff')).toContain('+turn');
  expect(JSON.parse(await local.archived('steering.json'))).toMatchObject([{ delivered_at: null }]);
});

test('a crash that loses the turn in which a message was delivered does not push the work from before it', async () => {
  const local = await steeredLate({});
  await expect(local.runOnNewMachine(/\\"heard\\"/)).rejects.toThrow('died');
  await expect.poll(async () => (await local.inbox.read())[0].deliveredAt).toBeDefined();

  expect((await local.runOnNewMachine()).outcome.kind).toBe('pushed');
  expect(local.agentRuns.at(-1).prompt).toMatch(NEW);
  expect(await local.sh('git show work:notes.txt')).toBe('start\nturn\nturn');
});

test('a message from before a deploy is new to one turn, and a repair is reminded of it', async () => {
  const { inbox, say } = await openInbox();
  const local = await localTask({
    policy: { verify: ['test ! -e broken'] },
    agent: `if [ -e broken ]; then rm broken; elif [ -e half ]; then touch broken; else touch half; ${WAIT}; fi`,
    ports: { inbox },
  });
  const stop = new AbortController();
  const stopped = local.runOnNewMachine(undefined, stop.signal).catch((error) => error);
  await local.waitingAgent();
  await say('Use tabs.');
  stop.abort(new Interruption('The worker is stopping'));
  await stopped;

  expect((await local.runOnNewMachine()).outcome.kind).toBe('pushed');
  expect(local.agentRuns.map(({ prompt }) => [NEW.test(prompt), KNOWN.test(prompt)])).toEqual([
    [false, false],
    [true, false],
    [false, true],
  ]);
});

test('a message that meets a question goes with the answer', async () => {
  const asks = result({ status: 'needs_input', question: 'Which?' });
  const local = await steeredLate({ agent: `grep -q 'You asked' .lathe/brief.md && ${TURN} || ${asks}` });
  expect([(await local.runOnNewMachine()).outcome.kind, local.agentRuns.length]).toEqual(['needs-input', 1]);

  expect((await local.nextSegment({ kind: 'work-on', answer: 'That.' })).outcome.kind).toBe('pushed');
  expect(local.agentRuns[1].prompt).toMatch(NEW);
});

test('of messages that race with the close, each is either counted or refused, and the next segment takes more', async () => {
  const { folder, inbox, say } = await openInbox();
  async function closeOnLast() {
    const { length } = await inbox.read();
    return (await inbox.close(length, [])) ? length : closeOnLast();
  }

  const [first, counted, ...others] = await Promise.all([
    say('a'),
    closeOnLast(),
    ...['b', 'c', 'd'].map(say),
  ]);

  expect([first, ...others].filter(Boolean)).toHaveLength(counted);
  await inbox.open();
  expect(await say('e')).toBeUndefined();
  await new FileInbox(folder, 2).open();
  await say('f');
  expect((await inbox.read()).slice(counted)).toMatchObject([{ text: 'f' }]);
});

test('a plan that a message had the agent revise is the one that is published', async () => {
  const local = await steeredLate({
    agent: `grep -q 'Use tabs' .lathe/brief.md && echo With tabs. || echo With spaces.`,
  });
  local.task.mode = 'plan';

  expect((await local.runOnNewMachine()).plan.approach).toBe('With tabs.');
});
