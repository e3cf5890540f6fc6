import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { branchIn, Machine, simulators } from '../../local/support/machine.ts';
import { CTRL_C, CTRL_D, leaveClaude } from '../../local/support/terminal.ts';
import { latch, result } from '../../scenarios/support/conversation.ts';

const stage = simulators();
const NO_RUNNER = { LATHE_AGENT_RUNNER: undefined };
const FINISHED = { say: 'FINISHED' };
const PLAN = {
  ...{ workflow: 'default', reason: 'It fits.', approach: 'Append a line.', steps: ['Append.'] },
  ...{ files: [{ path: 'feature.txt', change: 'A line.' }], acceptance: ['It has two lines.'] },
};

test.each([
  ['lathe task plan pr 1', 'lathe task process pr 1'],
  ['lathe plan pr 1', 'lathe process 1'],
])('`%s` keeps its workspace, and `%s` follows its plan', async (planLine, processLine) => {
  const pr = await stage.pullRequest();
  const machine = await Machine.withClone(stage, pr.repository);

  stage.model.script([{ shell: result({ plan: PLAN }) }, FINISHED]);
  const planning = machine.terminal(planLine, NO_RUNNER);
  expect(await leaveClaude(planning)).toBe(0);
  expect(planning.text()).toMatch(/Append a line\.[\s\S]*lathe task process pr 1/);
  expect([await machine.sh('ls lathe-worktrees'), await pr.text('feature.txt')]).toEqual([
    'task-pr-1',
    'feature\n',
  ]);

  stage.model.script([{ expect: ['It has two lines.'], shell: 'echo more >> feature.txt' }, FINISHED]);
  const processing = machine.terminal(processLine, NO_RUNNER);
  expect(await leaveClaude(processing)).toBe(0);

  expect([await machine.sh('ls lathe-worktrees'), await pr.text('feature.txt')]).toEqual([
    '',
    'feature\nmore\n',
  ]);
  const [planned, processed] = [
    await machine.archive(planning.text()),
    await machine.archive(processing.text()),
  ];
  expect(processed.summary.plan).toEqual(planned.summary.plan);
  expect(planned.summary.plan.run_id).toBe(planned.summary.run_id);
});

test('`lathe harness` opens the harness agent, and Ctrl-D twice hands its work back', async () => {
  const machine = await Machine.withRepository(stage);
  const notes = '.lathe/harness/task/instructions.md';
  stage.model.script([
    { expect: ["Improving Lathe's harness", 'ask what they want'], shell: `echo Brief. >> ${notes}` },
    FINISHED,
  ]);
  const terminal = machine.terminal('lathe harness', NO_RUNNER);

  await terminal.answers('FINISHED', CTRL_D);
  await terminal.answers('again', CTRL_D);

  expect(await terminal.exitCode).toBe(0);
  expect(await machine.sh(`git show ${branchIn(terminal.text())}:${notes}`)).toMatch(/Brief\.$/);
});

test('after a failed verification, Claude Code opens again in the same conversation', async () => {
  const machine = await Machine.withRepository(stage, { policy: 'verify: [grep mended a.txt]' });
  stage.model.script([
    { shell: 'echo broken >> a.txt' },
    { say: 'TRIED' },
    { expect: ['TRIED', 'Verification failed'], shell: 'echo mended >> a.txt' },
    FINISHED,
  ]);
  const terminal = machine.terminal('lathe task "Do it"', NO_RUNNER);

  await terminal.answers('TRIED', '/exit');
  await terminal.answers('Exit', '\r');

  expect(await leaveClaude(terminal)).toBe(0);
  expect((await machine.archive(terminal.text())).summary.verification).toMatchObject({
    status: 'passed',
    repair_rounds: 1,
  });
});

test('leaving in the middle of a turn publishes nothing, and archives the edits', async () => {
  const machine = await Machine.withRepository(stage);
  const asked = latch();
  stage.model.script([{ shell: 'echo half >> a.txt' }, { hang: true, before: async () => asked.open() }]);
  const terminal = machine.terminal('lathe task "Do it"', NO_RUNNER);

  await asked.opened;
  // The first interrupts the turn, and two more leave.
  for (; !terminal.text().includes('again'); await sleep(100)) terminal.type(CTRL_C);
  terminal.type(CTRL_C);

  expect(await terminal.exitCode).toBe(130);
  const { summary, read } = await machine.archive(terminal.text());
  expect([summary.outcome.kind, (await machine.ls()).branches]).toEqual(['canceled', []]);
  expect(await read('patches/export.diff')).toContain('+half');
});

test('a session that is killed at its time limit leaves the terminal as it was', async () => {
  const machine = await Machine.withRepository(stage);
  stage.model.script([{ hang: true }]);
  const env = { ...NO_RUNNER, LATHE_CLAUDE_TIMEOUT_SECONDS: '3' };
  const terminal = machine.terminal('stty -g; lathe task "Do it"; echo exit $?; stty -g', env);

  await terminal.exitCode;

  const lines = terminal.text().trim().split('\n');
  expect(lines.slice(-2)).toEqual(['exit 1', lines[0]]);
  expect(terminal.text()).toContain('The agent was still running after 3 s.');
  // The alternate screen, where the result would vanish with the next program.
  expect(terminal.raw().lastIndexOf('\x1b[?1049h')).toBeLessThanOrEqual(
    terminal.raw().lastIndexOf('\x1b[?1049l'),
  );
});
