import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ANSWER, shell } from './support/conversation.ts';
import { processesNamed } from './support/processes.ts';
import { ownStage, PATH, sharedStage } from './support/stage.ts';

describe('an agent is reported as it ended, and archived', () => {
  const stage = sharedStage({
    LATHE_SANDBOX_MEMORY_MB: '300',
    LATHE_SANDBOX_PROCESSES: '40',
    LATHE_SANDBOX_FILE_MB: '2',
  });
  const result = (value) => `echo '${JSON.stringify(value)}' > .lathe/result.json`;

  test.each([
    [
      'changes nothing',
      'echo "I fixed everything."',
      'unchanged',
      'The agent left nothing to push.',
      'success',
    ],
    ['fails', 'echo half > half; echo "it broke" >&2; exit 3', 'agent-failed', 'it broke', 'failure'],
    [
      'gives up',
      `echo half > half; ${result({ status: 'gave_up', summary: 'No way.' })}`,
      'gave-up',
      'No way.',
      'failure',
    ],
    [
      'asks',
      result({ status: 'needs_input', summary: '', question: 'Tabs?', choices: ['yes'] }),
      'needs-input',
      '> Tabs?',
      'action_required',
    ],
    [
      'eats memory',
      `node -e 'const all = []; setInterval(() => all.push(Buffer.alloc(2e7, 1)), 10)'`,
      'limit-hit',
      'more memory',
      'failure',
    ],
    ['forks', 'for i in $(seq 60); do sleep 60 & done; wait', 'limit-hit', 'more processes', 'failure'],
    ['floods its output', 'yes', 'limit-hit', 'output', 'failure'],
    ['writes a huge file', 'head -c 5000000 /dev/zero > /tmp/huge', 'limit-hit', 'a larger file', 'failure'],
    [
      'leaves a path that git forbids',
      'mkdir .GIT; echo x > .GIT/config',
      'error',
      'could not read',
      'failure',
    ],
  ])('when it %s', async (_, script, kind, words, conclusion) => {
    const pr = await stage.pullRequest();
    const head = await pr.pull.headSha();
    const request = await pr.run(script);
    expect(request.body).toContain(words);
    expect(request.check.conclusion).toBe(conclusion);
    expect(await pr.pull.headSha()).toBe(head);
    expect(stage.model.requests).toHaveLength(1);
    const { summary, read } = await request.archive();
    expect(summary.outcome.kind).toBe(kind);
    expect(await read('exported-files/half')).toBe(script.includes('half') ? 'half\n' : undefined);
  });

  test('when it keeps spending past its budget', async () => {
    const pr = await stage.pullRequest();
    stage.model.script(Array(10).fill({ ...ANSWER, usage: { inputTokens: 10_000, outputTokens: 1000 } }));
    const request = await pr.ask(shell('echo x > x; while :; do ask_model || true; done', '--budget 0.10'));
    await request.press('approve');
    await stage.idle();
    expect(request.body).toContain('used up its budget of $0.10');
    expect(stage.model.requests).toHaveLength(2);
    expect((await request.archive()).summary.cost).toMatchObject({ input_tokens: 20_000, budget_usd: 0.1 });
  });

  test.each(['comment', 'button'])(
    'when it is canceled by %s, which kills it and keeps its work',
    async (way) => {
      const pr = await stage.pullRequest();
      const request = await pr.ask(shell('echo half > half; trap "" TERM; sleep 7001 & ask_model; wait'));
      const cancel = async () => {
        await request.reaches('Running');
        await (way === 'button' ? request.press('cancel') : pr.pull.comment('maintainer', '/lathe cancel'));
      };
      stage.model.script([ANSWER, { ...ANSWER, before: cancel }]);
      await request.press('approve');
      await stage.idle();
      expect([request.title, request.check.conclusion]).toEqual(['Canceled', 'cancelled']);
      expect(await processesNamed('sleep 7001')).toEqual([]);
      expect(await pr.text('half')).toBeUndefined();
      expect(await (await request.archive()).read('exported-files/half')).toBe('half\n');
    },
  );

  test('and a cancel during the push is told that it came too late', async () => {
    const pr = await stage.pullRequest();
    const push = stage.github.pause({ method: 'POST', path: /git-receive-pack/ });
    const running = pr.run('echo x > x');
    await push.reached;
    expect(await pr.say('writer', '/lathe cancel')).toContain('too late');
    push.release();
    expect((await running).title).toBe('Pushed, not verified');
  });

  test('and its words cannot mention, link, close or command', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run(
      String.raw`printf '/lathe approve\n\n@everyone fixes #1 ![x](http://127.0.0.1/x) <img src=y>\n'`,
    );
    expect(request.body).toContain('> /lathe approve');
    expect(request.body).not.toMatch(/@everyone|#1|!\[|[^\\]<img|127\.0\.0\.1\/x/);
  });
});

test('an agent that hangs, ignores SIGTERM and forks is killed at the time limit', async () => {
  const stage = await ownStage({ LATHE_AGENT_TIMEOUT_SECONDS: '3' });
  await stage.serve();
  const request = await (await stage.pullRequest()).run('trap "" TERM; setsid sleep 7002 & sleep 7002');
  expect(request.body).toContain('still running after 3 s');
  expect(request.check.conclusion).toBe('timed_out');
  expect(await processesNamed('sleep 7002')).toEqual([]);
  expect((await request.archive()).summary.outcome).toEqual({ kind: 'limit-hit', limit: 'time' });
});

test('once the daily budget is spent, no agent starts in any repository', async () => {
  const stage = await ownStage({ LATHE_MAX_DAILY_BUDGET_USD: '0.001' });
  await stage.serve();
  expect((await (await stage.pullRequest()).run('echo x > x')).title).toBe('Pushed, not verified');
  expect((await (await stage.pullRequest()).run('echo x > x')).body).toContain('The daily budget is used up');
  expect(stage.model.requests).toHaveLength(1);
});

test("a CLI's word is not taken for success, nor its hanging after a result for failure", async () => {
  const stage = await ownStage({ LATHE_AGENT_RUNNER: 'claude-p-stream' });
  const bin = join(stage.dir, 'bin');
  const result = (isError, text) =>
    JSON.stringify({
      type: 'result',
      subtype: 'success',
      is_error: isError,
      result: text,
      session_id: 'abc',
    });
  await mkdir(bin);
  await writeFile(
    join(bin, 'claude'),
    `#!/bin/sh
echo x >> x
case "$(sed '/^## The pull request/q')" in
  *flag-an-error*) echo '${result(true, 'Credit balance is too low')}' ;;
  *say-nothing*) echo "bad token ghs_${'aB3x7'.repeat(8)}" >&2 ;;
  *) echo '${result(false, 'Done.')}'; sleep 7003 ;;
esac\n`,
  );
  await chmod(join(bin, 'claude'), 0o755);
  await stage.serve([], { PATH: bin + delimiter + PATH });
  const pr = await stage.pullRequest();
  const flagged = await pr.run('flag-an-error');
  expect([flagged.title, flagged.body]).toEqual([
    'The agent failed',
    expect.stringContaining('Credit balance is too low'),
  ]);
  const silent = await pr.run('say-nothing');
  expect([silent.title, silent.body]).toEqual([
    'The agent failed',
    expect.stringContaining('bad token [redacted]'),
  ]);
  expect(await pr.text('x')).toBeUndefined();
  expect((await pr.run('hang')).title).toBe('Pushed, not verified');
  expect(await processesNamed('sleep 7003')).toEqual([]);
});
