import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';
import { agentBench, DONE, MODEL_KEY, writeFiles } from '../runners/agent-bench.ts';
import { delivered, duringTool, steerer } from '../runners/steerer.ts';

const WHOLE = { ...DONE, summary: 'Greeted, and waved.' };

describe.each([
  { runner: 'claude-p-stream', cli: 'claude' },
  { runner: 'codex-exec', cli: 'codex' },
] as const)('$runner', ({ runner, cli }) => {
  test('takes several messages during its last request, without a sandbox', async () => {
    const { model, run, events } = await agentBench({ LATHE_SANDBOX: 'none' });
    const { steering, sayAndWait } = steerer();
    const texts = ['/clear', '!ls', '見出しも\r\n"直して"\u2028!'];
    model.script([
      { finish: DONE, before: () => sayAndWait(...texts) },
      { expect: texts, finish: WHOLE },
    ]);

    const { ending } = await run(runner, { steering });

    expect([ending, model.violations]).toEqual([{ kind: 'finished', result: WHOLE }, []]);
    expect(delivered(events)).toEqual(texts);
  });

  test('delivers a message that waited for it once, also after it could not resume', async () => {
    const { model, run, events } = await agentBench();
    const header = { version: 1, cli, id: '11111111-2222-4333-8444-555555555555' };
    const conversation = gzipSync(`${JSON.stringify(header)}\nnot a session\n`);
    model.script([{ finish: WHOLE }, { finish: WHOLE }]);

    const { ending } = await run(runner, { steering: steerer('And wave').steering, conversation });

    expect(ending).toEqual({ kind: 'finished', result: WHOLE });
    expect(delivered(events)).toEqual(['And wave']);
    expect(model.requests.at(-1)?.text.match(/And wave/g)).toHaveLength(1);
  });

  test.each([0, 5, 20, 100])(
    'says truly whether a message %d ms after the last answer arrived',
    async (ms) => {
      const { model, run, events } = await agentBench();
      const { steering, say } = steerer();
      model.script([
        { finish: DONE, before: async () => void setTimeout(say, ms, 'And wave') },
        { finish: WHOLE },
      ]);

      const { ending } = await run(runner, { steering });

      const wasHeard = model.requests.some(({ text }) => text.includes('And wave'));
      expect(delivered(events)).toEqual(wasHeard ? ['And wave'] : []);
      expect(ending).toEqual({ kind: 'finished', result: wasHeard ? WHOLE : DONE });
    },
  );

  test('delivers nothing when it is canceled during the tool', async () => {
    const { model, run, events, sandbox } = await agentBench();
    const { steering, sayAndWait, isClosed } = steerer();
    const cancel = new AbortController();
    model.script([duringTool(sandbox, () => sayAndWait('And wave').then(() => cancel.abort()))]);

    const { ending } = await run(runner, { steering, signal: cancel.signal });

    expect([ending, delivered(events), isClosed()]).toEqual([{ kind: 'aborted' }, [], true]);
  });

  test('delivers nothing when the budget refuses the request that holds the message', async () => {
    const { model, run, events } = await agentBench({}, 0.3);
    const { steering, sayAndWait } = steerer();
    const usage = { inputTokens: 100_000, outputTokens: 0 };
    model.script([{ finish: DONE, usage, before: () => sayAndWait('And wave') }]);

    const { ending } = await run(runner, { steering });

    expect([ending, delivered(events)]).toEqual([{ kind: 'limit-hit', limit: 'budget' }, []]);
  });

  test('delivers nothing when the API refuses that request', async () => {
    const { model, run, events } = await agentBench();
    const { steering, sayAndWait } = steerer();
    model.script([{ finish: DONE, before: () => sayAndWait('And wave') }, { status: 400 }]);

    const { ending } = await run(runner, { steering });

    expect(ending).toEqual({ kind: 'failed', reason: expect.stringContaining('The script fails here') });
    expect(delivered(events)).toEqual([]);
  });

  test('does its work although the stream of messages breaks', async () => {
    const { model, run } = await agentBench();
    model.script([{ finish: DONE }]);
    const steering = () => ({
      [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(new Error('down')) }),
    });

    expect((await run(runner, { steering })).ending).toEqual({ kind: 'finished', result: DONE });
  });
});

test("Claude Code's turn for a late message may outlast the grace, and takes a message in its turn", async () => {
  const { model, run, events } = await agentBench();
  const { steering, sayAndWait } = steerer();
  model.script([
    { finish: DONE, before: () => sayAndWait('And wave') },
    { shell: 'sleep 6', before: () => sayAndWait('Twice') },
    { finish: WHOLE },
  ]);

  const { ending } = await run('claude-p-stream', { steering });

  expect([ending, delivered(events)]).toEqual([{ kind: 'finished', result: WHOLE }, ['And wave', 'Twice']]);
});

test("Claude Code's plain answer to a late message adds to its result", async () => {
  const { model, run } = await agentBench();
  const { steering, sayAndWait } = steerer();
  const findings = [{ severity: 'nit', title: 'Terse', detail: 'Say more.' }];
  model.script([
    { finish: { ...DONE, findings }, before: () => sayAndWait('Is that all?') },
    ...Array(2).fill({ say: 'Yes.' }),
  ]);

  const { ending } = await run('claude-p-stream', { steering, mode: 'review' });

  expect(ending).toEqual({ kind: 'finished', result: { ...DONE, summary: 'Greeted.\n\nYes.', findings } });
});

test('Codex resumes a conversation that `codex exec` stored', async () => {
  const { model, run, root } = await agentBench();
  model.script([
    { shell: 'node -p "1234 * 2"' },
    { say: 'Done.' },
    { expect: ['Multiply', '2468'], finish: DONE },
  ]);
  const provider = `name = "lathe"\nenv_key = "KEY"\nbase_url = "${model.openaiUrl}"`;
  const quiet = '[analytics]\nenabled = false\n[features]\napps = false\nplugins = false';
  const home = join(root, 'old');
  await writeFiles(home, {
    '.codex/config.toml': `model_provider = "lathe"\ncheck_for_update_on_startup = false\n${quiet}\n[model_providers.lathe]\n${provider}\n`,
  });
  const env = { PATH: process.env.PATH, HOME: home, KEY: MODEL_KEY };
  const old = execa({ cwd: home, env, extendEnv: false, input: 'Multiply' });
  const flags = ['--json', '--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox'];
  await old`${packagePath('node_modules', '.bin', 'codex')} exec ${flags} -`;
  const { stdout: lines } = await old`sh -c ${'cat .codex/sessions/*/*/*/*.jsonl'}`;
  const { id } = JSON.parse(lines.split('\n')[0]).payload;
  const conversation = gzipSync(`${JSON.stringify({ version: 1, cli: 'codex', id })}\n${lines}\n`);

  const { ending, wasResumed } = await run('codex-exec', { conversation });

  expect([ending.kind, wasResumed, model.violations]).toEqual(['finished', true, []]);
});
