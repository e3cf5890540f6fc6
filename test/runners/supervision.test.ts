import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Meter } from '../../lib/infra/proxy/meter.ts';
import { agentBench, DONE, writeFiles } from './agent-bench.ts';

const RESULT = { type: 'result', subtype: 'success', is_error: false, structured_output: DONE };
const print = (line: object) => `echo '${JSON.stringify(line)}'`;
const SPEND_FOREVER = `trap '' TERM
exec node -e '(async () => { for (;;) await fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", {
  method: "POST", headers: { "x-api-key": process.env.ANTHROPIC_API_KEY },
  body: JSON.stringify({ model: "claude-opus-5-6" }),
}).then((answer) => answer.text()) })()'`;

/** Puts a shell script in the place of `claude`. */
async function standIn(script: string, variables: Record<string, string> = {}, budgetUsd?: number) {
  const bench = await agentBench(variables, budgetUsd);
  await writeFiles(bench.bin, { claude: `#!/bin/sh\n${script}\n` });
  return bench;
}

describe('success needs exit 0, a result and no error flag', () => {
  test.each([
    {
      name: 'the subtype says success and the flag says error',
      script: print({ ...RESULT, is_error: true, result: 'Credit balance is too low' }),
      reason: 'Credit balance is too low',
    },
    {
      name: 'the error has no text',
      script: print({ type: 'result', subtype: 'error_max_turns', is_error: true }),
      reason: 'error_max_turns',
    },
    {
      name: 'there is no result',
      script: 'echo {broken; echo "cannot find its config" >&2',
      reason: 'The agent ended without a result: cannot find its config',
    },
    {
      name: 'a result is followed by a bad exit',
      script: `${print(RESULT)}; exit 7`,
      reason: 'The agent exited with code 7.',
    },
    {
      name: 'the result does not fit the schema',
      script: print({ ...RESULT, structured_output: { status: 'great', summary: '' } }),
      reason: expect.stringContaining('status: Invalid option'),
    },
    {
      name: 'stderr is long and coloured',
      script: `seq 100000 >&2; printf '\\033[31mthe cause\\033[0m' >&2; exit 1`,
      reason: expect.stringMatching(/^The agent exited with code 1: ….{380,400}the cause$/s),
    },
  ])('a run fails when $name', async ({ script, reason }) => {
    const { run } = await standIn(script);
    expect((await run('claude-p-stream')).ending).toEqual({ kind: 'failed', reason });
  });
});

describe('limits hold whatever the agent does', () => {
  const steps = Array(20).fill({ say: 'more', usage: { inputTokens: 100_000, outputTokens: 0 } });

  test('an agent that ignores refusals and keeps spending is stopped', async () => {
    const { model, run, spentUsd } = await standIn(SPEND_FOREVER, {}, 1);
    model.script(steps);

    expect((await run('claude-p-stream')).ending).toEqual({ kind: 'limit-hit', limit: 'budget' });
    expect(model.requests).toHaveLength(3);
    expect(spentUsd()).toBeCloseTo(1.2);
  });

  test.each(['remainingUsd', 'record'])('a meter whose %s throws stops the run', async (method) => {
    const { model, run } = await standIn(SPEND_FOREVER);
    model.script(steps);
    const working: Meter = { remainingUsd: async () => 5, record: async () => {} };
    const meter = { ...working, [method]: () => Promise.reject(new Error('the store is down')) };

    const { ending } = await run('claude-p-stream', { meter });

    expect(ending).toEqual({ kind: 'failed', reason: expect.stringContaining('the store is down') });
    expect(model.requests).toHaveLength(method === 'record' ? 1 : 0);
  });

  test('an agent that ignores SIGTERM and forks is gone after the timeout', async () => {
    const { sandbox, run, read } = await standIn(`trap '' TERM INT HUP
      setsid flock held.lock sh -c 'echo forked > forked.txt; sleep 1000' &
      sleep 1000`);

    const { ending } = await run('claude-p-stream', { timeoutMs: 3000 });

    expect(ending).toEqual({ kind: 'limit-hit', limit: 'time' });
    expect(await read('forked.txt')).toBe('forked\n');
    // The lock is free only if the fork is gone.
    expect(
      spawnSync('flock', ['--nonblock', join(sandbox.id, 'workspace', 'held.lock'), 'true']).status,
    ).toBe(0);
  });

  test("the operator's timeout for a runner is a ceiling", async () => {
    const { run } = await standIn('sleep 1000', { LATHE_CLAUDE_TIMEOUT_SECONDS: '1' });
    expect((await run('claude-print', { timeoutMs: 1e9 })).ending).toEqual({
      kind: 'limit-hit',
      limit: 'time',
    });
  });

  test('an agent that hangs after its result is stopped, and the result counts', async () => {
    const { run } = await standIn(`trap '' TERM; ${print(RESULT)}; sleep 1000`);
    expect((await run('claude-p-stream', { timeoutMs: 1e9 })).ending).toEqual({
      kind: 'finished',
      result: DONE,
    });
  });

  test('endless output is cut off at 20 MB, and its two ends are kept', async () => {
    const { run } = await standIn('yes "$(seq -s , 1000)"');

    const { ending, transcripts } = await run('claude-p-stream');

    expect(ending).toEqual({ kind: 'limit-hit', limit: 'output' });
    expect(transcripts['stdout.jsonl']?.length).toBeLessThan(4.01 * 1024 * 1024);
    expect(
      transcripts['stdout.jsonl']?.match(/,1000\n\[Lathe left out \d+ bytes here.\]\n1,2,/g),
    ).toHaveLength(1);
  });

  test('a result counts after a line too long to read, and more events than are kept', async () => {
    const said = { type: 'assistant', message: { content: [{ type: 'text', text: 'y'.repeat(1000) }] } };
    const { run } = await standIn(
      `head -c 5000000 /dev/zero; echo; yes '${JSON.stringify(said)}' | head -n 8000; ${print(RESULT)}`,
    );

    const { ending, events } = await run('claude-p-stream');

    expect(ending).toEqual({ kind: 'finished', result: DONE });
    expect(events.length).toBeLessThan(4000);
    expect(events).toContainEqual({
      kind: 'message',
      text: `[Lathe left out ${8001 - events.length} events here.]`,
    });
  });
});

test('a session id that is a path is not used', async () => {
  const { run } = await standIn(print({ type: 'system', subtype: 'init', session_id: '../../elsewhere' }));
  expect((await run('claude-p-stream')).sessionId).toMatch(/^[\da-f-]{36}$/);
});

test('a model name that no command line can hold is refused', async () => {
  const { run } = await standIn(print(RESULT));
  const { ending } = await run('claude-p-stream', { model: 'opus\0' });
  expect(ending).toEqual({ kind: 'failed', reason: expect.stringContaining("model's name") });
});
