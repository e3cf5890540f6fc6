import { describe, expect, onTestFinished, test } from 'vitest';
import { startModel } from '../../lib/simulator/model/index.ts';

const DONE = { status: 'done', summary: 'Fixed.' };
const APIS = [
  {
    api: 'anthropic',
    path: '/v1/messages',
    said: (text: string) => ({ messages: [{ role: 'user', content: text }] }),
    result: (id: string, text: string) => ({
      messages: [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: text }] }],
    }),
    wantsResult: { tools: [{ name: 'StructuredOutput' }] },
    structured: { content: [{ name: 'StructuredOutput', input: DONE }] },
    plain: { content: [{ text: 'Fixed.' }] },
  },
  {
    api: 'openai',
    path: '/v1/responses',
    said: (text: string) => ({ input: text }),
    result: (id: string, text: string) => ({
      input: [{ type: 'function_call_output', call_id: id, output: text }],
    }),
    wantsResult: { text: { format: { schema: { required: ['status', 'summary', 'question'] } } } },
    structured: { output: [{ content: [{ text: JSON.stringify({ ...DONE, question: null }) }] }] },
    plain: { output: [{ content: [{ text: 'Fixed.' }] }] },
  },
];

describe.each(APIS)('the scripted model over the $api API', ({ path, said, result, ...form }) => {
  async function start() {
    const model = await startModel({ apiKey: 'key' });
    onTestFinished(() => model.close());
    const ask = (fields: object, key = 'key') =>
      fetch(model.anthropicUrl + path, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'x-api-key': key, authorization: `Bearer ${key}` },
        body: JSON.stringify({ model: 'a-model', ...fields }),
      });
    return { model, ask };
  }

  test('refuses another key without spending a step', async () => {
    const { model, ask } = await start();
    model.script([{ say: 'hello' }]);
    expect((await ask({}, 'other')).status).toBe(401);
    expect(model.remainingSteps).toBe(1);
  });

  test('finds no violation in a conversation that follows the script', async () => {
    const { model, ask } = await start();
    model.script([
      { expect: ['fix "it"\nnow'], shell: 'node --test' },
      { expect: [/not ok \d/], finish: DONE },
    ]);

    expect(await (await ask(said('fix "it"\nnow'))).text()).toContain('node --test');
    await ask(result('call_1', 'not ok 1'));

    expect([model.violations, model.remainingSteps, model.requests.length]).toEqual([[], 0, 2]);
  });

  test('names each departure from the script', async () => {
    const { model, ask } = await start();
    const steps = [{ expect: ['fix'], shell: 'a' }, { shell: 'b' }, { expect: ['not ok'], finish: DONE }];
    model.script(steps, { always: ['rules'] });

    await ask(said('hello'));
    await ask({ ...result('another_call', ''), system: 'rules' });
    await ask({ ...result('call_2', 'all ok'), system: 'rules, not ok' });
    expect((await ask(said('rules'))).status).toBe(400);

    expect(model.violations).toEqual([
      'Request 1: it lacks "rules"',
      'Request 1: it lacks "fix"',
      'Request 2: it lacks the result of the previous tool call',
      `Request 3: the tool's result lacks "not ok": all ok`,
      "Request 4: it came after the script's end",
    ]);
  });

  test("wants a subagent's result only once the subagent has spoken", async () => {
    const { model, ask } = await start();
    model.script([{ tool: 'Agent', input: {} }, { say: 'found it' }, { finish: DONE }]);

    for (const text of ['task', 'subtask', 'task']) await ask(said(text));

    expect(model.violations).toEqual(['Request 3: it lacks the result of the previous tool call']);
  });

  test('finishes in the form that the request asks for', async () => {
    const { model, ask } = await start();
    model.script([{ finish: DONE }, { finish: DONE, usage: { inputTokens: 7, outputTokens: 3 } }]);

    expect(await (await ask(form.wantsResult)).json()).toMatchObject(form.structured);
    expect(await (await ask({})).json()).toMatchObject({
      ...form.plain,
      usage: { input_tokens: 7, output_tokens: 3 },
    });
  });

  test('repeats a closing error for retries', async () => {
    const { model, ask } = await start();
    model.script([{ status: 529 }]);
    expect([(await ask({})).status, (await ask({})).status, model.violations]).toEqual([529, 529, []]);
  });

  test('closes while a request hangs', async () => {
    const { model, ask } = await start();
    model.script([{ hang: true, before: async () => void setImmediate(model.close) }]);
    await expect(ask({})).rejects.toThrow();
  });
});
