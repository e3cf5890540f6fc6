import { describe, expect, test } from 'vitest';
import { agentBench, DONE } from './agent-bench.ts';
import { delivered, duringTool, steerer } from './steerer.ts';

describe.each(['claude-p-stream', 'codex-exec'] as const)('%s', (runner) => {
  test('takes messages during a tool and during its last request', async () => {
    const { model, run, events, sandbox } = await agentBench();
    const { steering, sayAndWait, isClosed } = steerer();
    const whole = { ...DONE, summary: 'Greeted, and waved.' };
    const tool = duringTool(sandbox, () => sayAndWait('/clear', 'Use capitals'));
    model.script([tool, { finish: DONE, before: () => sayAndWait('And wave') }, { finish: whole }]);

    const { ending } = await run(runner, { steering });

    expect([ending, model.violations]).toEqual([{ kind: 'finished', result: whole }, []]);
    expect(delivered(events)).toEqual(['/clear', 'Use capitals', 'And wave']);
    expect(model.requests[1]?.text).toMatch(/\n\/clear\n.*Use capitals/s);
    expect(model.requests[2]?.text).toMatch(/Use capitals.*And wave\n\n[^\n]*cover the whole work/s);
    expect(events.filter(({ kind }) => kind === 'started')).toHaveLength(1);
    expect(isClosed()).toBe(true);
  });
});
