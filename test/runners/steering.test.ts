import { describe, expect, test } from 'vitest';
import { isSteerable, LOCAL_RUNNER_NAMES } from '../../lib/util/settings/runner-names.ts';
import { agentBench, DONE, writeFiles } from './agent-bench.ts';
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

test('a CLI that dies with a message queued has not finished, and has not delivered it', async () => {
  const { bin, run, events } = await agentBench();
  const result = JSON.stringify({ type: 'result', is_error: false, structured_output: DONE });
  await writeFiles(bin, { claude: `#!/bin/sh\nread -r prompt; read -r message; echo '${result}'; exit 9` });

  const { ending } = await run('claude-p-stream', { steering: steerer('And wave').steering });

  expect([ending, delivered(events)]).toEqual([
    { kind: 'failed', reason: 'The agent exited with code 9.' },
    [],
  ]);
});

test('a runner that cannot be steered takes no message from the stream', async () => {
  const { run } = await agentBench({ LATHE_RUNNER_COMMAND: 'true' });
  const { steering, isClosed } = steerer('And wave');

  await run('command', { steering });

  expect(isClosed()).toBeUndefined();
  expect(LOCAL_RUNNER_NAMES.filter(isSteerable)).toEqual(['claude-p-stream', 'codex-exec']);
});
