import { expect, test } from 'vitest';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();
const NO_RUNNER = { LATHE_AGENT_RUNNER: undefined };
const DONE = { status: 'done', summary: 'Mended.' };
const NOTES = '.lathe/harness/task/instructions.md';

test.each([
  ['lathe harness --runner claude-p-stream --prompt "最新runを評価して"', '最新runを評価して'],
  ['lathe harness --runner codex-exec --prompt "eval結果を要約して"', 'eval結果を要約して'],
])('`%s` reads the runs, and leaves its change on a branch', async (line, prompt) => {
  const machine = await Machine.withRepository(stage);
  await machine.task('touch new');
  const finish = { ...DONE, hypothesis: 'Runs get shorter.', rollback: 'They do not.' };
  stage.model.script([
    {
      expect: [prompt, "Improving Lathe's harness"],
      shell: `cat .lathe/runs/*/*/summary.json; echo Be brief. >> ${NOTES}`,
    },
    { expect: ['"kind": "pushed"'], finish },
  ]);

  const output = await machine.sh(line, NO_RUNNER);

  expect(await machine.read(`lathe/${NOTES}`)).not.toContain('Be brief.');
  await machine.sh(/git -C lathe merge .*/.exec(output)[0]);
  expect(await machine.read(`lathe/${NOTES}`)).toContain('Be brief.');
  const { improvements, runs } = await machine.ls();
  expect(improvements).toEqual([{ id: expect.any(String), hypothesis: 'Runs get shorter.' }]);
  expect(runs.map(({ mode }) => mode)).toEqual(['harness', 'process']);
  stage.model.script([{ say: 'Go on.' }]);
  expect((await machine.task('cat AGENTS.md')).stdout).toContain('Be brief.');
});

test('--runner wins over LATHE_HARNESS_RUNNER, and that over LATHE_AGENT_RUNNER', async () => {
  const machine = await Machine.withRepository(stage, { init: true });
  const env = { LATHE_HARNESS_RUNNER: 'codex-exec', LATHE_AGENT_RUNNER: 'claude-print' };
  const chosen = async (line, env) => /`([\w-]+)` runner/.exec(await machine.refusal(line, env, 2))[1];

  expect(await chosen('lathe harness --runner command', env)).toBe('command');
  expect(await chosen('lathe harness', env)).toBe('codex-exec');
  expect(await chosen('lathe harness', { ...env, LATHE_HARNESS_RUNNER: '' })).toBe('claude-print');
});
