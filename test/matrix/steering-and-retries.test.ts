import { expect, test } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { ANSWER, latch, shell } from '../scenarios/support/conversation.ts';
import { stageOnSharedRedis } from '../scenarios/support/redis.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();
const DONE = { finish: { status: 'done', summary: 'Done.' } };
const PUSHED = 'Pushed, not verified';
const COSTLY = { inputTokens: 50_000, outputTokens: 0 };
/** Stalls in a checkout that lacks its first edit. */
const HALVES = 'if [ -e half ]; then touch rest; else touch half; ask_model; fi';

test.each(['claude-p-stream', 'codex-exec'])(
  '%s is steered on a worker, in the queue and at work, by comment and by API',
  async (runner) => {
    const hosts = await stageOnSharedRedis({ LATHE_AGENT_RUNNER: runner });
    await hosts.serve(['--no-worker']);
    await hosts.startWorker('one');
    const pr = await hosts.pullRequest({ files: { 'code.js': 'a\nb\n' } });
    const [ahead, queued] = [latch(), latch()];
    const steerAtWork = async () => {
      await pr.replyTo(() =>
        pr.pull.commentInline('writer', { path: 'code.js', line: 2, body: '/lathe steer Rename this.' }),
      );
    };
    hosts.model.script([
      { ...ANSWER, before: async () => Promise.all([ahead.open(), queued.opened]) },
      { shell: 'echo c >> code.js', expect: ['Be brief.'] },
      { ...DONE, before: steerAtWork },
      DONE,
    ]);
    await pr.ask(shell('true', '--runner command', 'ask'));
    await ahead.opened;
    const request = await pr.ask('/lathe process --yes go');
    const sent = await hosts.api.post(`/api/intents/${request.id}/steer`, {
      text: 'Be brief.',
      actor: 'jane',
    });
    expect(sent.data).toMatchObject([{ sender: 'token:LATHE_API_TOKEN', delivered_at: null }]);
    queued.open();
    await hosts.idle();

    expect(request.title).toBe(PUSHED);
    expect(hosts.model.requests.at(-1).text).toMatch(
      /adds to the request:\n\nwriter writes:\n\nOn `code\.js`, line 2:\n\nRename this\./,
    );
    const { messages, run_id } = (await hosts.api.get(`/api/intents/${request.id}`)).data;
    expect(messages.map(({ delivered_at }) => delivered_at)).toEqual([
      expect.any(String),
      expect.any(String),
    ]);
    const events = (await hosts.api.get(`/api/runs/${run_id}/events`)).data;
    expect(events.filter(({ kind }) => kind === 'started')).toHaveLength(1);
    expect(events.flatMap(({ message_id }) => message_id ?? [])).toEqual(messages.map(({ id }) => id));
    expect(await hosts.api.post(`/api/intents/${request.id}/steer`, { text: 'Wait!' })).toMatchObject({
      status: 422,
      error: expect.stringContaining('it has ended, so the message was not delivered'),
    });
  },
);

/** Gives a request whose agent has made its first edit, and waits for the model. */
async function halfDone(pr) {
  const stalled = latch();
  stage.model.script([ANSWER, { hang: true, before: async () => stalled.open() }, ANSWER]);
  const request = await pr.ask(shell(HALVES, '--yes'));
  await stalled.opened;
  return request;
}

