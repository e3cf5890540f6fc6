import { expect, test } from 'vitest';
import { Machine, simulators } from './support/machine.ts';
import { leaveClaude } from './support/terminal.ts';

const stage = simulators();
const NO_RUNNER = { LATHE_AGENT_RUNNER: undefined };
const FINISHED = { say: 'FINISHED' };

test('`lathe task pr 1` opens Claude Code on the brief, and /exit exports and archives, subagents too', async () => {
  const pr = await stage.pullRequest({ body: 'Please add a second line.' });
  const machine = await Machine.withClone(stage, pr.repository);
  stage.model.script([
    {
      expect: ['Please add a second line.'],
      tool: 'Agent',
      input: { description: 'Look', prompt: 'Count the lines.' },
    },
    { expect: ['Count the lines.'], say: 'There is one line.' },
    { expect: ['There is one line.'], say: 'WHICH?' },
    { expect: ['二行目'], shell: 'echo more >> feature.txt' },
    FINISHED,
  ]);
  const terminal = machine.terminal('stty -g; lathe task pr 1 && stty -g', NO_RUNNER);

  await terminal.answers('WHICH?', '二行目');
  await terminal.answers('目', '\r');

  expect(await leaveClaude(terminal)).toBe(0);
  expect(await pr.text('feature.txt')).toBe('feature\nmore\n');
  const lines = terminal.text().trim().split('\n');
  expect(lines.at(-1)).toBe(lines[0]);
  const { summary, files, read } = await machine.archive(terminal.text());
  expect(summary).toMatchObject({
    runner: 'claude-tui',
    sandbox: 'bwrap',
    agent_summary: 'FINISHED',
    blocked_hosts: [],
  });
  expect(summary.cost.requests).toBe(5);
  const kept = (pattern) => read(files.find((name) => pattern.test(name)));
  expect(await kept(/claude-tui\/transcript\.jsonl$/)).toContain('二行目');
  expect(await kept(/claude-tui\/subagents\/.*\.jsonl$/)).toContain('There is one line.');
  expect(await kept(/claude-tui\/events\.jsonl$/)).toMatch(/"tool":"Bash".*echo more/);
  expect(await kept(/claude-tui\/hooks\.jsonl$/)).toMatch(/"SessionStart".*"SubagentStop".*"SessionEnd"/s);
  expect(await pr.repository.head('lathe')).toBe(await machine.sh('git rev-parse lathe'));
});
