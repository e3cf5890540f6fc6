import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentBench, DONE, MODEL_KEY, PROMPT, writeFiles } from './agent-bench.ts';

const benchFor = (line: string, variables = {}) =>
  agentBench({ LATHE_RUNNER_COMMAND: `mkdir .lathe; ${line}`, ...variables });

test('gets the prompt on stdin and the mode in its environment, and its output is the summary', async () => {
  const { run, read, events } = await benchFor('cat > prompt.txt; echo "$LATHE_MODE with $LATHE_MODEL"');

  const { ending, sessionId, transcripts } = await run('command', { model: '$(a model)' });

  expect(ending).toEqual({
    kind: 'finished',
    result: { status: 'done', summary: 'process with $(a model)' },
  });
  expect(await read('prompt.txt')).toBe(PROMPT);
  expect(events).toEqual([
    { kind: 'started', sessionId },
    { kind: 'message', text: 'process with $(a model)' },
  ]);
  expect(Object.keys(transcripts)).toEqual(['stdout.txt', 'events.jsonl', 'stderr.txt']);
});

test('a non-zero exit is a failure, whatever the result file says', async () => {
  const { run } = await benchFor(
    `echo '${JSON.stringify(DONE)}' > .lathe/result.json; echo broke >&2; exit 2`,
  );
  expect((await run('command')).ending).toEqual({
    kind: 'failed',
    reason: 'The agent exited with code 2: broke',
  });
});

test('a timeout is not a result', async () => {
  const { run } = await benchFor('echo half done; sleep 1000');
  expect((await run('command', { timeoutMs: 500 })).ending).toEqual({ kind: 'limit-hit', limit: 'time' });
});

test('the result file wins over stdout, and may start with a byte order mark', async () => {
  const result = { status: 'needs_input', summary: 'Stuck.', question: 'Which?' };
  const { run } = await benchFor(
    `echo log; printf '\\357\\273\\277${JSON.stringify(result)}' > .lathe/result.json`,
  );
  expect((await run('command')).ending).toEqual({ kind: 'finished', result });
});

test.each([
  ['not JSON', 'echo "{" > .lathe/result.json', 'is not JSON'],
  ['of the wrong shape', `echo '{"status":"done"}' > .lathe/result.json`, 'is not valid: summary'],
  ['too large', 'head -c 2000000 /dev/zero > .lathe/result.json', 'is larger than 1 MB'],
  ['a FIFO', 'mkfifo .lathe/result.json', 'is not a regular file'],
  ['a dangling link', 'ln -s nowhere .lathe/result.json', 'is not a regular file'],
])('a result file that is %s fails the run by name', async (_, line, fault) => {
  const { run } = await benchFor(line);
  const reason = expect.stringContaining(`.lathe/result.json ${fault}`);
  expect((await run('command')).ending).toEqual({ kind: 'failed', reason });
});

test("a link to a folder of the host's is not followed", async () => {
  const { root, run } = await agentBench({ LATHE_RUNNER_COMMAND: 'ln -s "$(cat)" .lathe && echo linked' });
  await writeFiles(root, { 'host/result.json': JSON.stringify({ status: 'done', summary: "the host's" }) });

  const { ending } = await run('command', { prompt: join(root, 'host') });

  expect(ending).toEqual({ kind: 'finished', result: { status: 'done', summary: 'linked' } });
});

test('reaches both providers through the proxy, and is metered', async () => {
  const { sandbox, model, run, spent } = await benchFor('node ask.mjs');
  await sandbox.writeFiles('workspace', {
    'ask.mjs': `const { env } = process;
      const ask = async (url, headers, model) =>
        (await fetch(url, { method: 'POST', headers, body: JSON.stringify({ model }) })).json();
      const a = await ask(env.ANTHROPIC_BASE_URL + '/v1/messages', { 'x-api-key': env.ANTHROPIC_API_KEY }, 'claude-opus-5-6');
      const b = await ask(env.OPENAI_BASE_URL + '/responses', { authorization: 'Bearer ' + env.OPENAI_API_KEY }, 'gpt-5.5');
      console.log(a.content[0].text, b.output[0].content[0].text);`,
  });
  model.script([{ say: 'one' }, { say: 'two' }]);

  expect((await run('command')).ending).toMatchObject({ result: { summary: 'one two' } });
  expect(spent.map((usage) => usage.model)).toEqual(['claude-opus-5-6', 'gpt-5.5']);
});

test('is offered only the providers that have a key, and never the key', async () => {
  const { run } = await benchFor('env', { LATHE_OPENAI_API_KEY: '' });

  const variables = (await run('command')).transcripts['stdout.txt'];

  expect(variables).toContain('ANTHROPIC_API_KEY=');
  expect(variables).not.toContain('OPENAI');
  expect(variables).not.toContain(MODEL_KEY);
});