test('after a cancel, a retry goes on from the edits, on a head that has moved, with the message that was missed', async () => {
  const pr = await stage.pullRequest();
  const first = await halfDone(pr);
  await pr.say('writer', '/lathe steer Use tabs.');
  await pr.pull.comment('writer', '/lathe cancel');
  await stage.idle();
  expect(first.body).toMatch(/to go on from the edits so far.*- Not delivered, from @writer/s);
  expect(pr.lathesComments.at(-1).body).toContain(
    `@writer, \`${first.id}\` ended before its agent got your message`,
  );
  await pr.pull.push('writer', { 'by-hand': 'x' });

  const second = await pr.ask('/lathe retry', 'maintainer');
  expect(second.body).toMatch(/\*\*Earlier work:\*\* .* its edits to 1 file.*given the 1 message.*Use tabs/s);
  await second.press('approve');
  await stage.idle();

  expect([second.title, await pr.text('half'), await pr.text('rest'), await pr.text('by-hand')]).toEqual([
    PUSHED,
    '',
    '',
    'x',
  ]);
  expect(stage.model.requests.at(-1).text).toMatch(/## New messages.*Use tabs.*## You were stopped/s);
  expect(second.body).toContain('- Delivered, from @writer');
});

test('a retry that is written with the cancel still gets the edits', async () => {
  const pr = await stage.pullRequest();
  await halfDone(pr);
  await pr.pull.comment('writer', '/lathe cancel');
  await pr.pull.comment('writer', '/lathe retry --yes');
  await stage.idle();
  expect([pr.requests[1].title, await pr.text('half'), await pr.text('rest')]).toEqual([PUSHED, '', '']);
});

test('after the budget is spent, a retry with a larger one goes on in the same conversation', async () => {
  const pr = await stage.pullRequest();
  const first = await pr.carryOut('/lathe process --yes --runner claude-p-stream --budget 0.1 count', {
    script: [{ shell: 'node -p "1234 * 2" | tee number' }, { shell: 'true', usage: COSTLY }],
  });
  expect([first.title, first.body]).toEqual(['Stopped at a limit', expect.stringContaining('`--budget`')]);
  expect(await pr.say('writer', '/lathe retry --budget 900')).toContain('above the limit');

  const second = await pr.carryOut('/lathe retry --yes --budget 2', {
    script: [DONE],
  });

  expect([second.title, await pr.text('number')]).toEqual([PUSHED, '2468\n']);
  expect(second.body).toContain('of $2.00');
  expect(stage.model.requests.at(-1).text).toContain('1234 * 2');
});

test("a failed agent's edits are taken over unless the retry is fresh, and their expiry is named", async () => {
  const pr = await stage.pullRequest();
  const detailOf = async ({ id }) => (await stage.api.get(`/api/intents/${id}`)).data;
  const expire = async ({ run_id }) => stage.redis((redis) => redis.del(KEYS.journal(run_id)));
  const first = await pr.run('echo more >> work; exit 1');
  const fresh = (await stage.api.post(`/api/intents/${first.id}/retry`, { fresh: true })).data;
  expect((await detailOf(fresh)).metadata.earlier_run_id).toBeNull();
  await stage.idle();
  const second = await pr.carryOut('/lathe approve');
  const third = await pr.carryOut('/lathe retry --yes');
  expect(await (await third.archive()).read('exported-files/work')).toBe('more\nmore\n');

  const waiting = await pr.ask('/lathe retry');
  await expire(await detailOf(third));
  await pr.carryOut('/lathe approve', { script: [] });
  expect([second.title, waiting.body]).toEqual(['The agent failed', expect.stringContaining('have expired')]);

  const last = await pr.carryOut('/lathe retry --yes');
  await expire(await detailOf(last));
  expect((await pr.ask('/lathe retry')).body).toContain('have expired, so the agent starts over');
});

test('work that someone steered is not pushed once they have lost their access', async () => {
  const pr = await stage.pullRequest();
  pr.repository.setRole('colleague', 'write');
  async function meanwhile() {
    await pr.say('colleague', '/lathe steer Use tabs.');
    pr.repository.setRole('colleague', 'read');
  }
  const request = await pr.run('touch new', { meanwhile, more: [ANSWER] });
  expect([await pr.text('new'), request.body]).toEqual([
    undefined,
    expect.stringContaining('colleague may no longer approve'),
  ]);
});

test('a secret among the edits that a retry takes over is found again, and reaches no branch', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'limits: { repair_rounds: 0 }' } });
  const tail = 'Zx8Qw3Er5Ty7Ui9Op1As2Df4Gh6Jk8Lz0Xc1';
  await pr.run(
    `[ -e key ] || { printf 'ghp_%s\\n' $(echo ${[...tail].reverse().join('')} | rev) > key; exit 1; }`,
  );

  const second = await pr.carryOut('/lathe retry --yes');

  expect([second.title, await pr.text('key')]).toEqual(['The patch is waiting for approval', undefined]);
  expect(second.body).toContain('what looks like a secret');
  expect(await pr.repository.git('log', '--patch', 'lathe', '--')).not.toContain(tail);
});

test("a fork's retry goes on from the edits, and hands them over", async () => {
  const pr = await stage.pullRequest({ author: 'stranger', fork: true });
  await pr.run('if [ -e half ]; then touch rest; else touch half; exit 1; fi');
  const second = await pr.ask('/lathe retry');
  stage.model.script([ANSWER]);
  await second.press('approve');
  await stage.idle();

  const sh = await pr.checkout();
  expect([await pr.text('half'), await sh(`${second.applyCommand}; ls half rest`)]).toEqual([
    undefined,
    expect.stringMatching(/half\nrest$/),
  ]);
});
