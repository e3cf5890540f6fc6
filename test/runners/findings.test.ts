import { expect, test } from 'vitest';
import { agentBench, DONE } from './agent-bench.ts';

const SAID = { severity: 'major', title: 'Off by one', detail: 'The last item is skipped.' };
const IN_FILE = { ...SAID, path: 'lib/sum.js' };
const PLACED = { ...IN_FILE, line: 3, endLine: 4, suggestion: '  i <= n' };
const NOWHERE = { path: null, line: null, endLine: null, suggestion: null };

async function reviewByCommand(findings: unknown[], mode: 'review' | 'ask' = 'review') {
  const { sandbox, run } = await agentBench({ LATHE_RUNNER_COMMAND: 'true' });
  await sandbox.writeFiles('workspace', { '.lathe/result.json': JSON.stringify({ ...DONE, findings }) });
  return (await run('command', { mode })).ending;
}

test.each(['claude-p-stream', 'claude-print', 'codex-exec'] as const)('%s gives findings', async (runner) => {
  const { model, run } = await agentBench();
  const findings = [PLACED, { ...SAID, ...NOWHERE }, { ...PLACED, line: 0 }];
  model.script([{ finish: { ...DONE, findings } }]);

  expect((await run(runner, { mode: 'review' })).ending).toEqual({
    kind: 'finished',
    result: { ...DONE, findings: [PLACED, SAID, IN_FILE] },
  });
});

test.each([
  ['process', 4],
  ['plan', 3],
  ['ask', 1],
  ['review', 2],
  ['harness', 2],
] as const)("Codex's schema for %s is strict throughout", async (mode, objectCount) => {
  const { model, run } = await agentBench();
  model.script([{ finish: DONE }]);
  await run('codex-exec', { mode });

  const objects = [];
  const schema = JSON.stringify(model.requests[0]?.body.text, (_, value) => {
    if (value?.type === 'object') objects.push(value);
    return value;
  });

  expect(objects).toHaveLength(objectCount);
  for (const { properties, required, additionalProperties } of objects) {
    expect([required.toSorted(), additionalProperties]).toEqual([Object.keys(properties).sort(), false]);
  }
  expect(schema).not.toContain('"default"');
});

test('a finding that points nowhere loses its position, and no more', async () => {
  const faults = [
    { line: -1 },
    { line: 1.5 },
    { line: 'three' },
    { line: null },
    { endLine: 2 },
    { endLine: '4' },
  ];
  const deletion = { ...IN_FILE, line: 3, suggestion: '' };

  const ending = await reviewByCommand([
    ...faults.map((fault) => ({ ...PLACED, ...fault })),
    { ...PLACED, path: 7 },
    { ...PLACED, path: './lib/sum.js' },
    deletion,
  ]);

  const findings = [...faults.map(() => IN_FILE), SAID, PLACED, deletion];
  expect(ending).toEqual({ kind: 'finished', result: { ...DONE, findings } });
});

test('a severity that does not exist fails the run by name', async () => {
  expect(await reviewByCommand([SAID, { ...SAID, severity: 'dire' }])).toEqual({
    kind: 'failed',
    reason: expect.stringContaining('findings: 1: severity'),
  });
});

test('of too many findings the most severe are kept, and the summary says so', async () => {
  const nit = { ...SAID, severity: 'nit' };

  expect(await reviewByCommand([...Array(120).fill(nit), SAID])).toMatchObject({
    result: {
      summary: expect.stringContaining('100 most severe of 121'),
      findings: [...Array(99).fill(nit), SAID],
    },
  });
});

test('only a review has findings', async () => {
  expect(await reviewByCommand([SAID], 'ask')).toEqual({ kind: 'finished', result: DONE });
});
