import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { agentBench, DONE, PROMPT, writeFiles } from './agent-bench.ts';

const ID = '11111111-2222-4333-8444-555555555555';
const FIRST_TURN = [{ shell: 'node -p "1234 * 2"' }, { finish: DONE }];
const forged = (header: object, lines = 'not a session\n') =>
  gzipSync(`${JSON.stringify({ version: 1, cli: 'claude', id: ID, ...header })}\n${lines}`);

describe.each([
  { runner: 'claude-p-stream', cli: 'claude' },
  { runner: 'codex-exec', cli: 'codex' },
] as const)('$runner', ({ runner, cli }) => {
  // Without a sandbox, each run also has another working directory.
  test.each(['bwrap', 'none'])('carries on in new boxes, in other modes, with sandbox %s', async (kind) => {
    const { model, run, newSandbox } = await agentBench({ LATHE_SANDBOX: kind });
    const findings = [{ severity: 'nit', title: 'Terse', detail: 'Say more.' }];
    model.script([
      ...FIRST_TURN,
      { expect: [PROMPT, 'Review it', 'Your view of the change'], finish: { ...DONE, findings } },
      { expect: [PROMPT, 'Review it', 'Terse', 'Why?', 'The whole answer'], finish: DONE },
    ]);

    const first = await run(runner);
    const second = await run(runner, {
      sandbox: await newSandbox(),
      conversation: first.conversation,
      mode: 'review',
      prompt: 'Review it',
    });
    const third = await run(runner, {
      sandbox: await newSandbox(),
      conversation: second.conversation,
      mode: 'ask',
      prompt: 'Why?',
    });

    expect(model.violations).toEqual([]);
    expect([first, second, third].map(({ wasResumed }) => wasResumed)).toEqual([false, true, true]);
    expect(second.ending).toEqual({ kind: 'finished', result: { ...DONE, findings } });
    expect(third.ending).toEqual({ kind: 'finished', result: DONE });
    const [, , review, question] = model.requests;
    expect(review?.toolResults.call_1).toContain('2468');
    expect(question?.toolResults.call_1).toContain('2468');
  });

  test("a resumed run follows today's harness, and does not pass the earlier result off as its own", async () => {
    const { model, run, newSandbox } = await agentBench();
    const later = await newSandbox();
    const told = (text) => ({ text, skillList: '', files: {} });
    model.script([{ finish: DONE }, { expect: ['Wear gloves.'], say: 'Plain.' }, { say: 'Plain.' }]);

    const { conversation } = await run(runner, { instructions: told('Wear a hat.') });
    const { ending } = await run(runner, {
      sandbox: later,
      conversation,
      instructions: told('Wear gloves.'),
    });

    expect(model.violations).toEqual([]);
    expect(ending).toEqual({ kind: 'finished', result: { status: 'done', summary: 'Plain.' } });
  });

  test.each(['aborted', 'failed', 'limit-hit'])('a run that ended as %s can be resumed', async (kind) => {
    const { model, run, newSandbox } = await agentBench({}, 0.3);
    const cancel = new AbortController();
    const usage = { inputTokens: kind === 'limit-hit' ? 100_000 : 1, outputTokens: 0 };
    // The CLIs write their sessions a moment late, so the end comes one tool call after what must be kept.
    model.script([
      { shell: 'node -p "1234 * 2"' },
      { shell: 'until grep -rqw 2468 --include="*.jsonl" "$HOME"; do sleep 0.05; done', usage },
      kind === 'aborted' ? { hang: true, before: async () => cancel.abort() } : { status: 400 },
    ]);
    const first = await run(runner, { signal: cancel.signal });
    model.script([{ expect: [PROMPT, '2468'], finish: DONE }]);

    const second = await run(runner, {
      sandbox: await newSandbox(),
      conversation: first.conversation,
      prompt: 'Go on',
      meter: { remainingUsd: async () => 5, record: async () => {} },
    });

    expect([first.ending.kind, second.ending.kind, model.violations]).toEqual([kind, 'finished', []]);
  });

  test('starts over when the CLI cannot read the session', async () => {
    const { model, run } = await agentBench();
    model.script([{ expect: [PROMPT], finish: DONE }]);

    const result = await run(runner, { conversation: forged({ cli }) });

    expect(result).toMatchObject({ ending: { kind: 'finished' }, wasResumed: false });
    expect(result.transcripts['not-resumed.txt']).toContain(ID);
    expect(gunzipSync(result.conversation ?? '').toString()).toContain(PROMPT);
  });

  test('names the way out when the API refuses a resumed conversation', async () => {
    const { model, run, newSandbox } = await agentBench();
    model.script([{ finish: DONE }, { status: 400 }]);
    const { conversation } = await run(runner);

    expect(await run(runner, { sandbox: await newSandbox(), conversation })).toMatchObject({
      ending: { kind: 'failed', reason: expect.stringMatching(/The script fails here.*--fresh/s) },
      wasResumed: true,
    });
  });
});

