import { describe, expect, test } from 'vitest';
import { ANSWER, result, shell } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '1' });
const PUSHED = 'Pushed, not verified';
const ASK_ONCE = `if grep -q '^## The answer' .lathe/brief.md; then echo after >> log; else
  echo before >> log; ${result({ status: 'needs_input', question: 'Tabs or spaces?', choices: ['tabs', 'spaces'] })}; fi`;

describe('a question', () => {
  test('whose edits conflict with a later commit keeps the others, and the agent is shown the rest', async () => {
    const pr = await stage.pullRequest();
    await pr.run(`grep -q '^## The answer' .lathe/brief.md || sed -i s/one/ONE/ a.txt; ${ASK_ONCE}`);
    await pr.run('sed -i s/one/uno/ a.txt');
    await pr.carryOut('/lathe answer tabs', {
      script: [{ ...ANSWER, expect: [/Edits to make again[\s\S]*\+ONE/] }],
    });
    expect(await pr.text('log')).toBe('before\nafter\n');
  });

  test('that is answered when the budget is spent still hands the work over', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.carryOut(shell(ASK_ONCE, '--yes --budget 0.10'), {
      script: [{ ...ANSWER, usage: { inputTokens: 100_000, outputTokens: 0 } }],
    });
    await pr.carryOut('/lathe answer tabs', { script: [] });
    expect(request.title).toBe('Stopped at a limit');
    expect(await (await pr.checkout())(`${request.applyCommand}; cat log`)).toBe('before');
  });

  test('that is answered while the worker is busy says that it waits', async () => {
    const [pr, other] = [await stage.pullRequest(), await stage.pullRequest()];
    const request = await pr.run(ASK_ONCE);
    let shown = '';
    const meanwhile = async () => {
      await pr.say('writer', '/lathe answer tabs');
      shown = request.body;
    };
    await other.run('true', { meanwhile, more: [ANSWER] });
    expect([shown, request.title]).toEqual([expect.stringContaining('waiting for a worker'), PUSHED]);
  });

  test("is canceled by someone's push, and a retry goes on with the work so far", async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run(ASK_ONCE);
    await pr.pull.push('writer', { later: 'x' });
    await request.reaches('Canceled');
    await pr.say('writer', '/lathe retry');
    await pr.carryOut('/lathe approve');
    await pr.carryOut('/lathe answer tabs');
    expect(await pr.text('log')).toBe('before\nbefore\nafter\n');
  });
});
