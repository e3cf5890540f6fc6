import { expect, test } from 'vitest';
import { learn } from '../../local/support/learning.ts';
import { Machine, simulators } from '../../local/support/machine.ts';
import { ANSWER } from '../../scenarios/support/conversation.ts';
import { LESSON, manifest, proposal, skillPulls } from '../../scenarios/support/skills.ts';
import { MODEL_KEY } from '../../scenarios/support/stage.ts';

const stage = simulators();
const LONG = 240_000;

test(
  "`/learn` in a person's own Claude Code names its session, none of which reaches a public origin",
  async () => {
    const { repository } = await stage.pullRequest({ repository: { private: false } });
    const machine = await Machine.withClone(stage, repository, { init: false });
    const terminal = machine.terminal('lathe init');
    await terminal.answers('1, 2 or 3', '1\r');
    await terminal.exitCode;
    const claude = {
      ANTHROPIC_API_KEY: MODEL_KEY,
      ANTHROPIC_BASE_URL: stage.model.anthropicUrl,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    };
    stage.model.script([ANSWER, ANSWER]);
    await machine.sh(`claude -p 'No, ${LESSON}.'; claude -p --continue /learn`, claude);
    const [, id] = /Run `lathe learn ([\w-]{36})`/.exec(stage.model.requests.at(-1).text);

    const { stdout } = await learn(machine, [proposal('seed-first')], id);

    expect(stdout).toContain('git -C lathe merge lathe-skill/seed-first');
    expect([skillPulls(stage, repository), await repository.git('log', '--all', '-p')]).toEqual([
      [],
      expect.not.stringMatching(/seeds must|Done\./),
    ]);
    await machine.sh('git branch -qD lathe-skill/seed-first');
    const citing = proposal('citing', { body: manifest('citing', 'Read clients/zebra/notes.md.') });
    const again = await learn(machine, [proposal('seed-first'), citing], `~/.claude/projects/*/${id}.jsonl`);
    expect([again.exitCode, again.stderr]).toEqual([
      1,
      expect.stringContaining('declined: it was turned down in lathe-skill/seed-first'),
    ]);
    expect(await repository.git('log', '--all', '-p')).not.toMatch(/zebra|Use when testing/);
  },
  LONG,
);