test.each([
  { runner: 'claude-p-stream', other: 'claude-sonnet-4-6', handover: [] },
  // Codex first has the earlier model sum the conversation up.
  { runner: 'codex-exec', other: 'gpt-5.5', handover: [{ expect: ['2468'], say: 'It was 2468.' }] },
] as const)(
  '$runner resumes with the model that is asked for, or else its default',
  async ({ runner, other, handover }) => {
    const { model, run, newSandbox } = await agentBench();
    const laterTurn = [...handover, { expect: [PROMPT, '2468', 'Go on'], finish: DONE }];
    model.script([...FIRST_TURN, ...laterTurn, ...laterTurn]);

    const first = await run(runner);
    const second = await run(runner, {
      sandbox: await newSandbox(),
      conversation: first.conversation,
      prompt: 'Go on',
      model: other,
    });
    expect(model.requests.at(-1)?.model).toBe(other);
    await run(runner, { sandbox: await newSandbox(), conversation: second.conversation, prompt: 'Go on' });
    expect(model.requests.at(-1)?.model).toBe(model.requests[0]?.model);

    expect([model.violations, model.remainingSteps]).toEqual([[], 0]);
  },
);

test('the two Claude Code runners share a conversation, and Codex does not take it for its own', async () => {
  const { model, run, newSandbox } = await agentBench();
  model.script([...FIRST_TURN, { expect: [PROMPT, '2468'], finish: DONE }, { finish: DONE }]);

  const { conversation } = await run('claude-p-stream');
  const print = await run('claude-print', { sandbox: await newSandbox(), conversation, prompt: 'Go on' });
  const codex = await run('codex-exec', { sandbox: await newSandbox(), conversation, prompt: 'Go on' });

  expect([print.wasResumed, codex.wasResumed, model.violations]).toEqual([true, false, []]);
  expect(codex.ending.kind).toBe('finished');
  expect(model.requests[3]?.text).not.toContain(PROMPT);
});

/** Puts a script in the place of `claude`. It finishes after `line`, in which `$file` is its session. */
async function standIn(line: string) {
  const bench = await agentBench();
  const result = { type: 'result', is_error: false, session_id: ID, structured_output: DONE };
  await writeFiles(bench.bin, {
    claude: `#!/bin/sh
      ls -A "$HOME" > home.txt; mkdir -p "$HOME/.claude/projects/a"; file="$HOME/.claude/projects/a/${ID}.jsonl"
      ${line}
      echo '${JSON.stringify(result)}'`,
  });
  return bench;
}

test.each([
  ['is empty', () => Buffer.alloc(0)],
  ['is not compressed', () => Buffer.from('hello')],
  ['is cut short', () => forged({}).subarray(0, -5)],
  ['is of a later version', () => forged({ version: 2 })],
  ['has a path for an id', () => forged({ id: '../../../elsewhere' })],
  ['unpacks to more than 20 MB', () => forged({}, '\n'.repeat(21 * 1024 * 1024))],
])('a conversation that %s is ignored', async (_, conversation) => {
  const { run, read } = await standIn('');

  const { ending, wasResumed, argv } = await run('claude-print', { conversation: conversation() });

  expect([ending.kind, wasResumed, await read('home.txt')]).toEqual(['finished', false, '.lathe\n']);
  expect(argv).not.toContain('--resume');
});

test.each([
  ['missing', ''],
  ['a FIFO', 'mkfifo "$file"'],
  ["a link to a file of the host's", 'ln -s "$(cat)/a/$(basename "$file")" "$file"'],
  [
    "behind a link to a folder of the host's",
    'rm -r "$HOME/.claude/projects"; ln -s "$(cat)" "$HOME/.claude/projects"',
  ],
  ['larger than 20 MB', 'yes "$(seq -s , 1000)" | head -c 21000000 > "$file"'],
])('a session file that is %s gives no conversation, and the run counts', async (_, line) => {
  const { root, run } = await standIn(line);
  await writeFiles(root, { [`host/a/${ID}.jsonl`]: "the host's\n" });

  const { ending, conversation } = await run('claude-print', { prompt: join(root, 'host') });

  expect([ending.kind, conversation]).toEqual(['finished', undefined]);
});

test('a run that is out of time keeps the whole lines of its session', async () => {
  const { run } = await standIn(`echo '{"type":"system","subtype":"init","session_id":"${ID}"}'
    printf 'whole\\nhal' > "$file"; sleep 1000`);

  const { ending, conversation } = await run('claude-p-stream', { timeoutMs: 3000 });

  expect(ending).toEqual({ kind: 'limit-hit', limit: 'time' });
  expect(gunzipSync(conversation ?? '').toString()).toMatch(/\nwhole\n$/);
});

test('the command runner has no conversation', async () => {
  const { run } = await agentBench({ LATHE_RUNNER_COMMAND: 'ls -A "$HOME"' });

  expect(await run('command', { conversation: forged({}) })).toMatchObject({
    ending: { result: { summary: '' } },
    conversation: undefined,
    wasResumed: false,
  });
});
